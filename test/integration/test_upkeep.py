"""db prune, export and forget."""

import json
import os
import pty
import pwd
import subprocess

import pytest
import spool_format as spool
from centre import DAY, STAMP
from harness import JOB, NOBODY, as_user, succeed

pytestmark = [pytest.mark.of_the_command, pytest.mark.needs_root]

TOTALS = "package version links launches processes jobs users core_hours"


def dump(site):
    text = succeed(site.plain(["pg_dump", "--data-only", site.address]))
    return [line for line in text.splitlines() if "restrict " not in line]


def partitions(site):
    rows = site.query("SELECT relname FROM pg_class WHERE relname ~ '^run_row_[0-9_]+$'")
    return sorted(row.relname.removeprefix("run_row_") for row in rows)


def test_prune_says_first_and_keeps_totals_and_provenance(centre):
    argument = spool.field(spool.ARGUMENT, "an-argument")
    for days in (20, 50):
        time = spool.NOON + days * DAY
        spool.append(centre, spool.start("/apps/program", argument, time=time, stamp=STAMP))
    centre.collect()
    assert partitions(centre) == ["2023_11", "2023_12", "2024_01"]
    before = dump(centre), centre.report("packages", TOTALS), centre.report("executables")
    prune = ["db", "prune", "--before", "2023-12-01", "--arguments-before", "2024-01-01"]
    plan = succeed(centre.with_database(*prune))
    assert "6 runs from before 2023-12-01" in plan and "arguments of 1 more runs" in plan
    assert dump(centre) == before[0]

    assert "6 runs" in succeed(centre.with_database(*prune, "--yes"))
    assert partitions(centre) == ["2023_12", "2024_01"]
    kept = centre.query("SELECT command, link_id FROM census.runs ORDER BY started_at")
    assert [(row.command, bool(row.link_id)) for row in kept] == [
        (None, True),
        ("an-argument", True),
    ]
    assert (centre.report("packages", TOTALS), centre.report("executables")) == before[1:]

    spool.append(centre, spool.start("/apps/late"))
    centre.collect()
    assert len(centre.runs("late")) == 1


@pytest.mark.parametrize("answer, left", [(b"y\n", 0), (b"\n", 6)])
def test_at_a_terminal_it_asks(centre, answer, left):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [centre.prefix / "bin/libcensus", "db", "prune"]
    env = centre.plain_env | {"LIBCENSUS_DB": centre.address}
    subprocess.run(command, env=env, stdin=terminal, stdout=terminal, check=True)
    assert b"Go ahead?" in os.read(keyboard, 9999)
    os.close(keyboard)
    os.close(terminal)
    assert len(centre.query("SELECT * FROM census.runs")) == left


def test_export_holds_one_person_and_they_can_fetch_it_themselves(centre):
    text = succeed(centre.with_database("db", "export", "7001"))
    data = json.loads(text)
    assert [len(data[view]) for view in ("runs", "links", "link_libraries")] == [3, 1, 1]
    assert len(data["run_libraries"]) == 6 and "/7002" not in text and "root" not in text
    own = {"env": {"LIBCENSUS_DB": centre.login("7001", "census_user")}}
    assert json.loads(succeed(centre.with_database("db", "export", "7001", **own))) == data
    refused = centre.with_database("db", "export", "7002", **own)
    assert (refused.status, refused.stdout) == (1, "")


def test_forget_leaves_no_trace_in_a_dump_and_keeps_the_totals(centre):
    name = pwd.getpwuid(NOBODY).pw_name
    home = centre.dir / "home" / name
    source = 'int puts(); void hidden_caller(void) { puts(""); } int main(void) {}'
    centre.write(f"home/{name}/hidden_project/main.c", source)
    centre.write(f"home/{name}/hidden_project/hidden_script.sh", "./hidden_program hidden_word")
    succeed(centre.plain(["chown", "-R", f"{NOBODY}", home]))
    centre.configure("environment = HOME")
    line = """gcc -g -shared -fPIC main.c -o libhidden.so -Wl,-soname,libhidden.so &&
              gcc -g main.c -o hidden_program -Wl,--no-as-needed,-rpath,$PWD -L. -lhidden &&
              sh hidden_script.sh"""
    env = JOB | {"HOME": str(home), "SLURM_JOB_ACCOUNT": name, "LOADEDMODULES": f"{name}/1"}
    succeed(centre.tracked(line, env, cwd=home / "hidden_project", **as_user(NOBODY)))
    succeed(centre.tracked([home / "hidden_project/hidden_program"], JOB))
    spool.append(centre, b"hidden junk", uid=NOBODY)
    centre.collect()
    centre.catalog("scan", home)
    centre.catalog("staff", centre.write("staff", name))

    def traces():
        words = (name, "hidden", b"hidden".hex(), f"\t{NOBODY}\t")
        return [line for line in dump(centre) if any(word in line for word in words)]

    before = traces()
    totals = centre.report("packages", TOTALS)
    others = centre.query("SELECT * FROM census.runs WHERE uid IN (7001, 7002) ORDER BY run_id")
    assert "would remove" in succeed(centre.with_database("db", "forget", name))
    assert traces() == before != []
    assert "Done" in succeed(centre.with_database("db", "forget", name, "--yes"))
    assert traces() == []
    assert centre.report("packages", TOTALS) == totals
    assert others == centre.query(
        "SELECT * FROM census.runs WHERE uid IN (7001, 7002) ORDER BY run_id"
    )
    assert "holds nothing" in centre.with_database("db", "forget", name).stderr


def test_only_the_owner_removes(centre):
    env = {"LIBCENSUS_DB": centre.login("analyst", "census_analyst")}
    for action in (["prune"], ["forget", "7001"]):
        assert "permission denied" in centre.with_database("db", *action, "--yes", env=env).stderr
