"""Speaks to `libcensus run --time` and the like, and reads its traces with otf2-print."""

import json
import re
import shlex
from collections import namedtuple

from harness import installed_tool, succeed

Event = namedtuple("Event", "kind location time details")
Mpi = namedtuple("Mpi", "c fortran launcher")


def run_line(site, line):
    return [site.prefix / "bin/libcensus", "run", *shlex.split(line)]


def rows_of(site, line, stdout=None, status=0, tracked=False):
    outcome = (site.tracked if tracked else site.plain)(run_line(site, "--format=json " + line))
    assert outcome.status == status and stdout in (None, outcome.stdout), outcome
    return json.loads(outcome.stderr)


def by_function(rows):
    return {row["function"]: row for row in rows}


def figures(site, line, **options):
    return by_function(rows_of(site, line, **options))


def calls_in(rows):
    return {name: row["calls"] for name, row in rows.items()}


def with_header(site):
    return f"-I{site.prefix}/include"


def events_of(site, directory="trace"):
    """All events, after a check that the library finds no fault."""
    status, stdout, stderr = site.plain(["otf2-print", "-A", "-Werror", f"{directory}/traces.otf2"])
    assert (status, stderr) == (0, "") and "INVALID" not in stdout
    lines = stdout.partition("=== Events")[2].splitlines()
    matches = filter(None, (re.match(r"([A-Z_]+) +(\d+) +(\d+) *(.*)", line) for line in lines))
    return [Event(m[1], int(m[2]), int(m[3]), re.sub(r" <\d+>", "", m[4])) for m in matches]


def details_of(events, kind, location=0):
    return [event.details for event in events if (event.kind, event.location) == (kind, location)]


def entered(events, location=0):
    return [text.split('"')[1] for text in details_of(events, "ENTER", location)]


def mpi_named(name):
    if name == "mpich":
        return Mpi("mpicc.mpich", "mpif90.mpich", "mpiexec.mpich -n 2")
    folder = installed_tool("open-mpi")
    wrapper = f"env OMPI_CC=gcc OMPI_FC=gfortran {folder}/bin"
    options = "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,sm -n 2"
    return Mpi(f"{wrapper}/mpicc", f"{wrapper}/mpif90", f"{folder}/bin/mpirun {options}")


def build(site, compiler, name, source):
    site.write(name, source)
    succeed(site.plain(f"{compiler} -g {name} -o program"))
