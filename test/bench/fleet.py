"""What 10,000 nodes ask of their servers, from the cost of one day at the varied centre."""

import math
from dataclasses import dataclass

from timing import print_heading, print_row

NODES = 10_000
SECONDS_PER_DAY = 86_400
RUNS_PER_NODE_AND_DAY = [0.5, 10, 100, 1000]

# One server. Half of its cores are left for reports, and summing can use only one.
CORES_FOR_LOADS = 4
CORES_FOR_SUMS = 0.5
TERABYTES = 4


@dataclass
class Day:
    """Each node has sent its job in a pass of its own, to a server that holds the year before."""

    passes: int
    runs: int
    loading_seconds: float
    summing_seconds: float
    bytes_per_run: float


def print_fleet(day: Day) -> None:
    per_run = day.loading_seconds / day.runs
    print(f"\nThe last day: {day.runs:,} runs in {day.passes:,} passes.")
    print(f"A run took {1000 * per_run:.1f} ms to load,", end=" ")
    print(f"{1000 * day.summing_seconds / day.runs:.1f} ms to sum,", end=" ")
    print(f"and {day.bytes_per_run / 1000:.1f} kB.")

    print_heading("runs a node and day", "runs a year", "loading", "summing", "disk", "servers")
    for each in RUNS_PER_NODE_AND_DAY:
        runs_per_second = NODES * each / SECONDS_PER_DAY
        runs_per_year = NODES * each * 365
        loading = runs_per_second * per_run
        summing = runs_per_second * day.summing_seconds / day.runs
        terabytes = runs_per_year * day.bytes_per_run / 1e12
        servers = max(loading / CORES_FOR_LOADS, summing / CORES_FOR_SUMS, terabytes / TERABYTES)
        cores = f"{loading:.2g} cores", f"{summing:.2g} cores"
        print_row(each, f"{runs_per_year:,.0f}", *cores, f"{terabytes:.2g} TB", math.ceil(servers))
