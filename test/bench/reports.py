"""How long each report takes on a sample of 10 million runs, and on one of a million."""

import statistics
import sys
import time

from timing import SOURCE, Bench, Environment, call, install_packages, print_heading, print_row

REPORTS = sorted({path.stem for path in SOURCE.glob("schema/sql/reports/*.sql")} - {"job"})
RUNS = 10_000_000
SECONDS_TARGET = 2
GROWTH_TARGET = 3


def seconds(bench: Bench, words: list[str], env: Environment) -> float:
    start = time.perf_counter()
    call("sh", "-c", 'exec "$@" 2>/dev/null', "sh", bench.libcensus, "report", *words, env=env)
    return time.perf_counter() - start


def run(bench: Bench) -> None:
    install_packages("postgresql")
    large = round(RUNS * min(bench.scale, 1))
    with bench.server() as new_database:
        samples = [new_database(), new_database()]
        for env, runs in zip(samples, [large // 10, large]):
            print(f"Filling a sample with {runs:,} runs", file=sys.stderr)
            call(bench.libcensus, "db", "sample", "--runs", str(runs), env=env)
        call("psql", samples[0]["LIBCENSUS_DB"], "-c", "CHECKPOINT")
        print_heading("report", f"{large // 10:,} runs", f"{large:,} runs", "ratio")
        for name in (name for name in REPORTS + ["job 1000000"] if bench.only in name):
            rounds = [[seconds(bench, name.split(), env) for env in samples] for _ in range(7)]
            few, many = (statistics.median(times) for times in zip(*rounds))
            print_row(f"`{name.split()[0]}`", f"{few:.2f} s", f"{many:.2f} s", f"{many / few:.2f}x")
            bench.expect(many < SECONDS_TARGET, f"report {name}: {many:.2f} s")
            bench.expect(many <= GROWTH_TARGET * few, f"report {name}: {many / few:.2f}x as long")
