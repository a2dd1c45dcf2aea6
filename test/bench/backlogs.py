"""Spools that are filled from the records of real processes, and collectors that load them."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from timing import BUILD, Bench, Environment, call

# With 1 to about 30 libraries each, from packages that the collector has to name.
PROGRAMS = """/bin/ls /bin/tar /bin/gzip /bin/grep /bin/bash /usr/bin/perl /usr/bin/python3
              /usr/bin/gcc /usr/bin/readelf /usr/bin/apt-get""".split()
JOB = {
    "SLURM_JOB_ID": "1",
    "SLURM_STEP_ID": "0",
    "SLURM_PROCID": "0",
    "SLURM_JOB_ACCOUNT": "chemistry",
    "SLURM_JOB_PARTITION": "batch",
    "LOADEDMODULES": "gcc/12.2:openmpi/4.1.4:fftw/3.3.10:hdf5/1.14.0",
}
RECORDS_PER_FILE = 100_000
SERVER_SETTINGS = ["shared_buffers = '1GB'", "max_wal_size = '8GB'"]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float  # of the collectors alone
    megabytes: float  # of the largest


def record_models(bench: Bench) -> bytes:
    env = bench.tracked("models") | JOB
    for program in PROGRAMS:
        call(program, "--version", env=env)
    (path,) = (bench.work / "models").iterdir()
    models = path.read_bytes()
    path.unlink()
    return models


def fill(spool: Path, models: bytes, first: int, count: int, per_job: int = 1) -> int:
    """Returns the backlog's size."""
    spool.mkdir(exist_ok=True)
    for start in range(first, first + count, RECORDS_PER_FILE):
        numbers = start, min(RECORDS_PER_FILE, first + count - start), per_job
        with open(spool / f"{os.getuid()}-{start}.records", "wb") as output:
            command = [str(word) for word in (BUILD / "test/multiply", *numbers)]
            subprocess.run(command, input=models, stdout=output, check=True)
    return sum(path.stat().st_size for path in spool.iterdir())


def collect(bench: Bench, spools: list[Path], env: Environment) -> Cost:
    """Run `collect --once` on each spool, all at the same time."""
    # A child of this large process would inherit its peak of memory.
    command = ["/usr/bin/time", "-f", "%M", str(bench.libcensus), "collect", "--once"]
    os.sync()
    before, began = os.times(), time.perf_counter()
    collectors = [
        subprocess.Popen(
            command,
            env=env | {"LIBCENSUS_SPOOL": str(spool)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        for spool in spools
    ]
    logs = [collector.communicate()[1] for collector in collectors]
    seconds, after = time.perf_counter() - began, os.times()
    for log in logs:
        if not log.strip().isdigit():
            sys.exit(f"a collector failed:\n{log}")
    cpu_seconds = sum(after[2:4]) - sum(before[2:4])
    return Cost(seconds, cpu_seconds, max(map(int, logs)) * 1024 / 1e6)


def ask(env: Environment, *statements: str) -> str:
    options = [f"--command={statement}" for statement in statements]
    return call("psql", "-XAtq", "-vON_ERROR_STOP=1", env["LIBCENSUS_DB"], *options).strip()


def processes(env: Environment) -> int:
    return int(ask(env, "SELECT coalesce(sum(processes), 0) FROM census_private.run_row"))
