"""`libcensus run --profile` tells a user where their own command spends its time."""

import json
import os
import signal

import pytest
from harness import NOBODY, as_user, succeed
from sampling import SPIN, spinner
from slurm import PAIR, START_PAIR, WAIT_FOR_JOBS, run_cluster

pytestmark = [pytest.mark.of_the_command, pytest.mark.needs_root, pytest.mark.needs_packages]

PROGRAM = """#include <pthread.h>
void dgemm_(int), solve(int);
void *helper(void *unused) { solve(200); return 0; }
__attribute__((noinline)) void step(int rank) { dgemm_(200 + 200 * rank); __asm__(""); }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, helper, 0);
    step(atoi(getenv("PMI_RANK") ?: getenv("SLURM_PROCID") ?: "0"));
    pthread_join(thread, 0);
    puts("result");
    return 3;
}"""


def about(seconds):
    return pytest.approx(seconds, rel=0.25, abs=0.03)


@pytest.fixture
def program(site):
    libraries = [site.library("blas", spinner("dgemm_"), "-O2", "-g")]
    libraries += [site.archive("solver", spinner("solve"), flags=["-O2", "-g"])]
    return site.program(PROGRAM, "-O2", "-g", "-pthread", *libraries, tracked=True)


def profile(site, *words, **options):
    return site.libcensus("run", "--profile", "--rate=500", *words, **options)


def rows_by(key, text):
    return {os.path.basename(row[key] or ""): row for row in reversed(json.loads(text))}


def test_time_by_library_function_and_line_without_privilege(site, program):
    is_open = int(open("/proc/sys/kernel/perf_event_paranoid").read()) <= 2
    user = as_user(NOBODY) if is_open else {}
    outcome = profile(site, "--format=json", "--", program, **user)
    assert outcome[:2] == (3, "result\n")
    rows = rows_by("function", outcome.stderr)
    for function, library in [("inner_dgemm_", "libblas.so"), ("inner_solve", "libsolver.a")]:
        assert rows[function]["library"] == str(site.dir / library)
        assert rows[function]["seconds"] == about(0.2)

    lines = json.loads(profile(site, "--format=json", "--by=line", program).stderr)
    top = lines[0]
    assert "SPIN(time" in (site.dir / top["file"]).read_text().splitlines()[top["line"] - 1]
    tables = profile(site, program).stderr.split("\n\n")
    assert len(tables) == 3 and "function" not in tables[0] and "line" in tables[2]


def test_the_least_and_most_of_any_rank(site, program):
    outcome = profile(site, "--format=json", "--by=library", "mpiexec.mpich", "-n", "2", program)
    blas = rows_by("library", outcome.stderr)["libblas.so"]
    assert (blas["least"], blas["most"], blas["seconds"]) == (about(0.2), about(0.4), about(0.6))


def test_ranks_on_other_nodes_of_a_real_slurm(site, program):
    script = f"""as alice {site.prefix}/bin/libcensus run --profile --format=json --rate=500 -- \\
        srun -p pair --nodes=2 {program} 2>profile || true\n"""
    run_cluster(site, START_PAIR + script + WAIT_FOR_JOBS, PAIR)
    text = (site.dir / "profile").read_text()
    blas = rows_by("function", text[text.index("[") :])["inner_dgemm_"]
    assert (blas["least"], blas["most"]) == (about(0.2), about(0.4))
    assert not list(site.dir.glob(".libcensus-profile-*"))


def test_folded_stacks_need_no_frame_pointers(site, program):
    profile(site, "--rate=100", "--folded=folded", program)
    lines = (site.dir / "folded").read_text().splitlines()
    counts = {stack: int(count) for stack, _, count in (line.rpartition(" ") for line in lines)}
    assert counts["program;main;step;dgemm_;inner_dgemm_"] > 5
    assert counts["program;helper;solve;inner_solve"] > 5


def test_lost_samples_keep_the_sum_honest(site):
    source = "int main(void) { kill(getppid(), 19); SPIN(600, ) kill(getppid(), 18); "
    program = site.program(SPIN + source + "usleep(400000); SPIN(20, ) }")
    cpu = str(min(os.sched_getaffinity(0)))
    outcome = profile(site, "--rate=10000", "--format=json", "taskset", "-c", cpu, program)
    rows = rows_by("library", outcome.stderr)
    assert rows["[lost]"]["seconds"] > 0.2
    assert sum(row["seconds"] for row in json.loads(outcome.stderr)) == about(0.62)


def test_threads_that_end_within_a_period_keep_the_sum_honest(site):
    source = """void *work(void *unused) { SPIN(5, ) return 0; }
        int main(void) { pthread_t thread;
            for (int i = 0; i < 60; i++) { pthread_create(&thread, 0, work, 0);
                pthread_join(thread, 0); } }"""
    program = site.program("#include <pthread.h>\n" + SPIN + source, "-pthread")
    rows = json.loads(profile(site, "--rate=10", "--format=json", program).stderr)
    assert sum(row["seconds"] for row in rows) == about(0.3)


def test_the_command_ends_as_it_would_have(site):
    assert profile(site, "sh", "-c", "kill -SEGV $$").status == -signal.SIGSEGV
    assert profile(site, "./missing").status == 127
    for command in (["env"], ["ls", "/proc/self/fd"], ["grep", "^Sig[BI]", "/proc/self/status"]):
        assert succeed(profile(site, *command)) == succeed(site.plain(command))


def test_a_command_runs_where_it_cannot_be_sampled(site):
    source = """#include <seccomp.h>
        int main(int count, char **words) { scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
            seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(perf_event_open), 0);
            seccomp_load(filter); execv(words[1], words + 1); }"""
    libcensus = site.prefix / "bin/libcensus"
    outcome = site.plain([site.program(source, "-lseccomp"), libcensus, "run", "--profile", "pwd"])
    assert outcome[:2] == (0, f"{site.dir}\n") and "perf_event_paranoid" in outcome.stderr


@pytest.mark.parametrize(
    "words, message",
    [
        ("--profile --by rank true", "library"),
        ("--profile --rate 0 true", "--rate"),
        ("--profile --count f true", "one after the other"),
        ("--backtrace --folded f true", "are for --profile"),
        ("--profile --folded /dev/null/f true", "cannot write /dev/null/f"),
    ],
)
def test_mistakes_are_named(site, words, message):
    outcome = site.libcensus("run", *words.split())
    assert outcome.status in (1, 2) and message in outcome.stderr
