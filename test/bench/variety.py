"""A year of a varied centre through the collector, beside the release before the sums."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE

from backlogs import SERVER_SETTINGS, ask, processes
from fleet import Day, print_fleet
from pool import pooled
from timing import (
    BUILD,
    SOURCE,
    Bench,
    Environment,
    call,
    install_packages,
    print_heading,
    print_row,
)

RELEASE = "2fa57c2"
USERS = 3000
RUNS_PER_USER = 125
GROWTH_TARGET = 12
MEGABYTES_TARGET = 64

# The release has no sums.
HOLD_SUMS = r"""BEGIN;
SELECT 'LOCK ' || to_regclass('census_private.sums_lock') \gexec
SELECT 'held';
"""

# Each command, and how many times less of the server's CPU than the release it should take.
STEPS = [
    ("collect --once", 4000 / 1100),
    ("catalog lmod map.json", 64 / 10),
    ("catalog lmod next-map.json", 64 / 10),
    ("catalog flag package40/1.0", 29 / 1),
    ("report packages --top 20", 42 / 2),
    ("report libraries --top 20", 109 / 2),
    *(
        (f"report {name} --top 100", 11 / 2)
        for name in ("binaries", "users", "flagged", "modules", "drift", "unused")
    ),
    ("report packages --user 3000001", 21 / 0.3),
    ("report binaries --user 3000001", 21 / 0.3),
    ("report users --package package300", 21 / 0.3),
    ("report packages --top 20 --since 30days", 1),
    ("report --html page.html", 212 / 10),
]


@dataclass
class Centre:
    """One installation with a server of its own, and the records of so many users."""

    libcensus: Path
    folder: Path
    users: int
    end: int  # of its year
    env: Environment
    seconds: dict[str, float] = field(default_factory=dict)
    megabytes: float = 0
    day: Day | None = None
    owner: Environment = field(default_factory=dict)  # with the database's address

    def server_seconds(self) -> float:
        """Of the postmaster, the children that it has, and those that have ended."""
        pid = (self.folder / "libcensus/server/data/postmaster.pid").read_text().split()[0]
        time.sleep(0.3)  # for the last session to end
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        ticks = 0
        for process in [*children, pid]:
            try:
                ticks += sum(map(int, Path(f"/proc/{process}/stat").read_text().split()[13:17]))
            except OSError:  # it has ended, and so counts with the postmaster
                pass
        return ticks / os.sysconf("SC_CLK_TCK")

    def measure(self, step: str, libcensus: Path | None = None) -> None:
        before = self.server_seconds()
        command = ["/usr/bin/time", "-f", "%M", "-o", "memory", str(libcensus or self.libcensus)]
        done = subprocess.run(
            command + step.split(), env=self.env, cwd=self.folder, capture_output=True
        )
        if done.returncode != 0:
            sys.exit(f"{step} failed:\n{done.stderr.decode()}")
        self.seconds[step] = max(0.01, self.server_seconds() - before)
        print(f"{self.folder.name}: {step}: {self.seconds[step]:.2f} s", file=sys.stderr)

    def start(self) -> None:
        self.folder.mkdir()
        self.env = self.env | {
            "XDG_STATE_HOME": str(self.folder),
            "LIBCENSUS_SPOOL": str(self.folder / "spool"),
            "LIBCENSUS_CONFIG": os.devnull,
        }
        self.env.pop("LIBCENSUS_DB", None)
        call(self.libcensus, "db", "start", env=self.env)
        address = call(self.libcensus, "db", "address", env=self.env).strip()
        for setting in SERVER_SETTINGS:
            call("psql", address, "-c", f"ALTER SYSTEM SET {setting}")
        self.stop()
        call(self.libcensus, "db", "start", env=self.env)
        self.owner = self.env | {"LIBCENSUS_DB": address}

        modules = call(BUILD / "test/centre", str(self.users), str(self.end), self.folder)
        (self.folder / "map.json").write_text(modules)
        (self.folder / "next-map.json").write_text(modules.replace('"package900/2.0"', '"new/1"'))

    def stop(self) -> None:
        call(self.libcensus, "db", "stop", env=self.env)

    def load_last_day(self) -> None:
        """A session holds the lock of the sums meanwhile, since services sum only now and then."""
        spools = sorted((self.folder / "nodes").iterdir())
        runs_before = processes(self.owner)
        psql = ["psql", "-XAtq", self.owner["LIBCENSUS_DB"]]
        with (
            subprocess.Popen(psql, stdin=PIPE, stdout=PIPE, text=True, bufsize=1) as holder,
            pooled(self.folder.parent, self.owner) as env,
        ):
            assert holder.stdin and holder.stdout
            holder.stdin.write(HOLD_SUMS)
            holder.stdout.readline()
            before = self.server_seconds()
            for spool in spools:
                call(self.libcensus, "collect", "--once", env=env | {"LIBCENSUS_SPOOL": str(spool)})
            loading = self.server_seconds() - before
        before = self.server_seconds()
        call(self.libcensus, "collect", "--once", env=self.env)
        summing = self.server_seconds() - before

        runs = processes(self.owner)
        if runs != self.users * RUNS_PER_USER:
            sys.exit(f"{self.folder.name} has lost runs")
        size = int(ask(self.owner, "SELECT pg_database_size(current_database())"))
        self.day = Day(len(spools), runs - runs_before, loading, summing, size / runs)

    def work(self, then: Callable[["Centre"], None] = lambda centre: None) -> "Centre":
        self.start()
        try:
            for step, _ in STEPS:
                self.measure(step)
                if step.startswith("collect"):
                    self.megabytes = int((self.folder / "memory").read_text()) * 1024 / 1e6
                if step == "catalog lmod map.json":
                    self.load_last_day()
                if not step.startswith("report"):
                    ask(self.owner, "VACUUM ANALYZE", "CHECKPOINT")
            then(self)
        finally:
            self.stop()
        return self


def build_release(folder: Path) -> Path:
    call("git", "clone", "--quiet", "--no-checkout", SOURCE, folder)
    call("git", "-C", folder, "checkout", "--quiet", RELEASE)
    call("meson", "setup", folder / "build", folder, f"--prefix={folder}/usr", "-Dtests=disabled")
    call("meson", "install", "-C", folder / "build")
    return folder / "usr/bin/libcensus"


def run(bench: Bench) -> None:
    """The release works beside this version, since only each server's own CPU time is compared."""
    install_packages("postgresql", "pgbouncer", "time", "git")
    users = round(USERS * bench.scale)
    end = int(time.time())
    old = build_release(bench.work / "source")
    release = Centre(old, bench.work / "old", users, end, bench.plain)
    small = Centre(bench.libcensus, bench.work / "tenth", users // 10, end, bench.plain)
    large = Centre(bench.libcensus, bench.work / "whole", users, end, bench.plain)
    with ThreadPoolExecutor() as pool:
        other = pool.submit(release.work, lambda its: its.measure("db migrate", bench.libcensus))
        small.work()
        large.work()
        other.result()

    print_heading(f"{users:,} users", RELEASE, "now", "gain", "target", "to a tenth of the users")
    for step, target in STEPS:
        before, now = release.seconds[step], large.seconds[step]
        growth = now / small.seconds[step]
        times = f"{before:.1f} s", f"{now:.2f} s"
        print_row(f"`{step}`", *times, f"{before / now:.1f}x", f"{target:.1f}x", f"{growth:.1f}x")
        bench.expect(before >= target * now, f"{step}: {before / now:.1f}x, not {target:.1f}x")
        bench.expect(growth <= GROWTH_TARGET, f"{step}: ten times the data, {growth:.1f}x as long")
    print(f"\nThe collector took {large.megabytes:.0f} MB.")
    print(f"The migration from {RELEASE} took {release.seconds['db migrate']:.0f} s.")
    bench.expect(large.megabytes < MEGABYTES_TARGET, f"the collector: {large.megabytes:.0f} MB")
    if large.day:
        print_fleet(large.day)
