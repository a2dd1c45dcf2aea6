"""libcensus attach."""

import json
import subprocess
from contextlib import contextmanager

import pytest
from detail import NEXT
from harness import succeed
from timed_runs import by_function, calls_in, entered, events_of, run_line, with_header

# For each line that it reads, it makes ten rounds, and answers.
ROUNDS = """#include <libcensus.h>
int next(int), idle(void);
int main(void) {
    for (char line[9]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        for (int i = 0; i < 10; i = next(i)) {
            LIBCENSUS_BEGIN("step");
            idle();
            LIBCENSUS_POINT("passed");
            LIBCENSUS_END("step");
        }
        puts("done");
    }
}"""


@pytest.fixture(autouse=True)
def program(site):
    site.program(ROUNDS, with_header(site), site.library("next", NEXT))


@contextmanager
def running(site, options, env=None):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    line = run_line(site, options + " ./program")
    environment = site.plain_env | (env or {})
    with subprocess.Popen(line, env=environment, cwd=site.dir, text=True, **pipes) as run:
        work(run)
        yield run
        run.communicate()
    assert run.returncode == 0


def work(run):
    print(file=run.stdin, flush=True)
    assert run.stdout.readline() == "done\n"


def attach(site, *words):
    return by_function(json.loads(succeed(site.libcensus("attach", "--format=json", *words))))


def test_read_reset_and_switch(site):
    with running(site, "--time next --standby idle") as run:
        first = {"next": 10, "step": 10, "passed": 10}
        assert calls_in(attach(site)) == calls_in(attach(site, str(run.pid), "--reset")) == first
        switch = ["--off=passed", "--count=next,step", "--time=idle"]
        assert site.libcensus("attach", *switch) == (0, "", "")
        work(run)
        assert {name: (row["calls"], row["note"]) for name, row in attach(site).items()} == {
            "idle": (10, None),
            "next": (10, "only counted"),
            "step": (10, "only counted"),
        }
        assert "--standby" in site.libcensus("attach", "--time=puts").stderr
        assert "has no trace" in site.libcensus("attach", "--trace=idle").stderr
    assert "you have no such run" in site.libcensus("attach").stderr


@pytest.mark.needs_packages
def test_tracing_is_switched_on_and_off(site):
    with running(site, "--trace trace --standby idle,step,passed") as run:
        for option in ("--trace", "--time"):
            succeed(site.libcensus("attach", option, "idle,passed"))
            work(run)
        assert calls_in(attach(site)) == {"idle": 20, "passed": 20}
    assert entered(events_of(site)) == ["idle", "passed"] * 10


def test_one_of_several_runs_is_named_by_its_job(site):
    with running(site, "--time next", {"SLURM_JOB_ID": "7"}), running(site, "--time idle"):
        status, _, stderr = site.libcensus("attach")
        assert status == 1 and stderr.count("./program") == 2
        assert "next" in attach(site, "--job", "7")
        assert "no run of yours" in site.libcensus("attach", "1").stderr


def test_a_recursion_that_is_open_across_a_reset_keeps_its_inner_times(site):
    source = ROUNDS.replace("int main(void) {", 'int main(void) { LIBCENSUS_BEGIN("step");')
    site.program(source, with_header(site), "-lnext")
    with running(site, "--regions") as run:
        assert attach(site, "--reset")["step"]["note"] == "1 still open, or only counted"
        work(run)
        step = attach(site)["step"]
        assert step["calls"] == 10 and step["seconds"] == step["own"] > 0
