"""Finding, fetching, sharing and removing traces."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
import spool_format as spool
from harness import as_user, query, succeed

pytestmark = pytest.mark.of_the_command


@pytest.fixture
def three(traces):
    traces.write("small", 1, 4, "/apps/heat")
    traces.write("hybrid", 4, 8, "/apps/wave", 0, "openmp")
    traces.write("wide", 16, 8, "/apps/wave")
    (traces.site.dir / "hybrid/scorep.cfg").write_text("SCOREP_A=1\nSCOREP_B=same")
    (traces.site.dir / "wide/scorep.cfg").write_text("SCOREP_A=2\nSCOREP_B=same")
    traces.do("add small --tag Baseline --note '=100% of the old_mesh'")
    traces.do("add hybrid --tag baseline,gpu --statistics")
    traces.do("add wide --statistics --copy")
    return traces


def test_each_filter(three):
    for line, expected in {
        "": [1, 2, 3],
        "--paradigm mpi --paradigm OPENMP": [2],
        "--paradigm CUDA": [],
        "--locations 4": [2],
        "--locations 2..16": [2, 3],
        "--locations 1-4": [1, 2],
        "--locations 5..": [3],
        "--locations ..1": [1],
        "--function unused": [1],
        "--function 'MPI_*' --function main": [1, 2, 3],
        "--function 'int main(int, char**)'": [1, 2, 3],
        "--function MPI_Sen_": [],
        "--tag BASELINE": [1, 2],
        "--tag baseline --tag gpu": [2],
        "--user nobody": [],
        "--tag ''": [],
        "WAVE hybrid": [2],
        "100% old_mesh": [1],
        '"\'); --"': [],
        "--top 1": [3],
    }.items():
        assert three.found(line) == expected, line
    assert three.do("find nothing") == "No trace that you may see matches.\n"


def test_facets_show_how_to_narrow(three):
    rows = [tuple(row.values()) for row in three.rows("find wave --facets")]
    assert rows[:-1] == [
        ("--paradigm", "OpenMP", 1),
        ("--paradigm", "MPI", 2),
        ("--locations", "16", 1),
        ("--locations", "4", 1),
        ("--tag", "baseline", 1),
        ("--tag", "gpu", 1),
    ]
    for option, value, count in rows:
        assert len(three.found(f"wave {option} {value}")) == count


def test_side_by_side(three):
    rows = {row[0]: row[1:] for row in csv.reader(three.do("show 3 2 1 --format csv").splitlines())}
    assert rows["trace"] == ["3", "2", "1"] and rows["locations"] == ["16", "4", "1"]
    assert rows["SCOREP_A"] == ["2", "1", ""] and "SCOREP_B" not in rows
    assert rows["function solve"][1:] == ["0.224000 s own, 0.288000 s in all, 64 calls", ""]
    assert rows["metric counter"][:2] == ["total 12800", "total 3200"]
    assert rows["note"][2].startswith("'=100%")
    assert "no trace 9" in three.refusal("show 1 9")


def test_get_gives_the_path_or_a_copy_that_otf2_reads(site, three):
    assert three.do("get 1") == f"{site.dir}/small/traces.otf2\n"
    shutil.rmtree(site.dir / "wide")
    assert three.do("get 3").startswith(f"{three.store}/")
    assert three.do("get 3 mine") == f"{site.dir}/mine/traces.otf2\n"
    succeed(site.plain("otf2-print --silent -Werror mine/traces.otf2"))
    (site.dir / "mine/traces.otf2").unlink()
    before = sorted((site.dir / "mine").rglob("*"))
    assert "File exists" in three.refusal("get 3 mine")
    assert sorted((site.dir / "mine").rglob("*")) == before


def change_middle(path):
    times = path.stat()
    with open(path, "r+b") as file:
        file.seek(times.st_size // 2)
        file.write(b"changed")
    return times.st_atime, times.st_mtime


def test_verify_finds_what_is_missing_or_changed(site, traces):
    for name in ("quick", "whole"):
        traces.write(name, 3, 2000)
    traces.do("add quick")
    traces.do("add whole --statistics")
    os.utime(site.dir / "whole/traces/0.evt", (0, 0))
    assert "2 traces, and found nothing" in traces.do("verify")
    (site.dir / "quick/traces/0.evt").unlink()
    os.truncate(site.dir / "quick/traces/1.evt", 9)
    path = site.dir / "quick/traces/2.evt"
    os.utime(path, (0, change_middle(path)[1] + 5))
    path = site.dir / "whole/traces/2.evt"
    os.utime(path, change_middle(path))
    traces.do("add whole --tag later")
    status, stdout, stderr = traces.run("verify")
    assert status == 1 and "2 of 2" in stderr
    assert [line.strip() for line in stdout.splitlines() if line[0] == " "] == [
        "traces/0.evt is missing",
        "traces/1.evt has changed",
        "traces/2.evt has another time, and may have changed",
        "traces/2.evt has changed",
    ]
    for number in (1, 2):
        assert f"trace verify {number}" in traces.refusal(f"get {number} copy")


def test_a_second_copy_is_made_only_to_mend_the_first(three):
    anchor = Path(three.do("get 3").strip())
    three.do("add wide --copy")
    three.do("add wide")
    assert three.do("get 3").strip() == str(anchor)
    (anchor.parent / "traces.def").unlink()
    three.do("add wide --copy")
    three.do("verify")
    (copy,) = three.store.iterdir()
    shutil.rmtree(copy)
    three.do("add wide")
    assert three.do("get 3") == f"{three.site.dir}/wide/traces.otf2\n"


def test_a_changed_original_never_replaces_the_copy(site, traces):
    path = traces.write("t", 1, 2000) / "traces/0.evt"
    traces.do("add t --copy")
    change_middle(path)
    assert "0.evt has changed" in traces.refusal("add t --copy")
    traces.do("verify")
    site.configure("")
    for line in ("share 1 --revoke", "remove 1 --yes"):
        assert "not in the store in force" in traces.refusal(line)


def test_stale_ranks_by_size_age_and_last_use(site, three):
    site.query(
        """UPDATE census_private.trace SET bytes = CASE trace_id WHEN 1 THEN 4e9 ELSE 3e9 END,
           last_used_at = now() - interval '100 days',
           started_at = now() - CASE trace_id WHEN 3 THEN 400 ELSE 100 END * interval '1 day'"""
    )
    ranked = [(row["trace_id"], row["staleness"]) for row in three.rows("stale")]
    assert ranked == [(3, 1800), (1, 1200), (2, 900)]
    three.do("get 1")
    three.do("show 3")
    assert [row["trace_id"] for row in three.rows("stale --top 2")] == [3, 2]


def test_remove_asks_first_and_deletes_only_in_the_store(site, three):
    files = sorted(site.dir.rglob("*"))
    plan = three.do("remove 1 3")
    assert "leave its files" in plan and "delete that copy" in plan and "--yes" in plan
    assert "no trace 9" in three.refusal("remove 1 9 --yes")
    assert three.found() == [1, 2, 3]
    # A row that claims to be in the store, with a link there to make it seem so.
    name = "0" * 32
    (three.store / name).symlink_to(site.dir / "hybrid")
    claim = "UPDATE census_private.trace SET store_name = %s, path = %s WHERE trace_id = 2"
    site.query(claim, name, f"{three.store}/{name}/traces.otf2")
    three.do("remove 1 2 3 --yes")
    assert three.found() == [] and sorted(site.dir.rglob("*")) == files
    assert [path.name for path in three.store.iterdir()] == [name]


def test_a_copy_needs_a_store(site, traces):
    traces.write("t")
    site.configure("")
    assert "trace_store" in traces.refusal("add t --copy")
    assert traces.found() == []


@pytest.mark.needs_root
def test_private_until_shared_and_written_only_through_functions(site, traces):
    alice, bob, carol, analyst = (
        {"env": {"LIBCENSUS_DB": site.login(name, role)}, **as_user(uid)}
        for name, role, uid in [
            ("alice", "census_user", 7001),
            ("bob", "census_user", 7002),
            ("carol", "census_user", 7003),
            ("analyst", "census_analyst", 7004),
        ]
    )
    spool.append(site, spool.start("/a/theirs", spool.variables(SLURM_JOB_ID="9")), uid=7002)
    site.collect()
    traces.write("t", **as_user(7001))
    assert "No program of job 9" in traces.do("add t --copy --statistics --job 9", **alice)
    assert "no run" in traces.refusal(f"add t --run {site.runs('theirs')[0].run_id}", **alice)

    def readers():
        seen = []
        for who in (alice, bob, carol, analyst):
            address = who["env"]["LIBCENSUS_DB"]
            views = ("traces", "trace_functions", "trace_metrics")
            answers = [query(address, f"TABLE census.{view}") for view in views]
            answers += [traces.found(**who), traces.rows("find --facets", **who)]
            answers += [traces.rows("stale", **who), traces.run("show 1", **who).status == 0]
            (answer,) = set(map(bool, answers))
            seen.append(answer)
        return seen

    assert readers() == [True, False, False, True]
    assert "Permission denied" in traces.refusal("get 1", **analyst)
    assert "no user" in traces.refusal("share 1 bbo", **alice)
    assert "shared with bob." in traces.do("share 1 bob", **alice)
    assert readers() == [True, True, False, True]
    traces.do("get 1 bobs", **bob)
    for who in (bob, analyst):
        for line in ("share 1 --everyone", "remove 1 --yes"):
            assert "belongs to alice" in traces.refusal(line, **who)
        for statement in ("DELETE FROM census.traces", "DELETE FROM census_private.trace"):
            with pytest.raises(Exception, match="permission denied"):
                query(who["env"]["LIBCENSUS_DB"], statement)
    traces.do("share 1 --everyone", **alice)
    assert readers() == [True] * 4
    assert "private" in traces.do("share 1 --revoke", **alice)
    assert readers() == [True, False, False, True]
    loader = {"env": {"LIBCENSUS_DB": site.login("loader", "census_collector")}}
    assert "permission denied" in traces.refusal("add t", **loader)

    exported = json.loads(succeed(site.with_database("db", "export", "alice", **alice)))
    assert [trace["owner"] for trace in exported["traces"]] == ["alice"]
    assert "1 traces" in succeed(site.with_database("db", "forget", "alice", "--yes"))
    dump = succeed(site.plain(["pg_dump", "--data-only", site.address]))
    assert "alice" not in dump and "int main" not in dump
