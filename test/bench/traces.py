"""How fast a trace is read, and how fast one is found among 100,000."""

import shlex
import statistics
import subprocess
import time
from pathlib import Path

from backlogs import ask
from timing import SOURCE, Bench, Environment, call, install_packages, print_heading, print_row

LOCATIONS = 16
ROUNDS_PER_GIGABYTE = 700_000
STATISTICS_TARGET, MEGABYTES_TARGET, FIND_TARGET, GROWTH_NOISE = 0.75, 256, 1, 1.5
SEARCHES = [
    "",
    "--facets",
    "--paradigm OpenMP --locations 64..512",
    "--function 'MPI_*' --top 50",
    "--function f4711",
    "--package fftw --compiler gcc",
    "--user user7 --tag scaling",
    "mesh 4711",
]


def timed(*command: str | Path, env: Environment) -> tuple[float, float]:
    """Its seconds, and the megabytes of its largest process."""
    began = time.perf_counter()
    measured = ["/usr/bin/time", "-o", "memory", "-f", "%M", *map(str, command)]
    subprocess.run(measured, env=env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began, int(Path("memory").read_text()) * 1024 / 1e6


def medians(commands: list[list[str | Path]], env: Environment) -> list[tuple[float, float]]:
    rounds = [[timed(*command, env=env) for command in commands] for _ in range(5)]
    return [
        (statistics.median(seconds for seconds, _ in own), max(memory for _, memory in own))
        for own in zip(*rounds)
    ]


def read(bench: Bench, env: Environment) -> None:
    flags = call("pkg-config", "--cflags", "--libs", "otf2").split()
    call("gcc", "-O2", SOURCE / "test/bench/write_trace.c", "-o", "write_trace", *flags)
    rounds = round(ROUNDS_PER_GIGABYTE * bench.scale)
    for name, count in [("few", rounds // 50), ("many", rounds)]:
        call("./write_trace", name, str(LOCATIONS), str(count))
    call("sync")
    size = sum(path.stat().st_size for path in Path("many").rglob("*")) / 1e6
    add: list[str | Path] = [bench.libcensus, "trace", "add"]
    few, many, full, printed = medians(
        [
            [*add, "few"],
            [*add, "many"],
            [*add, "many", "--statistics"],
            ["otf2-print", "--silent", "many/traces.otf2"],
        ],
        env,
    )
    print_heading(f"{LOCATIONS} locations", "time", "memory", "ratio")
    for name, (seconds, megabytes), base in [
        (f"`trace add`, {size / 50:.0f} MB", few, few),
        (f"`trace add`, {size:.0f} MB", many, few),
        ("`otf2-print --silent`", printed, printed),
        ("`trace add --statistics`", full, printed),
    ]:
        print_row(name, f"{seconds:.2f} s", f"{megabytes:.0f} MB", f"{seconds / base[0]:.2f}x")
    bench.expect(many[0] < GROWTH_NOISE * few[0], "the time for metadata grows with the events")
    bench.expect(full[0] <= STATISTICS_TARGET * printed[0], "--statistics is too slow")
    bench.expect(full[1] < MEGABYTES_TARGET, "--statistics takes too much memory")


def find(bench: Bench, env: Environment) -> None:
    call(bench.libcensus, "db", "sample", env=env)
    call(
        "psql",
        "-Xq",
        "-vON_ERROR_STOP=1",
        env["LIBCENSUS_DB"],
        "-f",
        SOURCE / "test/bench/traces.sql",
    )
    ask(env, "CREATE ROLE user7 IN ROLE census_user", "CHECKPOINT")
    as_user = env | {"PGOPTIONS": "--role=user7"}
    print_heading("`trace find`", "traces found", "as the owner", "as a user")
    for search in SEARCHES:
        command: list[str | Path] = [bench.libcensus, "trace", "find", *shlex.split(search)]
        found = call(*command, env=env).count("\n") - 1
        times = [medians([command], each)[0][0] for each in (env, as_user)]
        print_row(f"`{search}`" if search else "all", f"{found:,}", *(f"{t:.2f} s" for t in times))
        bench.expect(max(times) < FIND_TARGET, f"trace find {search}: {max(times):.2f} s")


def run(bench: Bench) -> None:
    install_packages("postgresql", "otf2-tools", "time")
    with bench.server() as new_database:
        if bench.only in "read":
            read(bench, new_database())
        if bench.only in "find":
            find(bench, new_database())
