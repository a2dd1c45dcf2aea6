"""Nodes on which a test may change /etc, and the database server of their cluster."""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import SOURCE, query, run, succeed, wait_until

MANUAL = SOURCE / "docs/deploy.md"
PATH = "/usr/local/bin:/usr/bin:/usr/sbin"
USER = "setpriv --reuid 54321 --regid 54321 --clear-groups"


@contextmanager
def cluster_server(site):
    """Yields its directory. It asks for passwords; `admin` may create roles and databases."""
    env = {"XDG_STATE_HOME": str(site.root / "state")}
    succeed(site.libcensus("db", "start", env=env))
    try:
        address = succeed(site.libcensus("db", "address", env=env)).strip() + " dbname=postgres"
        query(address, "DROP DATABASE census")
        query(address, "DROP ROLE census_collector, census_analyst, census_user")
        query(address, "CREATE ROLE admin LOGIN CREATEDB CREATEROLE PASSWORD 'admin'")
        query(address, "CREATE ROLE alice LOGIN PASSWORD 'alice'")
        folder = site.root / "state/libcensus/server"
        rules = "local all root trust\nlocal all all scram-sha-256\n"
        (folder / "data/pg_hba.conf").write_text(rules)
        query(address, "SELECT pg_reload_conf()")
        for path in (site.root / "state", folder.parent, folder):
            path.chmod(0o711)
        (folder / ".s.PGSQL.5432").chmod(0o777)
        site.write("admin.pgpass", "*:*:*:admin:admin\n", 0o600)
        yield folder
    finally:
        succeed(site.libcensus("db", "stop", env=env))


class Node:
    """The namespaces of a process. The site's directories have the same paths inside."""

    def __init__(self, site, server, pid, namespaces):
        self.server = server
        self.enter = ["nsenter", f"--target={pid}", *namespaces, "sh", "-ec"]
        self.directory = site.dir
        self.env = {"PATH": PATH, "PGPASSFILE": f"{site.dir}/admin.pgpass"}
        self.alice = {"LIBCENSUS_DB": f"host={server} dbname=census user=alice password=alice"}

    def words(self, line):
        return [*self.enter, f"cd {self.directory}; {line}"]

    def run(self, line, env=None):
        return run(self.words(line), self.env | (env or {}))

    def start(self, line, **options):
        return subprocess.Popen(self.words(line), env=self.env, text=True, **options)

    def log_in(self, line):
        """As a user, in a login shell."""
        return self.run(f"{USER} sh -lc '{line}'")

    def follow(self, heading):
        """Runs the first block of commands under a heading of the manual."""
        section = MANUAL.read_text().split(f"# {heading}\n")[1]
        block = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
        return succeed(self.run(block.replace("db.example.org", str(self.server))))

    def report(self, name):
        return succeed(self.run(f"libcensus report {name}", self.alice))


@contextmanager
def overlaid_node(site, server):
    """This machine, with our installation in /usr/local, and copies of what that changes."""
    steps = []
    for name in ("etc", "var/spool"):
        upper, work = (site.root / part / name for part in ("upper", "overlay"))
        steps.append(f"mkdir -p {upper} {work}")
        options = f"lowerdir=/{name},upperdir={upper},workdir={work}"
        steps.append(f"mount -t overlay -o {options} none /{name}")
    steps += ["mount -t tmpfs none /run", f"mount --bind {site.prefix} /usr/local", "echo", "cat"]
    holder = subprocess.Popen(
        ["unshare", "--mount", "sh", "-c", " && ".join(steps)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    with holder:
        assert holder.stdout.readline() == b"\n"
        yield Node(site, server, holder.pid, ["--mount"])


@contextmanager
def booted_node(site, server, tree):
    """A tree with its own systemd, and no network."""
    command = ["systemd-nspawn", "--quiet", "--boot", "--register=no", "--keep-unit"]
    command += ["--private-network", "--link-journal=no", "--directory", tree]
    command += [f"--bind={site.dir}", f"--bind={server}"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as outer:
        children = Path(f"/proc/{outer.pid}/task/{outer.pid}/children")

        def booted():
            assert outer.poll() is None, "systemd does not start here"
            pids = children.read_text().split()
            return pids and Path(f"/proc/{pids[-1]}/root/run/systemd/private").exists()

        try:
            wait_until(booted)
            node = Node(site, server, children.read_text().split()[-1], ["--all"])
            node.run("systemctl is-system-running --wait")
            yield node
        finally:
            outer.terminate()
