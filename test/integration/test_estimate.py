"""libcensus config estimate. How near it comes is for test/bench to measure."""

import json
import re

import pytest
from detail import NEXT
from harness import succeed

SOURCE = """#include <libcensus.h>
int next(int), idle(void);
int main(void) {
    for (int i = 0; i < 1000000;) i = next(i);
    LIBCENSUS_POINT("end");
    return idle();
}"""

PROPOSAL = """[rule]
executable = program
level = calls
functions = next
count_points = *
[rule]
executable = unmeasured
level = calls
[rule]
executable = quiet
level = off
"""


def test_it_follows_from_the_rates_the_rules_and_the_costs(site):
    flags = site.library("next", NEXT), f"-I{site.prefix}/include"
    for name in ("program", "unmeasured", "quiet", "other"):
        site.compile(name, SOURCE, *flags)
    narrow = "[rule]\nexecutable = unmeasured\nlevel = calls\nfunctions = idle\n"
    site.configure(narrow + "[rule]\nexecutable = program\nlevel = calls\ncount_points = *")
    succeed(site.tracked("./program; ./program; ./unmeasured; ./quiet; ./other"))
    site.collect()
    proposal = site.write("proposal", PROPOSAL)
    status, stdout, stderr = site.with_database("config", "estimate", proposal, "--format=json")
    assert status == 0 and site.records() == []
    rows = {row.pop("executable").split("/")[-1]: row for row in json.loads(stdout)}
    shown = ("level", "starts_per_day", "calls", "rows_per_day")
    assert {name: tuple(row[key] for key in shown) for name, row in rows.items()} == {
        "program": ("calls", 2, 1e6, 5),
        "unmeasured": ("calls", 1, 1, 4),
        "quiet": ("off", 1, 0, 0),
        "other": ("libraries", 1, 0, 1),
        "dash": ("libraries", 1, 0, 1),
    }
    assert [name for name, row in rows.items() if row["note"]] == ["unmeasured"]

    start, call = map(
        float, re.search(r"(\d+) us at calls.*a call (\S+) ns", stderr, re.S).groups()
    )
    program = rows["program"]
    assert program["added_ms"] == pytest.approx(start / 1e3 + call, abs=0.07, rel=0.01)
    assert program["percent"] == pytest.approx(
        program["added_ms"] / program["seconds"] / 10, rel=0.02
    )


def test_a_mistake_or_an_empty_period_is_refused(site):
    broken = site.with_database("config", "estimate", site.write("broken", "level = cals"))
    assert broken.status == 1 and "bindings or calls" in broken.stderr
    assert "earlier --since" in site.with_database("config", "estimate").stderr
