"""Runs the tests that pack.py packed with this script, under each back end."""

import argparse
import json
import os
import re
import shlex
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from check import EXPECTATION, LAUNCH, PTX_MODULE, CheckError, Expectation, run

HERE = Path(__file__).resolve().parent
MANIFEST = "manifest.json"
CODE_FOR = {"ptx": PTX_MODULE, "opencl": re.compile(b"__kernel void")}


@dataclass
class Entry:
    name: str
    # The folders that check.py left, and the shell commands with lit's %s and %t.
    checks: list[str]
    commands: list[str]

    @property
    def source(self) -> Path:
        return HERE / "tests" / self.name

    @property
    def stem(self) -> str:
        return f"{self.source}.tmp"

    def files_with_code_for(self, backend: str) -> list[Path]:
        tops = self.source.parent.glob(f"{self.source.name}.tmp*")
        paths = (path for top in tops for path in [top, *top.rglob("*")])
        code = CODE_FOR[backend]
        return [
            path for path in paths if path.is_file() and code.search(path.read_bytes())
        ]

    def replay(self, backend: str) -> None:
        settings = {"TORNADO_BACKEND": backend}
        for name in self.checks:
            folder = Path(f"{self.stem}.check", name)
            expected = Expectation(**json.loads((folder / EXPECTATION).read_text()))
            for program in sorted(folder.glob("program-*")):
                counted = settings | {"TORNADO_PRINT_BYTECODES": "1"}
                try:
                    messages = expected.check(program, counted)
                    expected.check_launches(len(LAUNCH.findall(messages)))
                except CheckError as error:
                    raise CheckError(f"[{program.name}] {error}") from error
        # The commands have programs of their own, perhaps for the other back end.
        files = self.files_with_code_for(backend)
        if all(path.is_relative_to(f"{self.stem}.check") for path in files):
            return
        for command in self.commands:
            line = command.replace("%s", shlex.quote(str(self.source)))
            line = line.replace("%t", shlex.quote(self.stem))
            run(["bash", "-o", "pipefail", "-c", f"({line}) >&2"], settings)


def verdict(backend: str, entry: Entry) -> str:
    if not entry.files_with_code_for(backend):
        print(f"SKIP [{backend}] {entry.name}: it is built without", flush=True)
        return "skipped"
    try:
        entry.replay(backend)
    except CheckError as error:
        lines = re.sub("^(bc:|Interpreter for).*\n", "", str(error), flags=re.MULTILINE)
        print(f"FAIL [{backend}] {entry.name}: {lines[:2000]}", flush=True)
        return "failed"
    return "passed"


def require_gpu(backend: str) -> None:
    """Most tests would pass on a CPU too, and so say nothing of the GPU."""
    devices = run(["tornado", "--devices"], {"TORNADO_BACKEND": backend}).stdout
    print(devices, flush=True)
    if re.search(r"\(default\)\n +(?! |GPU)", devices):
        sys.exit(f"the default device under {backend} is not a GPU")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the tests' paths")
    parser.add_argument("--backend", action="append", choices=CODE_FOR)
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 8))
    options = parser.parse_args()
    if not (HERE / MANIFEST).exists():
        parser.error("run the copy that 'utils/dev pack' puts into its archive")
    entries = [Entry(**each) for each in json.loads((HERE / MANIFEST).read_text())]
    names = options.names or [""]
    entries = [each for each in entries if any(name in each.name for name in names)]
    if not entries:
        parser.error("no test has such a name")

    for variable, folder in (("PATH", "bin"), ("LD_LIBRARY_PATH", "lib")):
        paths = [str(HERE / folder), os.environ.get(variable)]
        os.environ[variable] = os.pathsep.join(filter(None, paths))
    os.environ |= {"TORNADO_FALLBACK": "error", "TORNADO_OFFLOAD": "always"}
    os.chdir(HERE / "tests")
    backends = options.backend or list(CODE_FOR)
    for backend in backends:
        require_gpu(backend)

    # A command may measure the device's free memory, so it runs alone.
    alone = [entry for entry in entries if entry.commands]
    together = [entry for entry in entries if not entry.commands]
    counts: Counter[str] = Counter()
    for backend in backends:
        with ThreadPoolExecutor(options.jobs) as pool:
            counts.update(pool.map(partial(verdict, backend), together))
        counts.update(verdict(backend, entry) for entry in alone)
    print(
        ", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped"))
    )
    return int(bool(counts["failed"]) or not counts["passed"])


if __name__ == "__main__":
    sys.exit(main())
