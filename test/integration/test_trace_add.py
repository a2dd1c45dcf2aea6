"""What `libcensus trace add` reads, and the run that it ties a trace to."""

import os
import random
import re
import shutil
import time

import pytest
import spool_format as spool
from harness import JOB, succeed

pytestmark = pytest.mark.of_the_command

SETTINGS = "SCOREP_TIMER='tsc'\r\nSCOREP_METRIC_PAPI=''\r\nSCOREP_MPI_ENABLE_GROUPS='cg','coll'\r\n"


def test_the_definitions_give_what_otf2_print_gives(site, traces):
    folder = traces.write('it\'s a "trace"', 3, 8, "/apps/solver", spool.NOON, "openmp")
    (folder / "scorep.cfg").write_text(SETTINGS)
    (folder / "unrelated").write_text("no part of the trace")
    site.with_database("trace", "add", folder, "--tag", "a, b", "--tag=c", "--note", "x\ty'")
    (trace,) = traces.rows("show 1")

    printed = succeed(site.plain(["otf2-print", "-G", folder / "traces.otf2"]))
    ticks, length = re.search(r"Ticks per Seconds: (\d+).* Length: (\d+)", printed).groups()
    assert trace["seconds"] == int(length) / int(ticks) == 0.08
    assert trace["events"] == sum(map(int, re.findall(r"# Events: (\d+)", printed)))
    for key, word in [("locations", "LOCATION"), ("regions", "REGION")]:
        assert trace[key] == len(re.findall(rf"^{word} ", printed, re.MULTILINE))
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "unrelated"]
    assert trace["bytes"] == sum(path.stat().st_size for path in files)
    expected = {
        "path": str(folder / "traces.otf2"),
        "program": "/apps/solver",
        "started_at": "2023-11-15T12:00:00+00:00",
        "paradigms": ["MPI", "OpenMP"],
        "system_tree": ["machine::machine", "machine::machine/node::node"],
        "nodes": 1,
        "processes": 3,
        "tags": ["a", "b", "c"],
        "note": "x\ty'",
        "settings": {
            "SCOREP_TIMER": "tsc",
            "SCOREP_METRIC_PAPI": "",
            "SCOREP_MPI_ENABLE_GROUPS": "'cg','coll'",
        },
        "metrics": [],
    }
    assert {key: trace[key] for key in expected} == expected
    assert [function["calls"] for function in trace["functions"]] == [None] * 4


def test_statistics_of_functions_and_metrics(site, traces):
    traces.write("t", 5, 8)
    traces.do("add t --statistics")
    rounds = 5 * 8
    assert (
        site.query(
            """SELECT function, calls, round(1000 * inclusive_seconds) AS all,
                  round(1000 * exclusive_seconds) AS own FROM census.trace_functions ORDER BY 4"""
        )
        == [
            ("int main(int, char**)", 5, 10 * rounds, rounds),
            ("MPI_Send", rounds, 2 * rounds, 2 * rounds),
            ("solve", 2 * rounds, 9 * rounds, 7 * rounds),
        ]
    )
    assert succeed(site.plain("otf2-print t/traces.otf2 | grep -c '^ENTER.*solve'")) == "80\n"
    assert site.query("SELECT * FROM census.trace_metrics ORDER BY metric") == [
        (1, "counter", None, rounds, 100, 800, 450, 5 * 800),
        (1, "temperature", "K", rounds, 0, 3, 1.5, None),
    ]


def test_without_statistics_the_events_are_not_read(site, traces):
    def bytes_read(name, rounds):
        traces.write(name, 2, rounds)
        trace = "strace -f -qq -y -o log -e read,pread64 -E ASAN_OPTIONS=detect_leaks=0"
        line = f"{trace} {site.prefix}/bin/libcensus trace add {name}"
        succeed(site.plain(line, {"LIBCENSUS_DB": site.address}))
        return sum(map(int, re.findall(r"\.evt>.* = (\d+)$", (site.dir / "log").read_text(), re.M)))

    assert 0 < bytes_read("small", 30_000) == bytes_read("large", 300_000)


def test_adding_twice_adds_once_and_keeps_what_is_known(site, traces):
    traces.write("t")
    assert "is added" in traces.do("add t --tag one --licence CC-BY-4.0 --statistics")
    shutil.move(site.dir / "t", site.dir / "moved")
    assert "was there already" in traces.do("add moved/traces.otf2 --tag two --note later")
    assert site.query("SELECT path, tags, note, licence, has_statistics FROM census.traces") == [
        (f"{site.dir}/moved/traces.otf2", ["one", "two"], "later", "CC-BY-4.0", True)
    ]
    assert len(site.query("TABLE census.trace_functions")) == 3
    traces.write("alike")
    assert "is added" in traces.do("add alike")


