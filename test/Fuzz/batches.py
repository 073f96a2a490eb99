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

from model import MAY_BE_REFUSED, Dice, Source
from sequences import array_bytes

# A process that prints nothing for this long has hung. A batch prints at every seed.
SILENCE_S = 60
TIMED_OUT = 124

POCL = {"TORNADO_BACKEND": "opencl", "OCL_ICD_VENDORS": "pocl.icd"}
DISCRETE = {**POCL, "PROBE_DISCRETE": "1"}
OCLGRIND = {
    "TORNADO_BACKEND": "opencl",
    "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "OCLGRIND_DATA_RACES": "1",
    # As much as an NVIDIA GPU has.
    "OCLGRIND_LOCAL_MEM_SIZE": "49152",
    # Intended races count too, and must not crowd out the others.
    "OCLGRIND_MAX_ERRORS": "1000000000",
    "FUZZ_MAX_WORK": "20000",
}
MODES: dict[str, dict[str, str]] = {
    "cpu": POCL,
    "discrete": DISCRETE,
    "reversed": {**DISCRETE, "PROBE_REVERSE": "1"},
    "evict": {**DISCRETE, "TORNADO_FALLBACK": "silent"},
    "faults": {**DISCRETE, "TORNADO_FALLBACK": "silent"},
    "oclgrind": OCLGRIND,
    "oclgrind-cpu": {**OCLGRIND, "PROBE_CPU": "1"},
    "opencl": {"TORNADO_BACKEND": "opencl"},
    "ptx": {"TORNADO_BACKEND": "ptx"},
    "sanitize": {},
}

# Random code draws many of Clang's own warnings. Each has a flag, which tells it from
# the plugin's.
CLANG_WARNING = re.compile(
    r"warning: .*\[-W(?!.*(tornado|plugin|pass-failed|unknown-attributes))[^]]*\]$"
)
DIAGNOSTIC = re.compile(r"(.*\b(?:error|warning): .*)((?:\n.*\bnote: .*)*)")
OCLGRIND_FINDING = re.compile(r"^(.+\n+\tKernel: .*)((?:\n\t.*)*)", re.MULTILINE)
ENTITY = re.compile(r"entity: .*\n(.*)")
SEED_LOCATION = re.compile(r"seed(\d+)\.cpp:\d+")
COLLISION = re.compile(r"error: .*\b(iteration|order|depend|atomic)")
FALL_BACK = re.compile(r"^tornado: warning: (.* on the host.*)", re.MULTILINE)
LAUNCH = re.compile(r"^bc: +LAUNCH (\w+)", re.MULTILINE)
PROGRAM_END = re.compile(r"^bc: +END", re.MULTILINE)

# The kernels of each time that a loop ran, in order.
Launches = list[tuple[str, ...]]


@dataclass
class Executable:
    path: Path
    level: str
    seeds: list[int]


@dataclass
class Build:
    executables: list[Executable] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)
    # The seeds that were refused for a collision that they have.
    refused: list[int] = field(default_factory=list)


@dataclass
class Recipe:
    """How seeds become an executable. Each compiler comes with its own flags."""

    sources: Callable[[Sequence[int]], list[Source]]
    compiler: list[str]
    plain_compiler: list[str]
    link_flags: list[str]
    level: str

    def make(self, seeds: list[int], path: Path) -> tuple[int, str]:
        """The plain units come last, since a refusal makes them useless."""
        flags = [
            "-std=c++20",
            "-ferror-limit=0",
            "-fno-caret-diagnostics",
            "-fno-crash-diagnostics",
        ]
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            sources, printed = self.sources(seeds), ""
            for source in sorted(sources, key=lambda source: source.is_plain):
                file = Path(folder, f"{source.name}.cpp")
                file.write_text(source.text)
                compiler = self.plain_compiler if source.is_plain else self.compiler
                level = f"-O{0 if source.is_plain else self.level}"
                words = [level, *flags, "-c", str(file), "-o", f"{file}.o"]
                status, output = _call([*compiler, *words], os.environ)
                printed += output
                if status:
                    return status, printed
            objects = [f"{folder}/{source.name}.cpp.o" for source in sources]
            link = [*self.compiler, *self.link_flags, *objects, "-o", str(path)]
            status, output = _call(link, os.environ)
            return status, printed + output

    def may_refuse(self, seed: int, diagnostic: str) -> bool:
        mark = f"seed {seed} {MAY_BE_REFUSED}"
        return bool(COLLISION.search(diagnostic)) and any(
            mark in source.text for source in self.sources([seed])
        )


def needs_layer(mode: str) -> bool:
    return any(name.startswith("PROBE_") for name in MODES[mode])


