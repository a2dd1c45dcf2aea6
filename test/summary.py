#!/usr/bin/env python3
"""Sum up JUnit files as "N passed, N failed". With CI set, a skipped test counts as failed.

usage: summary.py STATUS FILE...

STATUS is the test runner's. If that is not 0, something has failed even where no file says so.
"""

import os
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count(paths: list[Path]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for path in paths:
        for case in ElementTree.parse(path).iter("testcase"):
            problem = next((c for c in case if c.tag in ("failure", "error", "skipped")), None)
            if problem is None:
                counts["passed"] += 1
                continue
            is_skip = problem.tag == "skipped" and not os.environ.get("CI")
            counts["skipped" if is_skip else "failed"] += 1
            reason = (problem.get("message") or problem.text or "").partition("\n")[0]
            print(f"{problem.tag}: {case.get('name')}: {reason[:200]}")
    return counts


def main(status: str, *files: str) -> int:
    counts = count([Path(name) for name in files if Path(name).exists()])
    failed = counts["failed"] or int(status != "0" or not counts["passed"])
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {failed} failed{skipped}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
