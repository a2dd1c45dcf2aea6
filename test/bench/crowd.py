"""What 200 collectors that load at the same moment cost one server."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backlogs import SERVER_SETTINGS, collect, fill, processes, record_models
from timing import Bench, Environment, call, install_packages, print_heading, print_row

COLLECTORS = 200
POOL = """[databases]
census = {target}
[pgbouncer]
unix_socket_dir = {folder}
auth_type = any
pool_mode = transaction
default_pool_size = 4
max_client_conn = 1000
listen_backlog = 1000
"""


def busy_seconds() -> float:
    """Of the whole machine."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


@contextmanager
def pooled(bench: Bench, env: Environment) -> Iterator[Environment]:
    folder = bench.work / "pool"
    folder.mkdir()
    server = bench.work / "state/libcensus/server"
    as_other = []
    if os.getuid() == 0:  # PgBouncer refuses to run as root
        as_other = ["--user", "postgres"]
        call("chown", "postgres", folder)
        call("chmod", "o+x", bench.work, *server.parents[:2])
    (folder / "ini").write_text(POOL.format(target=env["LIBCENSUS_DB"], folder=folder))
    with subprocess.Popen(["/usr/sbin/pgbouncer", "-q", *as_other, str(folder / "ini")]) as bouncer:
        try:
            while not (folder / ".s.PGSQL.6432").exists() and bouncer.poll() is None:
                time.sleep(0.05)
            yield env | {"LIBCENSUS_DB": f"host={folder} port=6432 dbname=census"}
        finally:
            bouncer.terminate()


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
        with pooled(bench, new_database()) as env:
            load_rounds(bench, "PgBouncer", env, models)
