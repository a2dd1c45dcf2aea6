"""An installation and a PostgreSQL server for each worker; a spool and database for each test."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "repository")
from centre import fill  # noqa: E402
from harness import SOURCE, Server, Site, install, run, succeed  # noqa: E402
from repository import Traces  # noqa: E402

SECONDS_PER_DAY = 86400
LONGEST_TEST_SECONDS = 120


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_root") and os.geteuid() != 0:
        pytest.skip("needs root")
    # Runs are merged by UTC day, so one test's processes must not start on two.
    until_midnight = -time.time() % SECONDS_PER_DAY
    if until_midnight < LONGEST_TEST_SECONDS:
        time.sleep(until_midnight + 1)


@pytest.fixture(scope="session")
def base():
    """Short, and open to the other users that some tests become."""
    folder = Path(tempfile.mkdtemp(prefix="census-")).resolve()
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def prefix(base):
    return install(Path(os.environ["LIBCENSUS_BUILD"]), base / "prefix")


@pytest.fixture(scope="session")
def server(base, prefix):
    server = Server(prefix, base / "state")
    yield server
    server.stop()


@pytest.fixture
def site(base, prefix, server):
    site = Site(prefix, server, Path(tempfile.mkdtemp(dir=base)))
    yield site
    site.close()


@pytest.fixture
def centre(site):
    return fill(site)


@pytest.fixture(scope="session")
def trace_writer(base):
    source = SOURCE / "test/bench/write_trace.c"
    succeed(run(f"gcc {source} -o write_trace $(pkg-config --cflags --libs otf2)", cwd=base))
    return base / "write_trace"


@pytest.fixture
def traces(site, trace_writer):
    return Traces(site, trace_writer)
