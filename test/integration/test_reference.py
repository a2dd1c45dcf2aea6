"""The manual's reference of columns is made from the database, and the guide's output is real."""

import itertools
import os
import re

import pytest
from harness import SOURCE, succeed

MARK = "<!-- test/run --write-reference makes the rest from the comments in schema/sql. -->\n"
COLUMNS = """
    SELECT relname AS view, obj_description(class.oid, 'pg_class') AS summary,
        attname AS name, col_description(class.oid, attnum) AS meaning
    FROM pg_class AS class JOIN pg_attribute ON attrelid = class.oid
    WHERE relnamespace = 'census'::regnamespace AND starts_with(relname, 'report_') = %s
    ORDER BY relname COLLATE "C", attnum"""


def markdown(comment):
    text = re.sub(r"\bcensus\.\w+|(?<!\S)--[\w-]+|[*]", r"`\g<0>`", comment or "")
    return re.sub(r"\b(\w+\.md)(#[\w-]+)?", r"[\1](\g<0>)", text).replace("|", r"\|")


def reference(columns):
    text = ""
    for (view, summary), rows in itertools.groupby(columns, lambda row: row[:2]):
        text += f"\n## `census.{view}`\n\n{markdown(summary)}\n\n| Column | Meaning |\n|---|---|\n"
        text += "".join(f"| `{row.name}` | {markdown(row.meaning)} |\n" for row in rows)
    return text


def assert_fresh(path, fresh):
    if os.environ.get("LIBCENSUS_WRITE_REFERENCE") and path.read_text() != fresh:
        path.write_text(fresh)
        print(f"\nRewrote {path.relative_to(SOURCE)}")
    assert path.read_text() == fresh, "it is stale; run test/run --write-reference"


@pytest.mark.parametrize("page", ["views", "reports"])
def test_the_reference_is_what_the_database_says(site, page):
    path = SOURCE / f"docs/{page}.md"
    introduction = path.read_text().partition(MARK)[0]
    fresh = introduction + MARK + reference(site.query(COLUMNS, page == "reports"))
    assert_fresh(path, fresh)


def test_the_guide_shows_what_the_sample_prints(site):
    env = {
        "LIBCENSUS_DB": site.server.new_database("template0", name="sample"),
        "PATH": f"{site.prefix}/bin:/usr/bin",
    }
    path = SOURCE / "docs/guide.md"
    succeed(site.plain(re.search(r"^libcensus db sample .*", path.read_text(), re.M)[0], env))

    def run_again(block):
        commands = re.findall(r"^\$ (.*)", block[0], re.MULTILINE)
        lines = "".join(f"$ {line}\n{succeed(site.plain(line, env))}" for line in commands)
        return f"```console\n{lines}```"

    assert_fresh(path, re.sub(r"```console\n.*?```", run_again, path.read_text(), flags=re.DOTALL))


def test_each_link_within_the_manual_leads_somewhere():
    for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [
                    re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
                ]
                assert anchor in anchors, (page.name, name, anchor)
