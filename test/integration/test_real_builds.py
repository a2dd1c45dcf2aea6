"""Projects that nobody here wrote build under the wrapper, and pass their own checks."""

import os
import re

import pytest
from harness import SOURCE, base_environment, run, succeed

pytestmark = pytest.mark.slow

PROJECTS = SOURCE / "test/projects"
PROBES = re.compile(r"conftest|cmTC_|CompilerId|CMakeScratch|meson-private|/a\.out$")


@pytest.fixture(scope="module")
def projects(base):
    succeed(run([PROJECTS, "fetch", base / "projects"], base_environment(), timeout=900))
    return base / "projects"


@pytest.mark.parametrize(
    "system, product",
    [
        ("meson", "libfribidi.so"),
        ("cmake", "libcjson.so"),
        ("autotools", "libyaml-0.so"),
        ("cargo", "test_version"),
    ],
)
def test_a_project_builds_passes_and_leaves_no_probes(site, projects, system, product):
    succeed(site.tracked([PROJECTS, "build", projects, system], timeout=900))
    succeed(site.tracked([PROJECTS, "check", projects, system], timeout=900))
    site.collect()

    links = site.query("SELECT * FROM census.links")
    assert [link.output for link in links if PROBES.search(link.output)] == []
    assert all(link.exit_status == 0 and link.stamp_id for link in links)
    assert any(os.path.basename(link.output).startswith(product) for link in links)
    assert site.query("SELECT 1 FROM census.runs WHERE link_id IS NOT NULL")