def hardships(mode: str, seed: int) -> list[dict[str, str]]:
    """What the probe does to this seed, for a whole process. A fault may come too late
    to fire, so earlier ones follow it."""
    dice = Dice(f"{mode} {seed}")
    if mode == "evict":
        return [{"PROBE_MEMORY": str(array_bytes(seed) * dice.randint(3, 5) + 2048)}]
    if mode == "faults":
        call, latest = dice.choice(
            [("build", 8), ("alloc", 8), ("upload", 20), ("launch", 20)]
        )
        first = dice.randint(2, latest)
        return [
            {"PROBE_FAIL": f"{call}:{first >> halvings}"}
            for halvings in range(first.bit_length())
        ]
    return []


def build(recipe: Recipe, seeds: list[int], folder: Path) -> Build:
    """Drops the seeds that diagnostics name. Halves the batch if they name none."""
    result, pending = Build(), [seeds]
    while pending:
        batch = pending.pop()
        path = folder / f"seeds-{batch[0]}-{batch[-1]}"
        status, output = recipe.make(batch, path)
        complaints = [
            (line, notes)
            for line, notes in DIAGNOSTIC.findall(output)
            if not CLANG_WARNING.search(line)
        ]
        named: set[int] = set()
        for line, notes in complaints:
            if found := SEED_LOCATION.search(line + notes):
                named.add(seed := int(found[1]))
                if not recipe.may_refuse(seed, line):
                    result.failures.setdefault(seed, f"refused: {line}")
        if not status and not complaints:
            result.executables.append(Executable(path, recipe.level, batch))
        elif named:
            result.refused += named - result.failures.keys()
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
    executable: Executable, mode: str, settings: Mapping[str, str]
) -> tuple[dict[int, str], dict[int, Launches]]:
    """Returns each seed's failure, if any, and its launches. After a crash, a new
    process takes the seeds that are left."""
    environment = {
        **os.environ,
        "TORNADO_CACHE": "off",
        "TORNADO_FALLBACK": "warn",
        "TORNADO_OFFLOAD": "always",
        **MODES[mode],
        **settings,
        "TORNADO_PRINT_BYTECODES": "1",
    }
    failures: dict[int, str] = {}
    launches: dict[int, Launches] = {}
    pending = executable.seeds
    while pending:
        probes = hardships(mode, pending[0])
        command = [str(executable.path), *map(str, pending[:1] if probes else pending)]
        status, output, probe = _call_until_fired(command, environment, probes or [{}])
        reports = re.split(r"^seed \d+: begin\n", output, flags=re.MULTILINE)[1:] or [
            output
        ]
        for seed, report in zip(pending, reports, strict=False):
            programs = map(LAUNCH.findall, PROGRAM_END.split(report))
            launches[seed] = [tuple(kernels) for kernels in programs if kernels]
            failure = _judge(report, status, mode not in ("sanitize", "faults"))
            if probe is None:
                failures[seed] = failure or f"no fault fired, not even {probes[-1]}"
            elif failure:
                failures[seed] = failure + "".join(
                    f" ({k}={v})" for k, v in probe.items()
                )
        if status and not failures.keys() & pending[: len(reports)]:
            failures[pending[len(reports) - 1]] = (
                f"the batch {_ending(status)} after this, its last seed"
            )
        pending = pending[len(reports) :]
    return failures, launches


def _call_until_fired(
    command: list[str], environment: dict[str, str], probes: list[dict[str, str]]
) -> tuple[int, str, dict[str, str] | None]:
    """Also returns the probe's settings for that call, or None if no fault fired."""
    with tempfile.TemporaryDirectory() as folder:
        fired = Path(folder, "fired")
        for probe in probes:
            settings = environment | probe | {"PROBE_FIRED": str(fired)}
            status, output = _call(command, settings)
            if status or "PROBE_FAIL" not in probe or fired.exists():
                return status, output, probe
    return status, output, None


def _is_read_beside_exchange(details: str) -> bool:
    """A CPU's kernel has a volatile load for the atomic one that OpenCL 1.2 lacks."""
    instructions = ENTITY.findall(details)
    return all(
        any(re.search(pattern, each) for each in instructions)
        for pattern in ("= load volatile ", r"call .*@_Z\d+atom")
    )


def _judge(report: str, status: int, must_launch: bool) -> str | None:
    verdict = re.search(r"^seed \d+: (.*)", report, re.MULTILINE)
    if not verdict:
        return f"the program {_ending(status)}: {_telling_line(report)}"
    if verdict[1] not in ("ok", "empty"):
        return verdict[1]
    for finding, details in OCLGRIND_FINDING.findall(report):
        if not _is_read_beside_exchange(details):
            return " ".join(finding.split())
    # A program that does not announce its calls is one call, with no collision.
    for call in re.split(r"^(?=call \()", report, flags=re.MULTILINE):
        title = call.partition("\n")[0] if call.startswith("call (") else ""
        if title.endswith("may fall back") or (not title and "\ncall (" in report):
            continue
        if fall_back := FALL_BACK.search(call):
            return f"fell back: {title or 'nothing collides'}, but {fall_back[1]}"
        if title.endswith("may launch nothing"):
            continue
        if call and verdict[1] == "ok" and must_launch and not LAUNCH.search(call):
            return f"nothing was launched: {title or 'the loop has iterations'}"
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
