"""Builds and runs many seeds as one executable, and pins each failure on its seed."""

from __future__ import annotations

import os
import re
import select
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from model import Dice, Source
from sequences import array_bytes

# A process that prints nothing for this long has hung. A batch prints at every seed.
SILENCE_S = 60
TIMED_OUT = 124

POCL = {"TORNADO_BACKEND": "opencl", "OCL_ICD_VENDORS": "pocl.icd"}
DISCRETE = {**POCL, "PROBE_DISCRETE": "1"}
MODES: dict[str, dict[str, str]] = {
    "cpu": POCL,
    "discrete": DISCRETE,
    "evict": {**DISCRETE, "TORNADO_FALLBACK": "silent"},
    "faults": {**DISCRETE, "TORNADO_FALLBACK": "silent"},
    "oclgrind": {
        "TORNADO_BACKEND": "opencl",
        "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
        "OCLGRIND_DATA_RACES": "1",
        # It charges a kernel for the local arrays of all whose names extend its own.
        "OCLGRIND_LOCAL_MEM_SIZE": "262144",
        "FUZZ_MAX_WORK": "20000",
    },
    "opencl": {"TORNADO_BACKEND": "opencl"},
    "ptx": {"TORNADO_BACKEND": "ptx"},
    "sanitize": {},
}

# Random code draws many of Clang's own warnings. Each has a flag, which tells it from
# the plugin's.
CLANG_WARNING = re.compile(
    r"warning: .*\[-W(?!.*(tornado|plugin|pass-failed|unknown-attributes))[^]]*\]$"
)
DIAGNOSTIC = re.compile(r"\b(error|warning): ")
OCLGRIND_FINDING = re.compile(r"^.+\n+\tKernel: .*", re.MULTILINE)
SEED_LOCATION = re.compile(r"seed(\d+)\.cpp:\d+")


@dataclass
class Executable:
    path: Path
    level: str
    seeds: list[int]


@dataclass
class Build:
    executables: list[Executable] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)


@dataclass
class Recipe:
    """How seeds become an executable. Each compiler comes with its own flags."""

    sources: Callable[[Sequence[int]], list[Source]]
    compiler: list[str]
    plain_compiler: list[str]
    level: str

    def make(self, seeds: list[int], path: Path) -> tuple[int, str]:
        flags = [
            f"-O{self.level}",
            "-std=c++20",
            "-ferror-limit=0",
            "-fno-caret-diagnostics",
            "-fno-crash-diagnostics",
        ]
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            inputs = []
            for source in self.sources(seeds):
                file = Path(folder, f"{source.name}.cpp")
                file.write_text(source.text)
                inputs.append(str(file.with_suffix(".o") if source.is_plain else file))
                if source.is_plain:
                    words = [*flags, "-c", str(file), "-o", inputs[-1]]
                    status, output = _call([*self.plain_compiler, *words], os.environ)
                    if status:
                        return status, output
            return _call([*self.compiler, *flags, *inputs, "-o", str(path)], os.environ)


def needs_layer(mode: str) -> bool:
    return "PROBE_DISCRETE" in MODES[mode]


def hardship(mode: str, seed: int) -> dict[str, str]:
    """What the probe does to this seed. It lasts for a whole process."""
    dice = Dice(f"{mode} {seed}")
    if mode == "evict":
        return {"PROBE_MEMORY": str(array_bytes(seed) * dice.randint(3, 5) + 2048)}
    if mode == "faults":
        call, latest = dice.choice(
            [("build", 8), ("alloc", 8), ("upload", 20), ("launch", 20)]
        )
        return {"PROBE_FAIL": f"{call}:{dice.randint(2, latest)}"}
    return {}


