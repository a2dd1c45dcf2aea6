"""libcensus db start and stop."""

import os
import shlex

import pytest
from harness import NOBODY, as_user, succeed

pytestmark = pytest.mark.of_the_command


@pytest.mark.parametrize(
    "uid, home",
    [
        (None, "a home, with 'odd' $names and " + "long" * 20),
        pytest.param(NOBODY, "home", marks=pytest.mark.needs_root),
    ],
    ids=["own account, odd home", "ordinary user"],
)
def test_a_trial_needs_no_setting_and_no_administrator(site, uid, home):
    home = site.root / home
    home.mkdir(0o700)
    user = as_user(uid) if uid else {}
    os.chown(home, uid or -1, -1)
    site.plain_env = {"HOME": str(home), "PATH": f"{site.prefix}/bin:/usr/bin:/bin", "PGPORT": "1"}
    site.plain_env["LIBCENSUS_CONFIG"] = os.devnull
    if os.path.exists("/var/spool/libcensus"):  # this machine's own is not for tests
        site.plain_env["LIBCENSUS_SPOOL"] = str(home / "spool")
    try:
        started = succeed(site.plain("libcensus db start", **user))
        assert "running already" in succeed(site.plain("libcensus db start", **user))
        succeed(site.plain('eval "$(libcensus env)"; /bin/true', **user))
        assert "has stopped" in succeed(site.plain("libcensus db stop", **user))
        assert "not running" in succeed(site.plain("libcensus db stop", **user))
        succeed(site.plain("libcensus db start && libcensus collect --once", **user))

        psql = [*shlex.split(started.splitlines()[1]), "-Atc"]
        assert succeed(site.plain([*psql, "SELECT executable FROM census.runs"], **user)).endswith(
            "/true\n"
        )
        assert succeed(site.plain([*psql, "SHOW listen_addresses"], **user)) == "\n"
        if os.geteuid() == 0:
            assert "Permission denied" in site.plain([*psql, ""], **as_user(54321)).stderr
    finally:
        succeed(site.plain("libcensus db stop", **user))


def test_a_folder_that_cannot_be_made_is_named(site):
    outcome = site.libcensus("db", "start", env={"XDG_STATE_HOME": "/proc/nowhere"})
    assert (
        outcome.status == 1
        and "/proc/nowhere" in outcome.stderr
        and "XDG_STATE_HOME" in outcome.stderr
    )
