"""The collector under the filter of systemd 239, and with a watchdog."""

import re
import signal
import socket
from contextlib import closing

import psycopg2
import pytest
import spool_format as spool
from harness import SOURCE, succeed, wait_until
from services import processes, service

pytestmark = [pytest.mark.of_the_command, pytest.mark.needs_packages]

# Those that came after systemd 239, and that the collector or its libraries may use.
REFUSES_NEWER_CALLS = """#include <seccomp.h>
__attribute__((constructor)) static void refuse(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, ACTION, SCMP_SYS(pidfd_open), 0);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
    if (seccomp_load(filter) != 0) abort();
    seccomp_release(filter);
}"""


@pytest.mark.parametrize("action", ["SCMP_ACT_KILL", "SCMP_ACT_ERRNO(ENOSYS)"])
def test_without_pidfd_open_it_polls(site, action):
    site.library(
        "filter", "#include <errno.h>\n" + REFUSES_NEWER_CALLS, f"-DACTION={action}", "-lseccomp"
    )
    site.program("int main(void) { sleep(2); }")
    env = {"LD_PRELOAD": f"{site.dir}/libfilter.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    with service(site, env=env):
        succeed(site.tracked(["./program"]))
        wait_until(lambda: site.runs() and site.runs()[0].seconds)
    assert site.runs()[0].seconds == pytest.approx(2, abs=1.5)


def test_the_watchdog_is_fed_while_it_rests_and_not_while_it_hangs(site):
    unit = (SOURCE / "contrib/systemd/libcensus-collect.service").read_text()
    assert re.search("^WatchdogSec=", unit, re.M) and "Restart=on-failure" in unit
    path = str(site.root / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as watchdog:
        watchdog.bind(path)
        watchdog.settimeout(60)
        env = {"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "100000"}
        with service(site, "--interval", "3600", env=env) as running:
            assert {watchdog.recv(64) for _ in range(10)} == {b"WATCHDOG=1"}

            with closing(psycopg2.connect(site.address)) as other:
                other.cursor().execute("LOCK census_private.load_lock")
                ((lock,),) = site.query("SELECT 'census_private.load_lock'::regclass::oid")
                spool.append(site, spool.start())
                running.send_signal(signal.SIGHUP)
                wait_until(
                    lambda: site.query(
                        "SELECT 1 FROM pg_locks WHERE relation = %s AND NOT granted", lock
                    )
                )
                watchdog.settimeout(0.5)
                with pytest.raises(TimeoutError):
                    for _ in range(1000):  # those from before
                        watchdog.recv(64)
            wait_until(lambda: processes(site) == 1)
