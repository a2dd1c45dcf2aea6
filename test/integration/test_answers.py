"""What each report and filter answers, on a small centre whose every record is known."""

import pytest
import spool_format as spool
from centre import DAY, MPI, STAMP, SYSTEM, job
from harness import REPORTS, query, succeed
from programs import HELLO

pytestmark = [pytest.mark.of_the_command, pytest.mark.needs_root]


def test_packages_and_users(centre):
    columns = """package version origin links launches processes jobs users static_launches
                 dynamic_launches"""
    assert centre.report("packages", columns) == [
        ("fftw", "3.3.8", "site", 1, 3, 4, 2, 2, 3, 0),
        ("OpenMPI", "4.1", "site", 0, 2, 3, 2, 1, 0, 2),
        ("fftw", "3.3.10", "site", 0, 1, 1, 1, 1, 0, 1),
        ("secret-idea", "1", "user", 0, 1, 1, 0, 1, 0, 1),
    ]
    assert centre.report("packages --all-versions --top 1", columns) == [
        ("fftw", None, "site", 1, 4, 5, 3, 3, 3, 1)
    ]
    assert centre.report("libraries --all-versions --package fftw", "library linkage launches") == [
        ("libfftw3", "static", 3),
        ("libfftw3", "shared", 1),
    ]
    assert centre.report("users --package fftw/3.3.8", "username links launches jobs") == [
        ("7001", 1, 2, 2),
        ("root", 0, 1, 0),
    ]
    assert (
        centre.query(
            """SELECT month::text, cluster, version, username, links, processes, launches,
                      core_hours
           FROM census.package_usage WHERE package = 'fftw' ORDER BY username"""
        )
        == [
            ("2023-11-01", "alpha", "3.3.8", "7001", 1, 3, 2, None),
            ("2023-11-01", "beta", "3.3.10", "7002", 0, 1, 1, None),
            ("2023-11-01", "alpha", "3.3.8", "root", 0, 1, 1, None),
        ]
    )


def test_each_filter(centre):
    staff = centre.write("staff", "# support\n7002, somebody\n@root")
    status, _, warnings = centre.with_database("catalog", "staff", staff)
    assert status == 0 and "no user 'somebody'" in warnings
    for options, expected in {
        "--since 2023-11-16": {"3.3.8": 1, "4.1": 1},
        "--until 2023-11-17": {"3.3.8": 2, "4.1": 1, "3.3.10": 1, "1": 1},
        "--cluster beta": {"3.3.10": 1, "1": 1},
        "--user root,7002": {"3.3.8": 1, "3.3.10": 1, "1": 1},
        "--package FFTW/3.3": {"3.3.8": 3, "3.3.10": 1},
        "--package fftw/3.3.1": {},
        "--origin user": {"1": 1},
        "--in-jobs": {"3.3.8": 2, "4.1": 2, "3.3.10": 1},
        "--exclude-staff": {"3.3.8": 2, "4.1": 2},
        "--exclude-runtimes": {"3.3.8": 3, "3.3.10": 1, "1": 1},
    }.items():
        assert dict(centre.report("packages " + options, "version launches")) == expected, options
    assert (SYSTEM,) in centre.report("libraries", "library")
    assert (SYSTEM,) not in centre.report("libraries --exclude-system", "library")
    assert centre.report("executables --exclude-system", "script") == [
        (None,),
        ("/home/7002/plot.py",),
    ]
    assert centre.report("libraries --by users --top 2", "users") == [(2,), (1,)]
    assert centre.query(
        "SET census.cluster = beta; SELECT count(*) FROM census.report_executables"
    ) == [(2,)]


def test_executables_accounts_gpu_and_a_job(centre):
    assert centre.report(
        "executables --package fftw/3.3.8", "executable users linked_by linked_on"
    ) == [("/home/7001/solver", 2, "7001", "alpha")]
    centre.catalog("accounts", centre.write("fields", "account,field\nchem,Science\nbio,Science"))
    assert centre.report("accounts", "account jobs users") == [("chem", 2, 1), ("bio", 1, 1)]
    assert centre.report("accounts --by-field", "field jobs users") == [("Science", 3, 2)]
    assert centre.report("gpu", "script runtimes jobs") == [("/home/7002/plot.py", "CUDA", 1)]
    assert centre.report(
        "job 1 --cluster alpha", "nodes processes launches linked_by linked_as contents"
    ) == [(2, 2, 1, "7001", "/build/out", "OpenMPI/4.1, fftw/3.3.8")]


