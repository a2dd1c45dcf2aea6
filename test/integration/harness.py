"""A site in a folder: it runs real programs, tracked and plain, and reads what was recorded."""

import itertools
import json
import os
import shlex
import shutil
import subprocess
import time
from collections import namedtuple
from pathlib import Path

import psycopg2
import psycopg2.extras
import pytest
from programs import HEADERS

SOURCE = Path(__file__).resolve().parents[2]
PYTHON = "/usr/bin/python3"
LOADER = "/lib64/ld-linux-x86-64.so.2"
NOBODY = 65534
JOB = {"SLURM_JOB_ID": "77"}

# All but `job`, which needs an operand.
REPORTS = sorted({path.stem for path in SOURCE.glob("schema/sql/reports/*.sql")} - {"job"})

Outcome = namedtuple("Outcome", "status stdout stderr")


def run(command, env=None, cwd=None, timeout=120, **options):
    """Run a shell line, or a list of words."""
    words = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(words, env=env, cwd=cwd, timeout=timeout, capture_output=True, **options)
    streams = (stream.decode(errors="surrogateescape") for stream in (done.stdout, done.stderr))
    return Outcome(done.returncode, *streams)


def succeed(outcome):
    assert outcome.status == 0, outcome
    return outcome.stdout


def as_user(uid, groups=()):
    """Options for run."""
    return {"user": uid, "group": uid, "extra_groups": list(groups)}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def base_environment():
    """The caller's programs, without the caller's tracking, job or database."""
    kept = ("RUSTUP_HOME", "CARGO_HOME")
    folders = os.environ["PATH"].split(":")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    path = ["/usr/bin", "/bin", "/usr/sbin"] + [f for f in folders if "/lib/libcensus/" not in f]
    return environment | {
        "PATH": ":".join(dict.fromkeys(path)),
        "LANG": "C.UTF-8",
        "HOME": str(Path.home()),
    }


def install(build, prefix):
    """Install with DESTDIR, and move the result to `prefix`."""
    staging = prefix.with_name("staging")
    succeed(run(["meson", "install", "-C", build, "--no-rebuild", "--destdir", staging]))
    next(staging.glob("**/bin/libcensus")).parents[1].rename(prefix)
    return prefix


def installed_tool(name):
    """What test/install-tools has installed."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = (Path("/var/cache") if os.getuid() == 0 else cache) / "libcensus-tests" / name
    if not (folder / "complete").exists():
        pytest.skip(f"{name} is not installed; run test/install-tools")
    return folder


def sysroot(version):
    return installed_tool(version) / "x86_64-conda-linux-gnu/sysroot"


def names(files):
    """The last parts of paths, or of the records' files."""
    return [os.path.basename(f["path"] if isinstance(f, dict) else f) for f in files]


def query(address, sql, *parameters):
    connection = psycopg2.connect(address, cursor_factory=psycopg2.extras.NamedTupleCursor)
    try:
        connection.autocommit = True
        with connection.cursor() as cursor:
            cursor.execute(sql, parameters or None)
            return cursor.fetchall() if cursor.description else None
    finally:
        connection.close()


class Server:
    """The product's own private server, started when the first test needs it."""

    def __init__(self, prefix, state):
        self.program = prefix / "bin/libcensus"
        self.state = state
        self.env = base_environment() | {
            "XDG_STATE_HOME": str(state),
            "LIBCENSUS_CONFIG": os.devnull,
        }
        self.address = None
        self.numbers = itertools.count()

    def new_database(self, template="census", options="", name=None):
        if not self.address:
            succeed(run([self.program, "db", "start"], self.env))
            address = succeed(run([self.program, "db", "address"], self.env)).strip()
            self.address = address + " dbname=postgres"
            query(self.address, "ALTER SYSTEM SET fsync = off")
            query(self.address, "SELECT pg_reload_conf()")
        name = name or f"test_{next(self.numbers)}"
        query(self.address, f"CREATE DATABASE {name} TEMPLATE {template} {options}")
        return f"{self.address} dbname={name}"

    def stop(self):
        succeed(run([self.program, "db", "stop"], self.env))


