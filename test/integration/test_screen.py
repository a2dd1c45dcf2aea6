"""Reports on a terminal."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata

import pytest
import spool_format as spool
from harness import REPORTS, succeed

LONG = "/home/me/" + "a-long-directory/" * 9 + "解析\x1b[2J-solver"


def on_terminal(site, line, width=100, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    usual = {"LIBCENSUS_DB": site.address, "NO_COLOR": "1", "LC_ALL": "C.UTF-8", "TERM": "xterm"}
    command = [site.prefix / "bin/libcensus", *line.split()]
    streams = {"stdout": theirs, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=site.plain_env | usual | variables, **streams) as process:
        os.close(theirs)
        output = b""
        try:
            while chunk := os.read(ours, 65536):
                output += chunk
        except OSError:  # which is how a terminal ends
            pass
    os.close(ours)
    assert process.returncode == 0
    return output.decode().split("\r\n")[:-1]


def width_of(line):
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line)


def test_every_report_fits(site):
    succeed(site.with_database("db", "sample", "--runs=3000", "--until=2025-12-31"))
    job, other = (id for (id,) in site.report("jobs --top 2", "job_id"))
    lines = [f"report {name}" for name in REPORTS] + [
        "report",
        f"report job {job}",
        f"diff {other} {job}",
    ]
    for width in (40, 80, 100):
        for line in lines:
            shown = on_terminal(site, line, width)
            assert len(shown) > 1 and max(map(width_of, shown)) <= width, (line, width)
    overview = on_terminal(site, "report", 80)
    assert len(overview) < 24 and any("GROMACS" in line for line in overview)
    assert on_terminal(site, f"report job {job}")[0].startswith(f"Job {job} of ")


@pytest.fixture
def programs(site):
    spool.append(site, *[spool.start(LONG)] * 2138, *[spool.start("/apps/other", key=2)] * 1069)
    site.collect()
    return site


def test_figures_dates_paths_bars_and_the_last_line(programs):
    heading, first, second, last = on_terminal(programs, "report executables")
    assert heading.split() == ["executable", "launches", "users", "jobs", "last_run_at"]
    assert re.fullmatch(
        r"/home/me/\S+…\S+/解析\\x1b\[2J-solver +2,138  █{10} +1 +0  2023-11-15 *", first
    )
    assert (
        re.match(r"/apps/other +1,069  █{5} ", second)
        and width_of(first) == width_of(second) <= 100
    )
    assert last == "Left out: 7 columns, long text. See --wide or --columns."
    assert "rows after 1 (--top N)" in on_terminal(programs, "report executables --top 1")[-1]
    assert re.search(
        r" 1  #{10}", on_terminal(programs, "report executables --by users", LC_ALL="C")[2]
    )


def test_colour_unless_it_is_refused(programs):
    assert "\x1b[1m" in on_terminal(programs, "report executables", NO_COLOR="")[0]
    for variables in ({}, {"NO_COLOR": "", "TERM": "dumb"}):
        assert "\x1b" not in "".join(on_terminal(programs, "report executables", **variables))


def test_columns_wide_and_the_other_formats(programs):
    def piped(line):
        return succeed(programs.with_database(*line.split())).split("\n")[:-1]

    assert on_terminal(programs, "report executables --wide") == piped("report executables")
    assert on_terminal(programs, "report executables --format csv") == piped(
        "report executables --format csv"
    )
    assert on_terminal(programs, "report executables --columns jobs,core-hours")[0].split() == [
        "jobs",
        "core_hours",
    ]
    assert piped("report executables --columns Users,launches --format csv") == [
        "users,launches",
        "1,2138",
        "1,1069",
    ]
    outcome = programs.with_database("report", "executables", "--columns=nope")
    assert outcome.status == 2 and "unknown column 'nope'; use executable, script" in outcome.stderr


def test_an_empty_result_says_why(site):
    def why(line):
        return " ".join(on_terminal(site, line))

    assert "libcensus collect --once" in why("report packages") and why("report") == why(
        "report packages"
    )
    spool.append(site, spool.start())
    site.collect()
    assert "records from 2023-11-15 to 2023-11-15, on default" in why(
        "report executables --since 2024"
    )
    assert why("report executables --in-jobs").startswith("No rows under these filters")
    assert "libcensus catalog flags" in why("report flagged")