def test_coverage(centre):
    rows = centre.report(
        "coverage --cluster alpha --until 2023-11-18", "finding host amount out_of"
    )
    assert {
        ("days observed", None, 2, 4),
        ("silent days", None, 2, None),
        ("silent node", "n2", 1, 2),
        ("launches without link provenance", None, 0, 3),
    } < set(rows)
    rows = centre.report("coverage --cluster beta", "finding percent")
    assert ("launches without link provenance", 100) in rows


@pytest.mark.needs_packages
def test_compilers_and_functions(site):
    source = "void dgesv_(), dgetrf_(); int main(int n) { if (n > 9) dgesv_(), dgetrf_(); }"
    succeed(site.tracked([site.program(source, "-llapack", tracked=True)]))
    site.write("hello.c", "#include <stdio.h>\n#include <stdlib.h>\n" + HELLO)
    succeed(site.tracked("clang hello.c"))
    site.collect()
    assert site.report("compilers --all-versions", "compiler percent_of_links launches") == [
        ("GCC", 100, 1),
        ("Debian clang", 50, 0),
    ]
    assert ("LAPACK", "dgesv_", 1, 1) in site.report("functions", "family function links launches")
    assert site.report("functions --by-family", "family links launches") == [("LAPACK", 1, 1)]
    site.catalog("flag", "--compiler", "clang")
    assert site.report("flagged", "relink") == [(f"{site.dir}/a.out",)]


def test_pseudonyms_hide_people_and_keep_what_the_site_installed(centre):
    centre.catalog("patterns", centre.write("patterns", "/sw/software/{package}/{version}"))
    centre.catalog("flag", "fftw")
    for name in REPORTS + ["job 1", "--html -"]:
        text = succeed(centre.with_database("report", *name.split(), "--anonymize"))
        for secret in ('"7001', '"7002', " 7001", " 7002", "/home", "chem", "secret-idea", "plot"):
            assert secret not in text.replace("scheme", ""), name
    libraries = centre.report("libraries --anonymize", "library package")
    assert {(MPI, "OpenMPI"), (SYSTEM, None)} < set(libraries)

    ((linker,),) = centre.report("executables --anonymize --user 7001", "linked_by")
    assert set(centre.report("users --anonymize --user 7001", "username")) == {(linker,)}
    query(centre.address, "UPDATE census_private.site SET secret = 'another'")
    assert centre.report("executables --anonymize --user 7001", "linked_by") != [(linker,)]


def test_pseudonyms_cover_what_staff_and_readers_have_typed(centre):
    centre.catalog("patterns", centre.write("patterns", "/sw/software/{package}/{version}"))
    centre.catalog("flag", "FFTW/<3.3.9", "--note", "ask Ann")
    centre.catalog("flag", "secret-idea", "--note", "ask Ann")
    centre.catalog("flag", "--soname", "libidea.so")
    spool.append(centre, spool.start("/home/7001/a", spool.objects("/home/7001/libslangidea.so")))
    centre.collect()
    centre.catalog("flag", "--soname", "libslangidea.so")
    centre.catalog("flag", "--soname", "libgone.so")
    for line in ("flagged", "--html -", "--html - --package secret-idea/1"):
        assert "idea" in succeed(centre.with_database("report", *line.split()))
        text = succeed(centre.with_database("report", *line.split(), "--anonymize"))
        assert "idea" not in text and "Ann" not in text
    flags = {flag for (flag,) in centre.report("flagged --anonymize", "flag")}
    assert len(flags) == 5 and {"FFTW <3.3.9", "libgone.so"} < flags
    page = centre.with_database("report", "--html", "-", "--package", "fftw", "--anonymize")
    assert '"package":"fftw"}' in page.stdout


def test_reports_take_the_link_that_the_run_has(site):
    """Identical links on two clusters. The first run comes between them, and the second after."""
    for cluster, day in [("alpha", 0), ("beta", 2)]:
        site.configure(f"cluster = {cluster}")
        spool.append(site, spool.link(STAMP, "/sw/liba.a", spool.NOON + day * DAY))
        site.collect()
    for day, linked_on in [(1, "alpha"), (3, "beta")]:
        time = spool.NOON + day * DAY
        spool.append(site, spool.start("/apps/a", job(day, "x"), stamp=STAMP, time=time, key=day))
        site.collect()
        joined = "SELECT links.cluster FROM census.runs JOIN census.links USING (link_id)"
        assert site.query(f"{joined} WHERE runs.job_id = '{day}'") == [(linked_on,)]
        for report in ("executables", f"job {day}"):
            assert site.report(report, "linked_on") == [(linked_on,)]
    assert site.report("executables --until 2023-11-16", "linked_on") == [("alpha",)]
