"""How fast one collector loads, and what it takes of memory, of the database and when idle."""

import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from backlogs import SERVER_SETTINGS, ask, collect, fill, processes, record_models
from timing import Bench, Environment, install_packages, print_heading, print_row

RUNS = 150_000
LIKE_PROCESSES = 2_000_000
IDLE_SECONDS = 330  # which takes in one of its reports to the database
COPY_TARGET, LIKE_TARGET, BYTES_TARGET, MEGABYTES_TARGET, IDLE_TARGET = 8, 200_000, 300, 64, 0.1
GROWTH_NOISE = 1.1

# Of every table that outlasts a load, with its indexes: roll-ups, jobs and names too.
SIZE = """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
          WHERE relnamespace = 'census_private'::regnamespace AND relkind = 'r'"""


def plain_copy(env: Environment) -> float:
    """The seconds to copy the same rows into one table with the same key."""
    ask(
        env,
        r"\copy (TABLE census_private.run) TO rows",
        "CREATE TABLE plain (LIKE census_private.run, PRIMARY KEY (run_id, day))",
        "CHECKPOINT",
    )
    began = time.perf_counter()
    ask(env, r"\copy plain FROM rows")
    return time.perf_counter() - began


def load_unlike(
    bench: Bench, new_database: Callable[[], Environment], models: bytes, runs: int, rounds: int
) -> float:
    """Print a row, and return its seconds."""
    spool = bench.work / "backlog"
    samples = []
    for _ in range(rounds):
        env = new_database()
        empty = int(ask(env, SIZE, "CHECKPOINT"))
        backlog = fill(spool, models, 0, runs)
        cost = collect(bench, [spool], env)
        bench.expect(processes(env) == runs, f"{processes(env)} of {runs} runs were loaded")
        size = (int(ask(env, SIZE)) - empty) / runs
        copy = plain_copy(env)
        samples.append((cost.seconds, copy, cost.seconds / copy, size, cost.megabytes))
    seconds, copy, ratio, size, megabytes = (
        statistics.median(sample[i] for sample in samples) for i in range(5)
    )
    print_row(
        f"{runs:,} runs that cannot be merged, {backlog / 1e6:.0f} MB",
        *(f"{seconds:.1f} s", f"{runs / seconds:,.0f}", f"{copy:.2f} s", f"{ratio:.1f}x"),
        *(f"{size:.0f}", f"{megabytes:.0f} MB"),
    )
    bench.expect(ratio <= COPY_TARGET, f"{runs:,} runs: {ratio:.1f}x the time of COPY")
    bench.expect(size <= BYTES_TARGET, f"{runs:,} runs: {size:.0f} bytes each")
    bench.expect(megabytes < MEGABYTES_TARGET, f"{runs:,} runs: {megabytes:.0f} MB of memory")
    return seconds


def load_like(bench: Bench, env: Environment, models: bytes, count: int) -> None:
    spool = bench.work / "backlog"
    backlog = fill(spool, models, 0, count, per_job=count // 2)
    cost = collect(bench, [spool], env)
    rate = count / cost.seconds
    print_row(
        f"{count:,} like processes, {backlog / 1e6:.0f} MB",
        *(f"{cost.seconds:.1f} s", f"{rate:,.0f}", "", "", "", f"{cost.megabytes:.0f} MB"),
    )
    bench.expect(processes(env) == count, f"{processes(env)} of {count} processes were loaded")
    bench.expect(rate >= LIKE_TARGET, f"{rate:,.0f} like processes a second")
    bench.expect(cost.megabytes < MEGABYTES_TARGET, f"like processes: {cost.megabytes:.0f} MB")


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def idle(bench: Bench, env: Environment) -> None:
    seconds = IDLE_SECONDS * bench.scale
    env = env | {"LIBCENSUS_SPOOL": bench.tracked("idle")["LIBCENSUS_SPOOL"]}
    with subprocess.Popen([bench.libcensus, "collect"], env=env) as service:
        try:
            time.sleep(2)
            before = cpu_seconds(service.pid)
            time.sleep(seconds)
            percent = 100 * (cpu_seconds(service.pid) - before) / seconds
        finally:
            service.terminate()
    print(f"\nIdle for {seconds:.0f} s, a collector took {percent:.4f}% of a core.")
    bench.expect(percent < IDLE_TARGET, f"an idle collector takes {percent:.2f}% of a core")


def run(bench: Bench) -> None:
    install_packages("postgresql", "time")
    models = record_models(bench)
    with bench.server(*SERVER_SETTINGS) as new_database:
        print_heading("backlog", "time", "a second", "`COPY`", "ratio", "bytes a row", "memory")
        if bench.only in "runs":
            runs = round(RUNS * bench.scale)
            few = load_unlike(bench, new_database, models, runs, rounds=5)
            many = load_unlike(bench, new_database, models, 10 * runs, rounds=1)
            bench.expect(
                many <= 10 * GROWTH_NOISE * few, f"ten times the runs: {many / few:.1f}x as long"
            )
        if bench.only in "like":
            load_like(bench, new_database(), models, round(LIKE_PROCESSES * bench.scale))
        if bench.only in "idle":
            idle(bench, new_database())
