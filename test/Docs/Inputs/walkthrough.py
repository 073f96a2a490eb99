"""Checks the excerpts under each option's heading against that stage's output."""

import re
import subprocess
import sys
from pathlib import Path

SECTION = re.compile(r"^### `(--[\w=]+)`\n(?:(?!###).)*?```\w+\n(.*?)```", re.M | re.S)


def pattern_of(line):
    """A value may have any name, and `...` stands for any text."""
    words = re.split(r"(%\w+| ?\.\.\. ?)", line.strip())
    return "".join(
        r"%[\w#]+"
        if word.startswith("%")
        else ".*"
        if "..." in word
        else re.escape(word)
        for word in words
    )


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def main(manual, scratch):
    text = Path(manual).read_text()
    source, extracted = Path(scratch + ".c"), Path(scratch + ".mlir")
    source.write_text(re.search(r"```c\n(.*?)```", text, re.S)[1])
    extracted.write_text(run("tornado-cc", "-O2", "--emit=extracted", source))
    stages = []
    sections = SECTION.findall(text)
    for option, excerpt in sections:
        if option.startswith("--emit"):
            output = run("tornado-cc", "-O2", option, source)
        else:
            stages.append(option)
            output = run("tornado-opt", extracted, *stages)
        lines = iter(output.expandtabs(1).splitlines())
        for line in excerpt.splitlines():
            if not any(re.search(pattern_of(line), each) for each in lines):
                sys.exit(f"{option} does not give: {line.strip()}")
    if len(sections) != text.count("\n### `--"):
        sys.exit("a stage has no excerpt")


if __name__ == "__main__":
    main(*sys.argv[1:])
