"""PgBouncer in front of a private server."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from timing import Environment, call

SETTINGS = """[databases]
census = {target}
[pgbouncer]
unix_socket_dir = {folder}
auth_type = any
pool_mode = transaction
default_pool_size = 4
max_client_conn = 1000
listen_backlog = 1000
"""


@contextmanager
def pooled(work: Path, env: Environment) -> Iterator[Environment]:
    """The server's state lies below `work`."""
    state = Path(env["XDG_STATE_HOME"])
    folder = state / "pool"
    folder.mkdir()
    as_other = []
    if os.getuid() == 0:  # PgBouncer refuses to run as root
        as_other = ["--user", "postgres"]
        call("chown", "postgres", folder)
        call("chmod", "o+x", work, state, state / "libcensus")
    (folder / "ini").write_text(SETTINGS.format(target=env["LIBCENSUS_DB"], folder=folder))
    with subprocess.Popen(["/usr/sbin/pgbouncer", "-q", *as_other, str(folder / "ini")]) as bouncer:
        try:
            while not (folder / ".s.PGSQL.6432").exists() and bouncer.poll() is None:
                time.sleep(0.05)
            yield env | {"LIBCENSUS_DB": f"host={folder} port=6432 dbname=census"}
        finally:
            bouncer.terminate()
