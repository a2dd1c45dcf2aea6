"""libcensus report, in each format."""

import csv
import io
import json

import pytest
import spool_format as spool
from harness import succeed

pytestmark = pytest.mark.uses_libc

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
    assert [list(row.values()) for row in rows] == [
        ["/apps/libblas.a", "static", 3, 6, 2, 2, 1, "2023-11-15T12:00:00Z"],
        ["/apps/libmpi.so", "shared", 0, 6, 2, 2, 1, "2023-11-15T12:00:00Z"],
        ["/apps/libmpi.so", "dlopen", 0, 1, 1, 0, 1, "2023-11-15T12:00:00Z"],
    ]
    assert (
        list(rows[0]) == "library linkage links processes launches jobs users last_used_at".split()
    )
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


def test_an_empty_database(site):
    site.query("TRUNCATE census_private.run, census_private.link")
    assert json.loads(report(site, "libraries", "--format", "json")) == []
    assert report(site, "libraries", "--format", "csv").count("\n") == 1
