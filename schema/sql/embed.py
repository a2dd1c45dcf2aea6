#!/usr/bin/env python3
"""Turn SQL and other text into C, so that the installed program needs no file beside it.

usage: embed.py SOURCE_OUT HEADER_OUT FILE...

In a FILE in statements/ or sample/, each "-- name:" line starts the constant sql_<name>. One in
migrations/ becomes an entry of sql_migrations, and any other .sql file one of sql_definitions.
A file of another kind becomes the constant file_<name>_<suffix>.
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


def main(source: Path, header: Path, *files: Path) -> None:
    migrations: list[Path] = []
    definitions: list[Path] = []
    named: dict[str, str] = {}
    for path in files:
        if path.suffix != ".sql":
            named["file_" + path.name.replace(".", "_")] = path.read_text("utf-8")
        elif path.parent.name in ("statements", "sample"):
            parts = re.split(r"^-- name: (\w+)\n", path.read_text("utf-8"), flags=re.MULTILINE)
            named.update(zip(("sql_" + name for name in parts[1::2]), parts[2::2]))
        else:
            (migrations if path.parent.name == "migrations" else definitions).append(path)
    for number, path in enumerate(migrations, 1):
        if not path.name.startswith(f"{number:04}_"):
            sys.exit(f"{path}: the next migration must be numbered {number:04}")

    header.write_text(HEADER + "".join(f"extern const char {name}[];\n" for name in named))
    source.write_text(
        f'#include "{header.name}"\n'
        + file_list("sql_migrations", migrations)
        + file_list("sql_definitions", definitions)
        + "".join(f"const char {name}[] =\n{literal(text)};\n" for name, text in named.items())
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