def cut(path, size):
    os.truncate(path, size if size >= 0 else path.stat().st_size + size)


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda t: cut(t / "traces.otf2", 20), "no OTF2 anchor file"),
        (lambda t: cut(t / "traces.otf2", 0), "no OTF2 anchor file"),
        (lambda t: shutil.copy("/bin/true", t / "traces.otf2"), "no OTF2 anchor file"),
        (lambda t: cut(t / "traces.def", -30), "traces.def is cut short"),
        (lambda t: cut(t / "traces/1.evt", 300), "1.evt is cut short"),
        (lambda t: cut(t / "traces/1.def", -3), "1.def is cut short"),
        (lambda t: (t / "traces/1.evt").unlink(), "1.evt, a part of the trace"),
        (lambda t: (t / "traces/1.def").unlink(), "1.def, a part of the trace"),
        (lambda t: (t / "traces.def").unlink(), "traces.def, a part of the trace"),
        (lambda t: (t / "traces.otf2").unlink(), "no OTF2 anchor file"),
        (lambda t: shutil.copy(t / "traces.otf2", t / "other.otf2"), "several"),
        (lambda t: os.mkfifo(t / "scorep.cfg"), "scorep.cfg"),
    ],
)
def test_a_truncated_or_foreign_file_is_named_and_leaves_nothing(site, traces, damage, cause):
    damage(traces.write("t"))
    for options in ("", "--statistics --copy"):
        assert cause in traces.refusal(f"add t {options}")
    assert site.query("TABLE census.traces") == list(traces.store.iterdir()) == []


def test_random_damage_gives_a_trace_or_one_line(site, traces):
    chance = random.Random(8)
    files = [path for path in sorted(traces.write("t").rglob("*")) if path.is_file()]
    statuses = []
    for _ in range(40):
        path = chance.choice(files)
        whole = path.read_bytes()
        at = chance.randrange(len(whole) - 6)
        path.write_bytes(whole[:at] + chance.randbytes(4) + whole[at + 4 :])
        status, _, stderr = traces.run("add t --statistics")
        assert (status, stderr.count("\n")) in [(0, 0), (1, 1)], stderr
        statuses.append(status)
        site.query("DELETE FROM census_private.trace")
        path.write_bytes(whole)
    assert 1 in statuses


def test_a_real_run_gives_its_compilers_and_packages_and_they_outlast_it(site, traces):
    source = "void fftw_cleanup(); int main(void) { fftw_cleanup(); }"
    site.program(source, "-g", "-lfftw3", tracked=True)
    succeed(site.tracked("./program; /bin/true", JOB))
    traces.write("t", 2, 8, site.dir / "program")
    site.collect()
    assert "/program in job 77" in traces.do("add t")
    (row,) = site.query("SELECT * FROM census.traces")
    assert row.run_id == site.runs()[0].run_id
    succeed(site.with_database("db", "prune", "--before", "2099", "--yes"))
    assert site.query("SELECT compilers, packages FROM census.traces") == [
        (row.compilers, row.packages)
    ]
    assert traces.found("--package fftw3/3.3 --compiler gcc/12") == [1]
    assert traces.found("--package fftw3/2") == traces.found("--compiler clang") == []


def add_runs(site, *runs):
    for key, (path, job, start) in enumerate(runs):
        spool.append(
            site, spool.start(path, spool.variables(SLURM_JOB_ID=job), key=key, time=start)
        )
    site.collect()


def test_it_is_tied_by_time_only_where_that_is_unambiguous(site, traces):
    hour = 3600 * spool.SECOND
    add_runs(site, *(("/a/solver", n, spool.NOON + n // 2 * hour) for n in (1, 2, 3)))
    for name, hours in [("clear", 0), ("twofold", 1), ("none", 2)]:
        traces.write(name, 1, 1, "./solver", spool.NOON + hours * hour + spool.SECOND)
    assert "in job 1" in traces.do("add clear")
    assert "since 2 fit" in traces.do("add twofold")
    assert "No run of yours" in traces.do("add none")
    assert "in job 3" in traces.do("add twofold --job 3")
    assert "in job 2" in traces.do("add twofold --job 2")
    for options in ("", "--job 22"):
        assert "stays tied" in traces.do(f"add twofold {options}")
    assert "in job 1" in traces.do("add none --job ' 1.0'")
    assert [row["job_id"] for row in traces.rows("find")] == ["1", "2", "1"]


def test_a_job_of_several_programs_and_one_that_is_collected_later(site, traces):
    traces.write("t")
    now = time.time_ns()
    assert "once that is collected" in traces.do("add t --job 5")
    add_runs(
        site, ("/usr/bin/srun", 5, now), ("/a/one", 5, now), ("/a/x", 6, now), ("/a/y", 6, now)
    )
    assert [row["program"] for row in traces.rows("find")] == ["/a/one"]
    assert "--run" in traces.do("add t --job 6")
    assert "/a/y in job 6" in traces.do(f"add t --run {site.runs('y')[0].run_id}")
    assert "no run_id" in traces.refusal("add t --run 6")
