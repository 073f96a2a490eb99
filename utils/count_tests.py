"""Sums JUnit reports into one line. A missing report counts as one failure."""

import sys
from pathlib import Path
from xml.etree import ElementTree


def main(reports: list[Path]) -> int:
    passed = 0
    failures: list[str] = []
    for report in reports:
        if not report.exists():
            failures.append(f"{report.stem}: the suite did not run")
            continue
        for case in ElementTree.parse(report).iter("testcase"):
            if case.find("failure") is not None:
                failures.append(f"{report.stem}: {case.get('name')}")
            elif case.find("skipped") is not None:
                print(f"SKIPPED {report.stem}: {case.get('name')}")
            else:
                passed += 1
    for failure in failures:
        print(f"FAILED {failure}")
    print(f"{passed} passed, {len(failures)} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main([Path(word) for word in sys.argv[1:]]))
