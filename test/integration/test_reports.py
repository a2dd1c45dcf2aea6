"""libcensus report, in each format, and the dates that it takes."""

import csv
import io
import json
import time

import pytest
import spool_format as spool
from harness import REPORTS, succeed

pytestmark = pytest.mark.of_the_command

STAMP = b"sixteen byte id!"
ODD = '/apps/a,"b"\n\x1b[31mé'


@pytest.fixture
def site(site):
    def in_job(job, rank):
        variables = [f"SLURM_JOB_ID={job}", f"SLURM_PROCID={rank}"]
        fields = [spool.field(spool.JOB_VARIABLE, variable) for variable in variables]
        return spool.start(
            "/apps/sim", spool.file(spool.OBJECT, "/apps/libmpi.so"), *fields, key=job, stamp=STAMP
        )

    ranks = [in_job(job, rank) for job in (1, 2) for rank in range(3)]
    links = [spool.link(STAMP, "/apps/libblas.a", spool.NOON - i) for i in range(3)]
    spool.append(
        site, *ranks, *links, spool.start(ODD, key=3), spool.dlopen("/apps/libmpi.so", key=3)
    )
    site.collect()
    return site


def report(site, *arguments):
    return succeed(site.with_database("report", *arguments, env={"PGTZ": "Asia/Tokyo"}))


def test_libraries(site):
    rows = json.loads(report(site, "libraries", "--format", "json"))
    assert [list(row.values())[:8] for row in rows] == [
        ["/apps/libblas.a", "static", 3, 6, 2, 2, 1, "2023-11-15T12:00:00Z"],
        ["/apps/libmpi.so", "shared", 0, 6, 2, 2, 1, "2023-11-15T12:00:00Z"],
        ["/apps/libmpi.so", "dlopen", 0, 1, 1, 0, 1, "2023-11-15T12:00:00Z"],
    ]
    columns = "library linkage links processes launches jobs users last_used_at".split()
    assert list(rows[0])[:8] == columns
    assert json.loads(report(site, "libraries", "--format=json", "--top", "1")) == rows[:1]


def test_executables(site):
    sim, odd = json.loads(report(site, "executables", "--format", "json"))
    assert (sim["executable"], sim["processes"], sim["launches"], sim["jobs"]) == (
        "/apps/sim",
        6,
        2,
        2,
    )
    assert sim["linked_by"] == site.runs("sim")[0].username
    assert (odd["executable"], odd["script"], odd["linked_by"]) == (ODD, None, None)


def test_a_table_has_one_aligned_line_a_row_and_no_control_characters(site):
    header, sim, odd = report(site, "executables").splitlines()
    assert odd.startswith('/apps/a,"b"\\x0a\\x1b[31mé  ')
    assert header.index("last_run_at") == sim.index("2023") == odd.index("2023")


def test_csv_reads_back_and_holds_no_formula(site):
    site.query("UPDATE census_private.link SET username = '=1+1'")
    sim, odd = csv.DictReader(io.StringIO(report(site, "executables", "--format", "csv")))
    assert (sim["processes"], sim["script"], sim["linked_by"]) == ("6", "", "'=1+1")
    assert odd["executable"] == ODD.replace("\x1b", "\\x1b")


@pytest.mark.parametrize("name", REPORTS)
def test_an_empty_database(site, name):
    empty = {"LIBCENSUS_DB": site.server.new_database()}
    assert site.report(name, env=empty) == []
    assert site.libcensus("report", name, "--format", "csv", env=empty).stdout.count("\n") == 1


@pytest.mark.parametrize("text", ["x' OR ''='", "%", "_oot", "\\", "$1"])
def test_what_is_typed_stays_text_in_sql(site, text):
    for option in ("--user", "--cluster", "--package"):
        assert report(site, "libraries", option, text, "--format=json") == "[]\n"
    assert "no run of job" in site.with_database("report", "job", text).stderr


@pytest.mark.parametrize(
    "typed",
    """2023-11-15; 2023/11/15; 2023.11.15; 20231115; 15.11.2023; 15/11/2023; 11/15/2023; 15 Nov 2023
    ; 15-NOV-2023; November 15th, 2023; Wed, 15 Nov 2023; 2023-11-15T00:00:00Z; 2023-11; Nov 2023
    ; 11/2023; 2023""".split(
        ";"
    ),
)
def test_dates_as_people_type_them(site, typed):
    spool.append(site, spool.start(key=4, time=spool.NOON + 400 * 86400 * spool.SECOND))
    spool.append(site, spool.start(key=5, time=spool.NOON - 400 * 86400 * spool.SECOND))
    site.collect()
    rows = site.report(f"executables --since '{typed}' --until '{typed}'", "executable")
    assert rows == [("/apps/sim",), (ODD,)]


def test_dates_from_today(site):
    spool.append(site, spool.start(key=4, time=time.time_ns() - 40 * 86400 * spool.SECOND))
    site.collect()
    for typed, count in [("today", 0), ("30d", 0), ("6 weeks", 1), ("2 months ago", 1), ("50y", 3)]:
        assert len(site.report(f"executables --since '{typed}'")) == count


@pytest.mark.parametrize(
    "typed, cause",
    [
        ("01/02/2023", "day or the month first"),
        ("2023-02-30", "end of its month"),
        ("2023-13-01", "no date"),
        ("23-11-15", "no date"),
        ("2023-11-15 14:00", "whole days"),
        ("", "no date"),
        ("soon", "no date"),
    ],
)
def test_a_date_is_refused_with_the_cause(site, typed, cause):
    status, _, stderr = site.libcensus("report", "packages", "--since", typed)
    assert status == 2 and cause in stderr and typed in stderr
