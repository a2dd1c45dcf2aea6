"""What the benchmarks share: the installation, its environments, and interleaved timing."""

import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = SOURCE / "build/bench"
PYTHON = "/usr/bin/python3"

Environment = dict[str, str]


def call(*command: str | Path, env: Environment | None = None, stdin: str = "") -> str:
    done = subprocess.run(command, env=env, input=stdin, text=True, stdout=subprocess.PIPE)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stdout}")
    return done.stdout


def install_packages(*packages: str) -> None:
    subprocess.run([SOURCE / "contrib/install-packages", *packages], check=True, stdout=sys.stderr)


def environment_after(script: str, base: Environment) -> Environment:
    entries = call("bash", "-c", f"{{ {script}\n}} >&2; exec env -0", env=base).split("\0")
    return dict(entry.split("=", 1) for entry in entries if entry)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


@dataclass
class Case:
    name: str
    command: list[str]
    rounds: int
    target: float
    kind: str = "start"  # of the record that each round must leave
    path: str = ""  # the executable or output in that record, if not the command's own
    prepare: Callable[[], None] = lambda: None


@dataclass
class Ratio:
    median: float
    error: float  # half the width of the median's 95% confidence interval

    def __str__(self) -> str:
        return (
            f"{self.median:.3f}x ± {self.error:.3f}" if self.median < 10 else f"{self.median:.0f}x"
        )


def ratio_of(samples: list[float]) -> Ratio:
    samples.sort()
    rank = max(0, round(len(samples) / 2 - 0.98 * len(samples) ** 0.5))
    return Ratio(statistics.median(samples), (samples[-1 - rank] - samples[rank]) / 2)


def measure(
    command: list[str], plain: Environment, other: Environment, rounds: int
) -> tuple[float, Ratio]:
    """Return the untracked milliseconds, and the other environment's ratio to them."""
    for file, env in [("plain", plain), ("other", other)]:
        Path(file).write_text("".join(f"{name}={value}\0" for name, value in env.items()))
    lines = call(BUILD / "test/interleave", str(rounds), "plain", "other", "--", *command)
    times = [list(map(int, line.split())) for line in lines.splitlines()]
    return statistics.median(t[0] for t in times) / 1e6, ratio_of([t[1] / t[0] for t in times])


@dataclass
class Bench:
    """An installation in the current folder, and what has fallen short so far."""

    work: Path
    scale: float
    only: str
    beside: Path | None
    problems: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.libcensus = self.work / "bin/libcensus"
        self.plain = environment_after(f'eval "$({self.libcensus} env --off)"', dict(os.environ))

    def tracked(self, name: str, config: str = "") -> Environment:
        config_file = self.work / f"{name}.conf"
        config_file.write_text(config)
        own = {"LIBCENSUS_SPOOL": str(self.work / name), "LIBCENSUS_CONFIG": str(config_file)}
        return environment_after(f'eval "$({self.libcensus} env)"', self.plain | own)

    @contextmanager
    def server(self, *settings: str) -> Iterator[Callable[[], Environment]]:
        """A new private server, and a function that adds a database to it."""
        own = {"XDG_STATE_HOME": str(self.work / "state"), "LIBCENSUS_CONFIG": os.devnull}
        env = {name: value for name, value in self.plain.items() if name != "LIBCENSUS_DB"} | own
        call(self.libcensus, "db", "start", env=env)
        address = call(self.libcensus, "db", "address", env=env).strip()
        for setting in settings:
            call("psql", address, "-c", f"ALTER SYSTEM SET {setting}")
        for action in ("stop", "start"):
            call(self.libcensus, "db", action, env=env)
        names = (f"bench_{number}" for number in itertools.count())

        def new_database() -> Environment:
            name = next(names)
            call("psql", address, "-c", f"CREATE DATABASE {name} TEMPLATE census")
            return env | {"LIBCENSUS_DB": f"{address} dbname={name}"}

        try:
            yield new_database
        finally:
            call(self.libcensus, "db", "stop", env=env)
            shutil.rmtree(own["XDG_STATE_HOME"])

    def expect(self, holds: bool, problem: str) -> None:
        if not holds:
            self.problems.append(problem)

    def count_records(self, env: Environment, case: Case) -> int:
        """Empty the spool, and count the case's records in it."""
        untracked = {name: value for name, value in env.items() if name != "LD_AUDIT"}
        lines = call(self.libcensus, "dump", "--json", env=untracked).splitlines()
        for path in Path(env["LIBCENSUS_SPOOL"]).iterdir():
            path.unlink()
        wanted = case.path or os.path.realpath(case.command[0])
        records = (record for record in map(json.loads, lines) if record["record"] == case.kind)
        return sum((r.get("executable") or r["output"])["path"] == wanted for r in records)

    def compare(self, cases: list[Case], ours: dict[str, Environment]) -> None:
        """Print a table of ratios to the untracked run."""
        others = {}
        if self.beside:
            others[self.beside.stem] = environment_after(self.beside.read_text(), self.plain)
        print_heading("", "untracked", *ours, *others, "target")
        for case in (case for case in cases if self.only in case.name):
            case.prepare()
            os.sync()  # else the disk is written in the middle of a measurement
            rounds = max(3, round(case.rounds * self.scale))
            ratios = []
            # Each against the untracked run alone, so that no third leaves the caches cold for it.
            for name, env in ours.items():
                milliseconds, ratio = measure(case.command, self.plain, env, rounds)
                ratios.append(ratio)
                subject = f"{case.name}, {name}"
                self.expect(ratio.median <= case.target, f"{subject}: {ratio} is over the target")
                count = self.count_records(env, case)
                self.expect(count == rounds, f"{subject}: {count} records of {rounds} runs")
            for env in others.values():
                ratios.append(measure(case.command, self.plain, env, min(rounds, 20))[1])
            time = f"{milliseconds:.3g} ms" if milliseconds < 999 else f"{milliseconds / 1e3:.3g} s"
            print_row(case.name, time, *ratios, f"{case.target:.2f}x")