class Site:
    def __init__(self, prefix, server, root):
        self.prefix = prefix
        self.server = server
        self.root = root
        self.dir = root / "work"
        self.spool = root / "spool"
        self.config = root / "libcensus.conf"
        self.auditor = prefix / "lib/libcensus/lib64/libcensus-audit.so"
        self._address = None
        root.chmod(0o755)
        self.dir.mkdir()
        self.dir.chmod(0o777)
        self.configure("")
        self.plain_env = base_environment() | {
            "LIBCENSUS_SPOOL": str(self.spool),
            "LIBCENSUS_CONFIG": str(self.config),
            "XDG_STATE_HOME": str(root / "state"),
        }
        self.env = self.environment_of(prefix)

    def environment_of(self, prefix):
        """The environment of a shell that has turned tracking on."""
        line = 'eval "$("$0/bin/libcensus" env)"; exec env -0'
        entries = succeed(run(["/bin/sh", "-c", line, prefix], self.plain_env, self.dir))
        self.empty_spool()
        return dict(entry.split("=", 1) for entry in entries.split("\0") if entry)

    def close(self):
        shutil.rmtree(self.root, ignore_errors=True)
        if self._address:
            name = self._address.rpartition("=")[2]
            query(self.server.address, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def forget_database(self):
        """For one whose server the test stops itself."""
        self._address = None

    def configure(self, text):
        self.config.write_bytes(text if isinstance(text, bytes) else text.encode())

    def write(self, name, text, mode=0o644):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)
        return path

    def plain(self, command, env=None, **options):
        return run(command, self.plain_env | (env or {}), options.pop("cwd", self.dir), **options)

    def tracked(self, command, env=None, **options):
        return run(command, self.env | (env or {}), options.pop("cwd", self.dir), **options)

    def same(self, command, env=None, status=0, **options):
        """Assert that a command cannot tell tracking by its status or output."""
        plain = self.plain(command, env, **options)
        assert plain.status == status, plain
        assert self.tracked(command, env, **options) == plain
        return plain.stdout

    def compile(self, output, source, *flags, tracked=False):
        """Build C source. Libraries in the work folder are found, now and at run time."""
        self.write(output + ".c", HEADERS + source)
        command = ["gcc", "-w", output + ".c", "-o", output, "-L.", "-Wl,--no-as-needed", *flags]
        if "-static-pie" not in flags:
            command.append("-Wl,-rpath,$ORIGIN")
        succeed((self.tracked if tracked else self.plain)(command))
        return "./" + output

    def program(self, source, *flags, **options):
        return self.compile("program", source, *flags, **options)

    def library(self, name, source="", *flags, **options):
        self.compile(f"lib{name}.so", source, "-shared", "-fPIC", *flags, **options)
        return "-l" + name

    def install(self, folder, name, source="", *flags, **options):
        """Build a library in a folder of its own. Returns the flags that link with it."""
        self.compile(f"{folder}/lib{name}.so", source, "-shared", "-fPIC", *flags, **options)
        return [f"-L{folder}", f"-l{name}", f"-Wl,-rpath,{self.dir / folder}"]

    def archive(self, name, *sources, flags=(), ar="rcs"):
        members = [
            self.compile(f"{name}{i}.o", s, "-c", "-fPIC", *flags) for i, s in enumerate(sources)
        ]
        succeed(self.plain(["gcc-ar", ar, f"lib{name}.a", *members]))
        return "-l" + name

    def libcensus(self, *arguments, env=None, **options):
        return self.plain([self.prefix / "bin/libcensus", *arguments], env, **options)

    def linkstamp(self, *arguments):
        return self.plain([self.prefix / "bin/linkstamp", *arguments])

    def stamp(self, name):
        return json.loads(succeed(self.linkstamp("show", "--json", name)))

    def records(self, *kinds):
        dump = succeed(self.libcensus("dump", "--json", env={"LIBCENSUS_CONFIG": os.devnull}))
        records = map(json.loads, dump.split("\n")[:-1])
        return [record for record in records if not kinds or record["record"] in kinds]

    def starts(self, name="program"):
        records = self.records("start", "static")
        return [record for record in records if names([record["executable"]]) == [name]]

    def start(self, name="program"):
        """The one record of a program's start."""
        (record,) = self.starts(name)
        return record

    def dlopened(self, name="program"):
        keys = {record["run_key"] for record in self.starts(name)}
        later = (record for record in self.records("dlopen") if record["run_key"] in keys)
        return [library for record in later for library in names(record["libraries"])]

    def empty_spool(self):
        for path in self.spool.iterdir():
            path.unlink()

    @property
    def address(self):
        self._address = self._address or self.server.new_database()
        return self._address

    def login(self, name, *roles):
        """The address at which a member of these roles logs in, as any Unix user."""
        grants = "".join(f'GRANT {role} TO "{name}";' for role in roles)
        self.query(f'DROP ROLE IF EXISTS "{name}"; CREATE ROLE "{name}" LOGIN; {grants}')
        folder = self.server.state / "libcensus/server"
        for path in (self.server.state, folder.parent, folder):
            path.chmod(0o711)
        (folder / ".s.PGSQL.5432").chmod(0o777)
        return f"{self.address} user={name}"

    def with_database(self, *arguments, env=None, **options):
        return self.libcensus(
            *arguments, env={"LIBCENSUS_DB": self.address} | (env or {}), **options
        )

    def collect(self):
        outcome = self.with_database("collect", "--once")
        assert (outcome.status, outcome.stderr) == (0, "")
        return outcome.stdout

    def query(self, sql, *parameters):
        return query(self.address, sql, *parameters)

    def catalog(self, *arguments, **options):
        outcome = self.with_database("catalog", *arguments, **options)
        assert (outcome.status, outcome.stderr) == (0, "")
        return outcome.stdout

    def report(self, line, columns="", **options):
        """A report's rows; or, with the names of columns, a tuple of those for each."""
        words = shlex.split(line) + ["--format=json"]
        rows = json.loads(succeed(self.with_database("report", *words, **options)))
        return [tuple(row[name] for name in columns.split()) for row in rows] if columns else rows

    def packages(self, name="program"):
        """The package and version of each library that a program used, by file name."""
        rows = self.query(
            """SELECT library, l.package, l.version FROM census.runs
               JOIN census.run_libraries l USING (run_id) WHERE executable LIKE %s""",
            "%/" + name,
        )
        return {os.path.basename(row.library): row[1:] for row in rows}

    def runs(self, name="program"):
        return self.query("SELECT * FROM census.runs WHERE executable LIKE %s", "%/" + name)

    def run_libraries(self, name="program"):
        """The linkage of each library of a program's one run, by file name."""
        (row,) = self.runs(name)
        rows = self.query("SELECT * FROM census.run_libraries WHERE run_id = %s", row.run_id)
        linkage = {os.path.basename(row.library): row.linkage for row in rows}
        assert len(linkage) == len(rows)
        return linkage