def build(recipe: Recipe, seeds: list[int], folder: Path) -> Build:
    """Drops the seeds that diagnostics name. Halves the batch if they name none."""
    result, pending = Build(), [seeds]
    while pending:
        batch = pending.pop()
        path = folder / f"seeds-{batch[0]}-{batch[-1]}"
        status, output = recipe.make(batch, path)
        complaints = [
            line
            for line in output.splitlines()
            if DIAGNOSTIC.search(line) and not CLANG_WARNING.search(line)
        ]
        named = {
            int(found[1]): line
            for line in reversed(complaints)
            if (found := SEED_LOCATION.search(line))
        }
        if not status and not complaints:
            result.executables.append(Executable(path, recipe.level, batch))
        elif named:
            result.failures.update(named)
            rest = [seed for seed in batch if seed not in named]
            pending += [rest] if rest else []
        elif len(batch) == 1:
            result.failures[batch[0]] = (
                f"the compiler {_ending(status)}: {_telling_line(output)}"
            )
        else:
            pending += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
    return result


def run(
    executable: Executable, mode: str, settings: Mapping[str, str], launches: list[str]
) -> dict[int, str]:
    """Returns the failures, and adds the kernels that ran to `launches`. After a crash,
    a new process takes the seeds that are left."""
    environment = {
        **os.environ,
        "TORNADO_FALLBACK": "error",
        **MODES[mode],
        **settings,
        "TORNADO_PRINT_BYTECODES": "1",
    }
    failures: dict[int, str] = {}
    pending = executable.seeds
    while pending:
        probe = hardship(mode, pending[0])
        chosen = pending[:1] if probe else pending
        status, output = _call(
            [str(executable.path), *map(str, chosen)], environment | probe
        )
        launches += re.findall(r"^bc: +LAUNCH (\w+)", output, re.MULTILINE)
        reports = re.split(r"^seed \d+: begin\n", output, flags=re.MULTILINE)[1:] or [
            output
        ]
        for seed, report in zip(pending, reports, strict=False):
            if failure := _judge(report, status, mode not in ("sanitize", "faults")):
                failures[seed] = failure + "".join(
                    f" ({k}={v})" for k, v in probe.items()
                )
        if status and not failures.keys() & pending[: len(reports)]:
            failures[pending[len(reports) - 1]] = (
                f"the batch {_ending(status)} after this, its last seed"
            )
        pending = pending[len(reports) :]
    return failures


def _judge(report: str, status: int, must_launch: bool) -> str | None:
    verdict = re.search(r"^seed \d+: (.*)", report, re.MULTILINE)
    if not verdict:
        return f"the program {_ending(status)}: {_telling_line(report)}"
    if finding := OCLGRIND_FINDING.search(report):
        return " ".join(finding[0].split())
    if verdict[1] not in ("ok", "empty"):
        return verdict[1]
    if (
        verdict[1] == "ok"
        and must_launch
        and not re.search(r"^bc: +LAUNCH\b", report, re.MULTILINE)
    ):
        return "the loop has iterations, but nothing was launched"
    return None


def _call(command: list[str], environment: Mapping[str, str]) -> tuple[int, str]:
    """Returns the exit status, and stdout and stderr in the order of writing."""
    output = b""
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout
        while select.select([process.stdout], [], [], SILENCE_S)[0]:
            chunk = os.read(process.stdout.fileno(), 1 << 16)
            if not chunk:
                return process.wait(), output.decode(errors="replace")
            output += chunk
        process.kill()
    return TIMED_OUT, output.decode(errors="replace")


def _ending(status: int) -> str:
    if status == TIMED_OUT:
        return f"hung for {SILENCE_S} s"
    return (
        f"died of {signal.Signals(-status).name}"
        if status < 0
        else f"exited with {status}"
    )


def _telling_line(output: str) -> str:
    lines = [
        line
        for line in output.splitlines()
        if line.strip() and not line.startswith("bc:")
    ]
    telling = [
        line
        for line in lines
        if re.search(r"error:|assert|unreachable", line, re.IGNORECASE)
    ]
    return (telling[0] if telling else lines[-1] if lines else "no message")[:400]
