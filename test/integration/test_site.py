"""The short form of test/site."""

import shutil

import pytest
from harness import SOURCE, run


@pytest.mark.needs_packages
@pytest.mark.needs_root
def test_every_report_is_true_on_a_small_real_site(prefix):
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba")
    outcome = run([SOURCE / "test/site/run", "--short", "--prefix", prefix], timeout=1200)
    assert outcome.status == 0, outcome.stdout + outcome.stderr
