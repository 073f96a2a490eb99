"""samples.py SOURCE SCRATCH RUNNER...: builds and runs the manual's samples."""

import os
import re
import subprocess
import sys
from pathlib import Path

SAMPLE = re.compile(r"^```(c|cpp|cmake)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) (\w+\.\w+)\n")
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")

source, scratch = map(Path, sys.argv[1:3])
runner = sys.argv[3:]


def run(*command, **settings):
    subprocess.run(command, check=True, env=os.environ | settings)


def check_links(page):
    for name, anchor in LINK.findall(page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), f"{page.name} links to {name}"
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        anchors = [each.lower().replace(",", "").replace(" ", "-") for each in headings]
        assert not anchor or anchor in anchors, f"{page.name} links to #{anchor}"


def check_samples(page):
    folder = scratch / page.stem
    folder.mkdir()
    samples = SAMPLE.findall(page.read_text())
    for number, (language, text) in enumerate(samples):
        if named := FILE_NAME.match(text):
            (folder / named[1]).write_text(text)
        elif language != "cmake":
            path = folder / f"sample{number}.{language}"
            path.write_text(text)
            flags = ["--openmp-loops", "-Wall", "-Werror", "-o", folder / "sample"]
            is_program = "int main(" in text
            run("tornado-cc", path, *flags, *([] if is_program else ["-c"]))
            if is_program:
                run(*runner, folder / "sample")
    if (folder / "CMakeLists.txt").exists():
        prefix = str(scratch / "prefix")
        run("cmake", "-S", folder, "-B", folder / "out", CMAKE_PREFIX_PATH=prefix)
        run("cmake", "--build", folder / "out")
        run(*runner, folder / "out" / "app")
    return len(samples)


pages = [source / "README.md", *sorted((source / "docs").glob("*.md"))]
for each in pages:
    check_links(each)
assert sum(map(check_samples, pages)) >= 10
