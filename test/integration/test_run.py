"""libcensus run."""

import json
import os
import signal
import subprocess

import pytest
from detail import NEXT, counted
from harness import succeed

CALLS = """int next(int), idle(void);
int main(int count, char **words) {
    for (int i = 0; i < 3;) i = next(i);
    puts(words[1]);
    return idle() + 5;
}"""

COUNTS_SIGNALS = """static volatile int count;
static void note(int number) { count++; }
int main(void) {
    signal(SIGTERM, note);
    write(1, "\\n", 1);
    while (!count) usleep(1000);
    usleep(300000);
    return count;
}"""


@pytest.fixture
def line(site):
    site.program(CALLS, site.library("next", NEXT))
    return f"{site.prefix}/bin/libcensus run"


def test_a_table_on_stderr_with_no_database_and_no_record(site, line):
    status, stdout, stderr = site.plain(f"{line} --count 'n*,idle' -- ./program --help")
    assert (status, stdout) == (5, "--help\n")
    assert [row.split() for row in stderr.splitlines()] == [
        "calls processes least most function library".split(),
        ["3", "1", "3", "3", "next", f"{site.dir}/libnext.so"],
        ["1", "1", "1", "1", "idle", f"{site.dir}/libnext.so"],
    ]
    assert site.records() == []


def test_where_tracking_is_on_the_counts_are_recorded_beside_the_sites(site, line):
    site.configure("[rule]\nexecutable = program\nlevel = calls\nfunctions = idle")
    command = f"{line} --count next --count=puts --format json sh -c './program a; ./program b'"
    rows = json.loads(site.tracked(command).stderr)
    assert [(r["function"], r["calls"], r["processes"]) for r in rows] == [
        ("next", 6, 2),
        ("puts", 2, 2),
    ]
    assert counted(site).count({"next": 3, "idle": 1, "puts": 1}) == 2


def test_it_counts_for_a_user_whom_the_site_does_not_track(site, line):
    site.configure("tracking = off")
    assert " next " in site.tracked(f"{line} --count next ./program a").stderr
    assert site.records() == []


@pytest.mark.parametrize(
    "command, status, note",
    [
        ("./program a", 5, "no call matched"),
        ("sh -c 'kill -TERM $$'", -signal.SIGTERM, "1 of 1 processes are missing"),
        ("./missing", 127, "No such file"),
        ("./program.c", 126, "Permission denied"),
    ],
)
def test_the_status_is_the_commands_and_an_empty_table_is_explained(
    site, line, command, status, note
):
    outcome = site.plain(f"exec {line} --count absent -- {command}", {"TMPDIR": str(site.spool)})
    assert (outcome.status, outcome.stderr.count("\n")) == (status, 1) and note in outcome.stderr
    assert list(site.spool.iterdir()) == []


def test_a_signal_and_stdin_reach_the_command(site, line):
    assert succeed(site.plain(f"echo hello | {line} --count read cat")) == "hello\n"
    script = "trap 'exit 3' TERM; echo; while :; do sleep 0.05; done"
    words = [*line.split(), "--count", "write", "sh", "-c", script]
    with subprocess.Popen(words, env=site.plain_env, stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        running.terminate()
    assert running.returncode == 3


@pytest.mark.parametrize("option", ["--count=puts", "--time=puts"])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once_whether_it_is_sent_to_the_job_or_to_us(site, line, option, send):
    site.program(COUNTS_SIGNALS)
    words = [*line.split(), option, "./program"]
    options = {"stdout": subprocess.PIPE, "start_new_session": True, "cwd": site.dir}
    with subprocess.Popen(words, env=site.plain_env, **options) as running:
        running.stdout.readline()
        send(running.pid, signal.SIGTERM)
    assert running.returncode == 1


def test_the_least_counts_a_rank_that_never_called_and_a_straggler_is_awaited(site, line):
    source = 'int idle(); int main(int n) { write(1, "\\n", 1); usleep(1e5); n > 1 && idle(); }'
    site.program(source, "-lnext")
    script = "(exec ./program a & exec ./program &) | head -2"
    outcome = site.plain(f"{line} --count idle --format csv sh -c '{script}'")
    assert outcome.stderr.splitlines()[1:] == [f"1,2,0,1,idle,{site.dir}/libnext.so"]


def test_a_program_with_a_sanitizer_is_told_why_it_has_no_counts(site, line):
    site.program('int main(void) { puts(""); }', "-fsanitize=leak")
    status, _, stderr = site.plain(f"{line} --count puts ./program")
    assert status == 0 and "sanitizer" in stderr
