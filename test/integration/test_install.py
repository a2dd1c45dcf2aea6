"""A new user's first steps: the quickstart, from an archive."""

import re
import shutil
from pathlib import Path

import pytest
from harness import SOURCE, succeed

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


@pytest.fixture
def unpacked(site, clone):
    """The archive that `meson dist` makes of it."""
    dist = "meson setup build -Dtools=false && meson dist -C build --no-tests"
    succeed(site.plain(dist, cwd=clone))
    succeed(site.plain(f"tar -xf {clone}/build/meson-dist/*.tar.xz"))
    (directory,) = site.dir.glob("libcensus-*")
    return directory


def test_quickstart_works_twice_from_an_archive(site, clone, unpacked):
    files = set(unpacked.iterdir())
    env = {"LIBCENSUS_DB": "host=/nowhere"}  # the machine's own, which the trial must not touch
    env["CFLAGS"] = "-O0 -g0"  # which builds sooner
    try:
        for count in (1, 2):
            output = succeed(site.plain(["contrib/quickstart"], env, cwd=unpacked, timeout=600))
            assert "solution:  1.00  2.00" in output and "frequency: 5" in output
            screen = output.split("== libcensus report\n")[1]
            top = screen.split("\n\n")[1]
            assert screen.count("\n") <= 23 and "fftw" in top and "numpy" in top
            assert re.search("lapack|openblas", top)  # whichever the machine prefers
            path = re.search("export PATH=.*", screen)[0]
            libraries = succeed(site.plain(f"{path}; libcensus report libraries"))
            lapack = Path(succeed(site.plain("gfortran -print-file-name=liblapack.a")).strip())
            assert re.search(
                rf"{re.escape(str(lapack.resolve()))} +static +{count} +{count} ", libraries
            )
            assert re.search(rf"/libfftw3\.so\S* +shared +{count} +{count} ", libraries)
            assert re.search(rf"/_multiarray_umath\S* +dlopen +0 +{count} ", libraries)
        psql = path + "; " + re.search('psql ".*"', output)[0]
        sql = "SELECT sum(processes) FROM census.runs WHERE executable LIKE '%/solve'"
        assert succeed(site.plain(f'{psql} -Atc "{sql}"')) == "2\n"
        assert site.records() == []
        assert set(unpacked.iterdir()) == files | {unpacked / "build"}
        commit = succeed(site.plain("git rev-parse --short=7 HEAD", cwd=clone))
        version = succeed(
            site.plain([unpacked / "build/quickstart/install/bin/libcensus", "--version"])
        )
        assert re.fullmatch(rf"libcensus [\d.]+\+\d{{14}}\.g{commit}", version)
    finally:
        site.libcensus("db", "stop")
