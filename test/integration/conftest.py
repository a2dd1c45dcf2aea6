"""An installation and a PostgreSQL server for each worker; a spool and database for each test."""

import os
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "repository")
from centre import fill  # noqa: E402
from harness import SOURCE, Server, Site, install, run, succeed  # noqa: E402
from repository import Traces  # noqa: E402

SECONDS_PER_DAY = 86400
LONGEST_TEST_SECONDS = 120


def pytest_configure(config):
    """Under meson, the build is named. A bare pytest makes one of its own, and keeps it fresh."""
    if "LIBCENSUS_BUILD" in os.environ:
        return
    build = SOURCE / "build/quick"
    commands = [["meson", "compile", "-C", build]]
    if not (build / "build.ninja").exists():
        print(f"Building in {build}", flush=True)
        commands.insert(0, ["meson", "setup", build, SOURCE, "--werror", "-Dbuildtype=debug"])
    for command in commands:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode:
            pytest.exit(f"the build failed; see contrib/install-packages\n{done.stdout}", 2)
    os.environ["LIBCENSUS_BUILD"] = str(build)


def needs_packages(item):
    return item.get_closest_marker("needs_packages") or "trace_writer" in item.fixturenames


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """For test/run --quick: leave out what needs further packages, and say so."""
    if not os.environ.get("LIBCENSUS_TEST_QUICK"):
        return
    left_out = list(filter(needs_packages, items))
    items[:] = [item for item in items if item not in left_out]
    config.hook.pytest_deselected(items=left_out)
    config.left_out = Counter(item.path.name for item in left_out)


def pytest_terminal_summary(terminalreporter, config):
    if getattr(config, "left_out", None):
        terminalreporter.section("left out, since they need packages that test/run installs")
        for name, count in config.left_out.items():
            terminalreporter.line(f"{count:4} in {name}")
        terminalreporter.line("If you have those packages, a bare pytest runs these tests too.")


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


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    from browser import Browser

    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.driver.quit()


@pytest.fixture
def browser(chromium):
    chromium.resize(1280)
    chromium.errors()
    return chromium
