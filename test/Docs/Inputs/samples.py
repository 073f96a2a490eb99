"""samples.py SOURCE SCRATCH RUNNER...: builds and runs the manual's samples."""

import os
import re
import subprocess
import sys
from pathlib import Path

LANGUAGES = "c|cpp|cmake|meson|opencl|diff|console|console H200"
SAMPLE = re.compile(rf"^```({LANGUAGES})\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) (\w+\.\w+)\n")
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")

source, scratch = map(Path, sys.argv[1:3])
runner = sys.argv[3:]
os.environ["CMAKE_PREFIX_PATH"] = str(scratch / "prefix")


def run(*command):
    subprocess.run(command, check=True)


def check_console(text, is_from_here):
    """Each line that is shown must be printed, unless it is a GPU's figures."""
    plain = {
        name: value
        for name, value in os.environ.items()
        if name not in ("TORNADO_OFFLOAD", "TORNADO_FALLBACK")
    }
    for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        done = subprocess.run(
            command, shell=True, env=plain, capture_output=True, text=True, check=False
        )
        printed = done.stdout + done.stderr
        assert done.returncode == 0, f"{command}\n{printed}"
        assert "tornado: warning" not in printed, f"{command}\n{printed}"
        for line in shown if is_from_here else shown[-1:]:
            assert line in printed, f"{command}\n{printed}"


def check_links(page):
    for name, anchor in LINK.findall(page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), f"{page.name} links to {name}"
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        anchors = [
            re.sub("[,'+]", "", each).lower().replace(" ", "-") for each in headings
        ]
        assert not anchor or anchor in anchors, f"{page.name} links to #{anchor}"


def check_samples(page):
    folder = scratch / page.stem
    folder.mkdir()
    os.chdir(folder)
    samples = SAMPLE.findall(page.read_text())
    for number, (language, text) in enumerate(samples):
        if named := FILE_NAME.match(text):
            (folder / named[1]).write_text(text)
        elif language == "diff":
            subprocess.run(["patch", "-p0"], input=text, text=True, check=True)
        elif language.startswith("console"):
            check_console(text, language == "console")
        elif language != "cmake":
            path = folder / f"sample{number}.{language}"
            path.write_text(text)
            flags = ["--openmp-loops", "-Wall", "-Werror", "-o", folder / "sample"]
            is_program = "int main(" in text
            run("tornado-cc", path, *flags, *([] if is_program else ["-c"]))
            if is_program:
                run(*runner, folder / "sample")
    if (folder / "CMakeLists.txt").exists() and not (folder / "out").exists():
        run("cmake", "-S", folder, "-B", folder / "out")
        run("cmake", "--build", folder / "out")
        run(*runner, folder / "out" / "app")
    return len(samples)


pages = [source / "README.md", *sorted((source / "docs").glob("*.md"))]
for each in pages:
    check_links(each)
assert sum(map(check_samples, pages)) >= 10
