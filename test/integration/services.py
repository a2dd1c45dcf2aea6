"""Collectors and database servers that a test starts and stops itself."""

import signal
import subprocess
from contextlib import contextmanager

from harness import succeed, wait_until


def processes(site):
    return site.query("SELECT coalesce(sum(processes), 0) AS n FROM census.runs")[0].n


def collector(site, *arguments, env=None, **options):
    command = [site.prefix / "bin/libcensus", "collect", *arguments]
    env = site.plain_env | {"LIBCENSUS_DB": site.address} | (env or {})
    return subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


@contextmanager
def service(site, *arguments, **options):
    """A collector that is watching processes. It must stop cleanly, and leaves its `log`."""
    lock = site.spool / "watcher.lock"
    lock.unlink(missing_ok=True)
    process = collector(site, "--interval", "1", *arguments, **options)
    try:
        wait_until(lock.exists)
        yield process
    finally:
        process.send_signal(signal.SIGTERM)
        stdout, process.log = process.communicate()
    assert (process.returncode, stdout) == (0, "")


class OwnServer:
    """A private server with its default settings, which other tests do not share."""

    def __init__(self, site, name):
        self.site = site
        self.env = {"XDG_STATE_HOME": str(site.root / name), "LIBCENSUS_DB": ""}
        self.folder = site.root / name / "libcensus/server"

    def start(self):
        succeed(self.site.libcensus("db", "start", env=self.env))
        self.address = succeed(self.site.libcensus("db", "address", env=self.env)).strip()
        for path in self.folder.parents[:2]:  # so that root's servers reach each other
            path.chmod(0o711)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *failure):
        succeed(self.site.libcensus("db", "stop", env=self.env))
