"""Packs the suite's run tests for a machine that has a GPU and Python, but no Clang.

It takes the programs that lit last built, and first has lit run each test whose
programs are missing or older than the compiler. On the other machine:

  tar xf gpu-tests.tar.xz && python3 gpu-tests/replay.py
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from check import EXPECTATION
from replay import MANIFEST, Entry

SUPPORT = Path(__file__).resolve().parent
TESTS = SUPPORT.parent
# These need the build tree, another machine's tools or a double of the driver.
UNPACKED = {"Cuda", "Docs", "Examples", "Harness", "Install", "Llama", "Mpi", "Tools"}
NO_TESTS = {"Inputs", "Support", "Unit"}
LIT_PARAMETERS = ["build", "llvm", "scratch"]
ON_DISCRETE = re.compile(r"(not (?:--crash )?)?%discrete (.*%t\b.*)")
ONLY_ON_POCL = re.compile(r"PROBE_|POCL_|OCL_|TORNADO_(BACKEND|DEVICE)|%(?![st]\b)")
# Every Linux system has these, and only its own OpenCL loader is sure to find its GPU.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z|zstd|OpenCL)\.so")


@dataclass
class Test:
    source: Path
    # What lit calls %t. The test's files start with it.
    stem: Path
    has_checks: bool
    commands: list[str]

    def outputs(self) -> list[Path]:
        tops = self.stem.parent.glob(f"{self.stem.name}*")
        paths = [path for top in tops for path in [top, *top.rglob("*")]]
        return [path for path in paths if path.is_file()]

    def checks(self, since: float) -> list[Path]:
        found = Path(f"{self.stem}.check").glob(f"*/{EXPECTATION}")
        return [path.parent for path in found if path.stat().st_mtime > since]

    def is_built(self, since: float) -> bool:
        if self.has_checks and not self.checks(since):
            return False
        times = [path.stat().st_mtime for path in self.outputs() if is_program(path)]
        return max(times, default=0) > since


def is_program(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix != ".o" and file.read(4) == b"\x7fELF"


def lines_after(keyword: str, text: str) -> list[str]:
    joined = re.sub(rf"\\\n.*?{keyword}", "", text)
    return [line.strip() for line in re.findall(rf"{keyword}(.*)", joined)]


def commands_of(text: str) -> list[str]:
    """A test's own commands for a GPU, or else those that it runs on the probe's."""
    if own := lines_after("ON-GPU:", text):
        return [] if own == ["none"] else own
    parts = [part for line in lines_after("RUN:", text) for part in line.split(" && ")]
    matches = filter(None, (ON_DISCRETE.fullmatch(part.strip()) for part in parts))
    commands = [f"{found[1] or ''}env {found[2]}" for found in matches]
    return [each for each in commands if not ONLY_ON_POCL.search(each)]


def find_tests(paths: list[Path], scratch: Path) -> list[Test]:
    tests = []
    for source in sorted({each for path in paths for each in [path, *path.rglob("*")]}):
        name = source.relative_to(TESTS)
        is_test = source.suffix in (".c", ".cpp", ".test")
        if not is_test or name.parts[0] in UNPACKED or NO_TESTS & set(name.parts):
            continue
        text = source.read_text(errors="replace")
        stem = scratch / name.parent / "Output" / f"{name.name}.tmp"
        has_checks = bool(re.search("RUN:.*%(check|simulate)", text))
        test = Test(source, stem, has_checks, commands_of(text))
        if (test.has_checks or test.commands) and "ON-GPU: none" not in text:
            tests.append(test)
    return tests


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def add_test(test: Test, since: float, folder: Path) -> Entry:
    name = test.source.relative_to(TESTS)
    home, checks = folder / "tests" / name.parent, test.checks(since)
    copy(test.source, home / name.name)
    for path in test.outputs():
        is_of_check = path.is_relative_to(f"{test.stem}.check")
        if path.parent in checks if is_of_check else test.commands:
            copy(path, home / path.relative_to(test.stem.parent))
    return Entry(str(name), [check.name for check in checks], test.commands)


def add_tools(options: argparse.Namespace, folder: Path) -> None:
    for script in ("check.py", "replay.py"):
        copy(SUPPORT / script, folder / script)
    copy(options.build / "bin" / "tornado", folder / "bin" / "tornado")
    programs = [
        path for path in folder.rglob("*") if path.is_file() and is_program(path)
    ]
    listing = subprocess.run(
        ["ldd", options.build / "bin" / "tornado", *programs],
        capture_output=True,
        text=True,
        check=False,
    )
    for name, path in set(re.findall(r"(\S+) => (/.*) \(0x", listing.stdout)):
        is_of_test = Path(path).is_relative_to(options.scratch)
        if not is_of_test and not SYSTEM_LIBRARY.match(name):
            copy(Path(path), folder / "lib" / name)
    for tool in ("FileCheck", "count", "not"):
        copy(options.llvm / tool, folder / "bin" / tool)
    # Debian links those with Z3, which is large and of which they call nothing.
    empty = [options.llvm / "clang", "-shared", "-xc", "/dev/null"]
    subprocess.run([*empty, "-o", folder / "lib" / "libz3.so.4"], check=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def absolute(text: str) -> Path:
        return Path(text).resolve()

    add = parser.add_argument
    add("archive", type=absolute, help="the .tar.xz to write")
    add("tests", nargs="*", type=absolute, help="files or folders (default: all)")
    add("--build", type=absolute, default=TESTS.parent / "build")
    add("--llvm", type=absolute, default=Path("/usr/lib/llvm-22/bin"))
    add(
        "--scratch", type=absolute, help="lit's (default: test/lit in the build folder)"
    )
    options = parser.parse_args()
    options.scratch = options.scratch or options.build / "test" / "lit"
    for path in options.tests:
        if not path.exists() or not path.is_relative_to(TESTS):
            parser.error(f"{path} is no file or folder in {TESTS}")
    if not (options.build / "bin" / "tornado-cc").exists():
        parser.error(f"{options.build} holds no compiler; run 'utils/dev build'")
    return options


def main() -> int:
    options = parse_options()
    tests = find_tests(options.tests or [TESTS], options.scratch)
    if not tests:
        sys.exit("none of these tests runs on a GPU")
    compiler = [
        options.build / "bin" / "tornado-cc",
        options.build / "lib" / "libTornadoCompiler.so",
        options.build / "lib" / "libTornadoPlugin.so",
        *(TESTS.parent / "runtime" / "include").rglob("*.h"),
    ]
    newest = max(path.stat().st_mtime for path in compiler)

    def since(test: Test) -> float:
        return max(newest, test.source.stat().st_mtime)

    if stale := [test.source for test in tests if not test.is_built(since(test))]:
        settings = [f"-D{name}={getattr(options, name)}" for name in LIT_PARAMETERS]
        subprocess.run([options.llvm / "lit", "-sv", *settings, *stale], check=False)
    failed = [test for test in tests if not test.is_built(since(test))]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        entries = [
            asdict(add_test(test, since(test), folder))
            for test in tests
            if test not in failed
        ]
        (folder / MANIFEST).write_text(json.dumps(entries, indent=1))
        add_tools(options, folder)
        with tarfile.open(options.archive, "w:xz") as archive:
            archive.add(folder, "gpu-tests")
    for test in failed:
        print(f"left out, since it fails here: {test.source}", file=sys.stderr)
    size = options.archive.stat().st_size / 2**20
    print(f"{options.archive}: {len(entries)} tests, {size:.1f} MiB")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
