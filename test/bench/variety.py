"""A year of a varied centre through the collector, beside the release before the sums."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from backlogs import SERVER_SETTINGS, ask, processes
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
    env: Environment
    seconds: dict[str, float] = field(default_factory=dict)
    megabytes: float = 0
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
        spool = self.folder / "spool"
        spool.mkdir(parents=True)
        self.env = self.env | {
            "XDG_STATE_HOME": str(self.folder),
            "LIBCENSUS_SPOOL": str(spool),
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

        modules = call(BUILD / "test/centre", str(self.users), str(int(time.time())), spool)
        (self.folder / "map.json").write_text(modules)
        (self.folder / "next-map.json").write_text(modules.replace('"package900/2.0"', '"new/1"'))

    def stop(self) -> None:
        call(self.libcensus, "db", "stop", env=self.env)

    def work(self, then: Callable[["Centre"], None] = lambda centre: None) -> "Centre":
        self.start()
        try:
            for step, _ in STEPS:
                self.measure(step)
                if step.startswith("collect"):
                    self.megabytes = int((self.folder / "memory").read_text()) * 1024 / 1e6
                if not step.startswith("report"):
                    ask(self.owner, "VACUUM ANALYZE", "CHECKPOINT")
            if processes(self.owner) != self.users * RUNS_PER_USER:
                sys.exit(f"{self.folder.name} has lost runs")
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
    install_packages("postgresql", "time", "git")
    users = round(USERS * bench.scale)
    release = Centre(build_release(bench.work / "source"), bench.work / "old", users, bench.plain)
    small = Centre(bench.libcensus, bench.work / "tenth", users // 10, bench.plain)
    large = Centre(bench.libcensus, bench.work / "whole", users, bench.plain)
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
