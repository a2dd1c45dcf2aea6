#!/usr/bin/env python3
"""Check that includes go only downward, and that no folders or files include each other.

usage: includes.py FILE...

Run it in the top folder. docs/internals.md says what each folder holds.
"""

import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# From the top. A file may include from its own layer, and from those below it.
LAYERS = [
    ("test", ""),
    ("contrib", ""),
    ("schema/libcensus", "cli"),
    ("schema/libcensus", "serve report doctor estimate trace inspect import"),
    ("schema/libcensus", "advisories notices sbom"),
    ("schema/libcensus", "collect"),
    ("schema/libcensus", "catalog rows"),
    ("schema/libcensus", "spool config db util"),
    ("schema", "sql"),
    ("linkstamp", "cli wrap launch"),
    ("linkstamp", "families signatures elf base"),
    ("audit", "rtld timer static include"),
    ("audit", "policy record base"),
]


def layer_of(path: Path) -> int:
    for number, (parent, folders) in enumerate(LAYERS):
        for folder in folders.split(" "):
            if path.is_relative_to(Path(parent, folder)):
                return number
    sys.exit(f"{path}: its folder is in no layer of test/includes.py")


def includes_of(source: Path) -> list[Path]:
    names = re.findall(r'^#include "(.*/.*)"', source.read_text("utf-8"), re.MULTILINE)
    return [Path(name) for name in names]


def circle_in(edges: list[tuple[Path, Path]]) -> list[str]:
    graph: dict[Path, set[Path]] = defaultdict(set)
    for source, header in edges:
        if source != header:
            graph[header].add(source)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return ["these include each other: " + " -> ".join(map(str, error.args[1]))]
    return []


def main(sources: list[Path]) -> int:
    edges = [(source, header) for source in sources for header in includes_of(source)]
    faults = [
        f"{source}: {header} is in a layer above it"
        for source, header in edges
        if layer_of(header) < layer_of(source)
    ]
    faults += circle_in([(source.parent, header.parent) for source, header in edges])
    # A .c file and its header count as one.
    faults += circle_in([(source.with_suffix(""), to.with_suffix("")) for source, to in edges])
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
