"""A new user's first steps: quickstart, and an installation that outlives its source."""

import re
import shutil
from pathlib import Path

import pytest
from harness import SOURCE, succeed
from programs import HELLO

pytestmark = pytest.mark.needs_packages


@pytest.fixture
def clone(site):
    """A repository with the working tree's files."""
    clone = site.root / "clone"
    ignored = shutil.ignore_patterns(".git", "build", "build-*", "builddir", "__pycache__")
    shutil.copytree(SOURCE, clone, ignore=ignored)
    author = "-c user.name=test -c user.email=test@localhost"
    succeed(site.plain(f"git init -q . && git add . && git {author} commit -qm all", cwd=clone))
    return clone


def test_quickstart_works_twice(site, clone):
    env = {"LIBCENSUS_DB": "host=/nowhere"}  # the machine's own, which the trial must not touch
    try:
        for count in (1, 2):
            output = succeed(site.plain(["contrib/quickstart"], env, cwd=clone, timeout=600))
            assert "solution:  1.00  2.00" in output and "frequency: 5" in output
            # Which file this is depends on the LAPACK that the machine prefers.
            lapack = Path(succeed(site.plain("gfortran -print-file-name=liblapack.a")).strip())
            assert re.search(
                rf"{re.escape(str(lapack.resolve()))} +static +{count} +{count} ", output
            )
            assert re.search(rf"/libfftw3\.so\S* +shared +{count} +{count} ", output)
            assert re.search(rf"/_multiarray_umath\S* +dlopen +0 +{count} ", output)
        psql = re.search(r"psql '.*'", output)[0]
        sql = "SELECT sum(processes) FROM census.runs WHERE executable LIKE '%/solve'"
        assert succeed(site.plain(f'{psql} -Atc "{sql}"')) == "2\n"
        assert site.records() == []
        assert succeed(site.plain("git status --porcelain", cwd=clone)) == ""
    finally:
        site.libcensus("db", "stop")


def test_an_archive_installs_a_product_that_needs_no_source(site, clone):
    succeed(
        site.plain("meson setup build -Dtools=false && meson dist -C build --no-tests", cwd=clone)
    )
    (archive,) = (clone / "build/meson-dist").glob("*.tar.xz")
    prefix = site.root / "odd prefix"
    build = f"""mkdir source && tar -xf {archive} -C source --strip-components=1 &&
        meson setup source/build source --prefix '{prefix}' -Dtests=disabled -Dbuildtype=plain \\
            -Dtraces=disabled &&
        meson install -C source/build"""
    hardening = "-fstack-protector-all -D_FORTIFY_SOURCE=2 -O1"  # as a distribution might set
    succeed(site.plain(build, {"CFLAGS": hardening, "LDFLAGS": "-Wl,-z,now,-z,relro"}, timeout=600))
    shutil.rmtree(clone)
    shutil.rmtree(site.dir / "source")

    site.prefix = prefix
    site.env = site.environment_of(prefix)
    env = {"LIBCENSUS_DB": site.server.new_database("template0")}
    succeed(site.libcensus("db", "migrate", env=env))
    site.same([site.program(HELLO, "-static", tracked=True)])
    succeed(site.libcensus("collect", "--once", env=env))
    assert "libc.a" in succeed(site.libcensus("report", "libraries", env=env))
    succeed(site.libcensus("doctor", env=env))
    refused = site.libcensus("trace", "add", site.write("traces.otf2", ""), env=env)
    assert "built without OTF2" in refused.stderr
