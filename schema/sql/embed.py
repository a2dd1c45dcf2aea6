#!/usr/bin/env python3
"""Turn the SQL files into C, so that the installed program needs no file beside it.

usage: embed.py SOURCE_OUT HEADER_OUT STATEMENTS FILE...

A FILE in migrations/ becomes an entry of sql_migrations, and any other one of sql_definitions.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

HEADER = """#pragma once

struct sql_file {
    const char *name;
    const char *text;
};

/* Each list is in the order of application, and ends with an entry of NULLs. */
extern const struct sql_file sql_migrations[];
extern const struct sql_file sql_definitions[];

"""


def literal(text: str) -> str:
    def escape(byte: int) -> str:
        is_plain = 32 <= byte < 127 and chr(byte) not in '"\\?'
        return chr(byte) if is_plain else f"\\{byte:03o}"

    lines = text.encode().splitlines(keepends=True)
    return "\n".join('    "' + "".join(map(escape, line)) + '"' for line in lines)


def file_list(name: str, paths: list[Path]) -> str:
    entries = "".join(
        f'{{"{path.stem}",\n{literal(path.read_text("utf-8"))}}},\n' for path in paths
    )
    return f"const struct sql_file {name}[] = {{\n{entries}{{0, 0}}}};\n"


def main(source: Path, header: Path, statements: Path, *files: Path) -> None:
    migrations = [path for path in files if path.parent.name == "migrations"]
    for number, path in enumerate(migrations, 1):
        if not path.name.startswith(f"{number:04}_"):
            sys.exit(f"{path}: the next migration must be numbered {number:04}")
    parts = re.split(r"^-- name: (\w+)\n", statements.read_text("utf-8"), flags=re.MULTILINE)
    named = dict(zip(parts[1::2], parts[2::2]))

    header.write_text(HEADER + "".join(f"extern const char sql_{name}[];\n" for name in named))
    source.write_text(
        f'#include "{header.name}"\n'
        + file_list("sql_migrations", migrations)
        + file_list("sql_definitions", [path for path in files if path not in migrations])
        + "".join(f"const char sql_{name}[] =\n{literal(text)};\n" for name, text in named.items())
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
