"""What 200 collectors that load at the same moment cost one server."""

import os
from pathlib import Path

from backlogs import SERVER_SETTINGS, collect, fill, processes, record_models
from pool import pooled
from timing import Bench, Environment, install_packages, print_heading, print_row

COLLECTORS = 200


def busy_seconds() -> float:
    """Of the whole machine."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def load_rounds(bench: Bench, name: str, env: Environment, models: bytes) -> None:
    spools = [bench.work / f"node{number}" for number in range(COLLECTORS)]
    loaded = 0
    for number, rows in enumerate([10, 10, 1000]):  # the first brings the names and the month
        for spool in spools:
            fill(spool, models, loaded, rows)
            loaded += rows
        before = busy_seconds()
        cost = collect(bench, spools, env)
        server = (busy_seconds() - before - cost.cpu_seconds) / COLLECTORS
        if number:
            own = f"{1000 * cost.cpu_seconds / COLLECTORS:.0f} ms"
            print_row(name, f"{rows:,}", f"{cost.seconds:.1f} s", f"{1000 * server:.0f} ms", own)
    bench.expect(processes(env) == loaded, f"{name}: {processes(env)} of {loaded} were loaded")


def run(bench: Bench) -> None:
    install_packages("postgresql", "pgbouncer", "time")
    models = record_models(bench)
    with bench.server(*SERVER_SETTINGS, f"max_connections = {COLLECTORS + 20}") as new_database:
        print_heading("connection", "rows each", "time for all", "server's CPU", "collector's CPU")
        load_rounds(bench, "direct", new_database(), models)
        with pooled(bench.work, new_database()) as env:
            load_rounds(bench, "PgBouncer", env, models)
