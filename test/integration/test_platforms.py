"""The oldest and the newest of what the manual promises: PostgreSQL, and RHEL 8's tools."""

import random
import shutil

import pytest
from harness import SOURCE, Server, succeed, installed_tool
from main_job import run_main_job
from plain_reports import PlainReports
from random_centre import RandomCentre
from scores import COLUMNS, compare

pytestmark = pytest.mark.needs_packages

HARDENING = "-fstack-protector-all -D_FORTIFY_SOURCE=2 -O1"  # as a distribution might set


@pytest.fixture(params=[12, 18])
def on_other_postgresql(site, request):
    server = Server(site.prefix, site.root / "other")
    server.env["PATH"] = f"{installed_tool(f'postgresql-{request.param}')}/bin:{server.env['PATH']}"
    site.server = server
    try:
        ((version,),) = site.query("SHOW server_version_num")
        assert int(version) // 10000 == request.param
        yield site
    finally:
        site.forget_database()
        server.stop()


def test_postgresql_gives_the_same_answers(on_other_postgresql):
    site = on_other_postgresql
    centre = RandomCentre(random.Random(0))
    centre.load(site)
    for filters in [{}, {"package": "fft", "since": "2023-11-20"}]:
        plain = PlainReports(centre.facts, until="2024-03-01", **filters)
        for report in sorted(set(COLUMNS) - {"job"}):
            rows = site.report(f"{report} {plain.options()}")
            score = compare(report, getattr(plain, report)(), rows)
            assert (score.missing, score.wrong) == ([], []), f"{report} {plain.options()}"
            assert score.right or filters, report

    succeed(site.with_database("report", "--html", "page.html"))
    succeed(site.with_database("db", "prune", "--before", "2023-12-01", "--yes"))
    succeed(site.with_database("db", "forget", "7002", "--yes"))
    assert site.report("users --user 7002") == [] != site.report("users")
    assert site.query("SELECT min(day)::text FROM census.runs")[0][0] >= "2023-12-01"


def test_it_builds_with_the_tools_of_rhel_8_and_then_needs_no_source(site):
    gcc, python, debian = (
        installed_tool("gcc-8"),
        installed_tool("python-3.6"),
        installed_tool("debian-11"),
    )
    source = site.dir / "source"
    shutil.copytree(SOURCE, source, ignore=shutil.ignore_patterns(".git", "build", "__pycache__"))
    # conda-forge has no libcsv.
    csv = site.dir / "csv"
    csv.mkdir()
    shutil.copy("/usr/include/csv.h", csv)
    shutil.copy("/usr/lib/x86_64-linux-gnu/libcsv.a", csv)

    prefix = site.root / "odd prefix"
    env = {
        "PATH": f"{python}/bin:/usr/bin:/bin",
        "PYTHONPATH": f"{debian}/usr/lib/python3/dist-packages",
        "CC": f"{gcc}/bin/x86_64-conda-linux-gnu-gcc",
        "CFLAGS": f"{HARDENING} -isystem {gcc}/include -isystem {csv}",
        "LDFLAGS": f"-Wl,-z,now,-z,relro,-rpath,{gcc}/lib -L{gcc}/lib -L{csv}",
        "PKG_CONFIG_LIBDIR": f"{gcc}/lib/pkgconfig",
    }
    build = f"""python3 {debian}/usr/bin/meson setup build --prefix '{prefix}' --werror \\
        -Dbuildtype=plain -Dtests=disabled -Dtraces=disabled && ninja -C build install"""
    output = succeed(site.plain(build, env, cwd=source, timeout=600))
    assert "Version: 0.56" in output and "(gcc 8.5.0" in output and "WARNING" not in output
    shutil.rmtree(source)

    symbols = succeed(site.plain(["readelf", "--version-info", prefix / "bin/libcensus"]))
    assert "GLIBC_2.28" in symbols and "GLIBC_2.29" not in symbols and "GLIBC_2.34" not in symbols
    env = run_main_job(site, prefix)
    refused = site.libcensus("trace", "add", site.write("traces.otf2", ""), env=env)
    assert "built without OTF2" in refused.stderr

    login = f". '{prefix}/share/libcensus/profile.d/libcensus.sh'; echo \"$LD_AUDIT\""
    assert succeed(site.plain(login)) == f"{prefix}/lib/libcensus/$LIB/libcensus-audit.so\n"
