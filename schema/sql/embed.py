#!/usr/bin/env python3
"""Turn SQL and other text into C, so that the installed program needs no file beside it.

usage: embed.py SOURCE_OUT HEADER_OUT DEPFILE_OUT FILE...

- In a FILE in statements/ or sample/, each "-- name:" line starts the constant sql_<name>.
- Any other .sql FILE becomes an entry of sql_definitions; one in reports/ also of sql_reports.
- A FILE of another kind becomes the constant file_<name>_<suffix>.
- Each file in migrations/ becomes an entry of sql_migrations. Those need not be named.
"""

import re
import sys
from pathlib import Path
from typing import Dict, List, Tuple  # RHEL 8 has Python 3.6

MIGRATIONS = Path(__file__).resolve().parent / "migrations"

HEADER = """#pragma once

#include <stdbool.h>

struct sql_file {
    const char *name;
    const char *text;
};

struct sql_report {
    const char *name;
    const char *query;   /* $1 is the most rows, and $2 the operand */
    const char *options; /* those that it takes beyond the usual ones, with blanks between */
    bool takes_job;      /* as its operand */
    const char *screen;  /* the columns for a terminal, the most needed first */
    const char *figure;  /* the column that it is sorted by without --by; or empty */
    const char *empty;   /* why it may have no rows */
};

/* Each list ends with an entry of NULLs. The files are in the order of application. */
extern const struct sql_report sql_reports[];
extern const struct sql_file sql_migrations[];
extern const struct sql_file sql_definitions[];

"""


def literal(text: str) -> str:
    def escape(byte: int) -> str:
        is_plain = 32 <= byte < 127 and chr(byte) not in '"\\?'
        return chr(byte) if is_plain else f"\\{byte:03o}"

    lines = text.encode().splitlines(keepends=True)
    return "\n".join('    "' + "".join(map(escape, line)) + '"' for line in lines)


def file_list(name: str, paths: List[Path]) -> str:
    entries = "".join(
        f'{{"{path.stem}",\n{literal(path.read_text("utf-8"))}}},\n' for path in paths
    )
    return f"const struct sql_file {name}[] = {{\n{entries}{{0, 0}}}};\n"


def find_migrations() -> List[Path]:
    paths = sorted(MIGRATIONS.glob("[0-9]*.sql"))
    for number, path in enumerate(paths, 1):
        if not path.name.startswith(f"{number:04}_"):
            sys.exit(f"{path}: the next migration must be numbered {number:04}")
    return paths


def describe_report(path: Path) -> Tuple[str, str]:
    """Its entry of sql_reports and its line of help, from the comments at the top of its file."""
    name = path.stem
    heading = path.read_text("utf-8").split("\n\n")[0]
    traits = dict(re.findall(r"^-- (\w+): (.*)", heading, re.M))
    if "summary" not in traits:
        sys.exit(f"{path}: start it with a line like '-- summary: use by project'")
    takes_job = traits.get("operand") == "job"
    condition = " WHERE job_id = $2" if takes_job else ""
    query = f"SELECT * FROM census.report_{name}{condition} LIMIT $1"
    options, screen, figure, empty = (
        literal(traits.get(trait, "")) or '""' for trait in ("options", "screen", "figure", "empty")
    )
    entry = f'{{"{name}", "{query}", {options}, {int(takes_job)}, {screen}, {figure}, {empty}}},\n'
    usage = f"{name} ID" if takes_job else name
    return entry, f"  {usage:13} {traits['summary']}\n"


def main(source: Path, header: Path, depfile: Path, *files: Path) -> None:
    migrations = find_migrations()
    definitions: List[Path] = []
    named: Dict[str, str] = {}
    for path in files:
        if path.suffix != ".sql":
            named["file_" + re.sub("[-.]", "_", path.name)] = path.read_text("utf-8")
        elif path.parent.name in ("statements", "sample"):
            parts = re.split(r"^-- name: (\w+)\n", path.read_text("utf-8"), flags=re.MULTILINE)
            named.update(zip(("sql_" + name for name in parts[1::2]), parts[2::2]))
        else:
            definitions.append(path)
    reports = [describe_report(path) for path in definitions if path.parent.name == "reports"]
    report_entries = "".join(entry for entry, _ in reports)
    report_help = literal("".join(line for _, line in reports)).replace("\n", " \\\n")

    header.write_text(
        HEADER
        + f"#define SQL_REPORTS_HELP \\\n{report_help}\n\n"
        + "".join(f"extern const char {name}[];\n" for name in named)
    )
    source.write_text(
        f'#include "{header.name}"\n'
        + file_list("sql_migrations", migrations)
        + file_list("sql_definitions", definitions)
        + f"const struct sql_report sql_reports[] = {{\n{report_entries}{{0}}}};\n"
        + "".join(f"const char {name}[] =\n{literal(text)};\n" for name, text in named.items())
    )
    # The directory's own time tells of a new file.
    found = [str(path).replace(" ", "\\ ") for path in [MIGRATIONS, *migrations]]
    depfile.write_text(f"{source}: {' '.join(found)}\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
