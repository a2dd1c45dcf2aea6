"""`libcensus stacks` on this node's processes, on files, and through a site's launcher."""

import json
import os
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import JOB, NOBODY, as_user, succeed, wait_until

pytestmark = pytest.mark.of_the_command

RANK = r"""#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#define KEPT __attribute__((noinline))
#define READY write(1, "\n", 1);
volatile long turns;
KEPT void exchange(void) { READY for (;;) pause(); }
KEPT void stall(void) { READY for (;;); }
KEPT void compute(void) { READY for (;;) turns++; }
KEPT void poll_file(void) { READY for (;;) usleep(1000); }
KEPT void *helper(void *unused) { for (;;) pause(); }
KEPT void await(void) { READY struct epoll_event event; int poller = epoll_create1(0);
    epoll_ctl(poller, EPOLL_CTL_ADD, 0, &(struct epoll_event){EPOLLIN});
    exit(epoll_wait(poller, &event, 1, -1) == 1 ? 0 : errno); }
void count(int number) { turns++; }
KEPT void signal_self(void) { READY signal(SIGUSR1, count); long sent = 0; char end;
    fcntl(0, F_SETFL, O_NONBLOCK);
    for (; read(0, &end, 1) < 0; sent++) raise(SIGUSR1);
    exit(sent != turns); }
KEPT void send_all(void) { READY write(1, calloc(1, 1 << 22), 1 << 22); exit(0); }
int main(int count, char **words) {
    pthread_t thread;
    pthread_create(&thread, 0, helper, 0);
    memset(malloc(20 << 20), 1, 20 << 20);
    switch (words[1][0]) {
    case 'e': exchange(); case 's': stall(); case 'c': compute(); case 'p': poll_file();
    case 'a': await(); case 'r': signal_self(); case 'w': send_all();
    case 'm': READY pthread_exit(0);
    }
}"""


@pytest.fixture
def start(site):
    """Starts a rank of a job, which does what the letter says."""
    with ExitStack() as stack:

        def start_rank(letter, rank=None, job=JOB, flags="-O2", **options):
            name = "solver" if flags == "-O2" else "plain"
            if not (site.dir / name).exists():
                site.compile(name, RANK, flags, "-g", "-pthread", "-fno-builtin")
            env = site.plain_env | job | ({} if rank is None else {"PMI_RANK": str(rank)})
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = subprocess.Popen([site.dir / name, letter], env=env, **pipes, **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            process.stdout.readline()
            tasks = Path(f"/proc/{process.pid}/task")
            asleep = 2 if letter in "eaw" else 1
            wait_until(lambda: [state(int(t.name)) for t in tasks.iterdir()].count("S") >= asleep)
            return process

        yield start_rank


@pytest.fixture
def job():
    """One that no other test has."""
    return {"SLURM_JOB_ID": str(os.getpid())}


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def stacks(site, *arguments, **options):
    output = succeed(site.libcensus("stacks", "--format=json", *map(str, arguments), **options))
    return json.loads(output)


def places(merged, *keys):
    """The ranks of each main thread's stack, by its innermost function in the program."""
    return {
        next(f["function"] for f in stack["frames"] if f["library"] == "solver"): tuple(
            stack[key] for key in ("ranks", *keys)
        )
        for stack in merged["stacks"]
        if stack["is_main_thread"] and stack["frames"]
    }


def test_ranks_and_threads_merge_with_the_odd_rank_first(site, start, job):
    ranks = [start("s" if rank == 5 else "e", rank, job) for rank in range(8)]
    start("e", 8, {"SLURM_JOB_ID": job["SLURM_JOB_ID"] + "0"})
    asked = ["--job", job["SLURM_JOB_ID"], "--local"]
    merged = stacks(site, *asked)
    assert places(merged, "state") == {
        "exchange": ("0-4,6-7", "sleeping"),
        "stall": ("5", "running"),
    }
    assert [(s["ranks"], s["samples"]) for s in merged["stacks"] if not s["is_main_thread"]] == [
        ("0-7", 8)
    ]
    listed = sorted(merged["processes"], key=lambda process: process["rank"])
    assert [process["pid"] for process in listed] == [rank.pid for rank in ranks]
    assert all(20 << 20 < process["memory"] < 30 << 20 for process in listed)

    text = succeed(site.libcensus("stacks", *asked))
    assert text.index("\n5 ") < text.index("stall at solver.c:") < text.index("\n0-4,6-7 ")
    folded = succeed(site.libcensus("stacks", *asked, "--format=folded")).splitlines()
    assert "solver;main;stall 1" in folded
    assert sum(int(line.rpartition(" ")[2]) for line in folded) == 16

    site.write("kept.json", json.dumps(merged))
    assert stacks(site, "kept.json") == merged


def test_samples_tell_stuck_from_slow(site, start):
    pids = [start(letter, rank).pid for rank, letter in enumerate("escp")]
    assert places(stacks(site, *pids, "--samples=4", "--interval=0.1"), "motion") in [
        {
            "exchange": ("0", "stuck"),
            "stall": ("1", "stuck"),
            "compute": ("2", "moving"),
            "poll_file": ("3", motion),
        }
        for motion in ("polling", "moving")  # the second, if it was caught awake
    ]


@pytest.mark.parametrize("flags", ["-O2", "-O0"])
def test_a_call_that_waits_is_not_broken_off(site, start, flags):
    process = start("a", flags=flags)
    assert ";main;await;" in succeed(site.libcensus("stacks", str(process.pid), "--format=folded"))
    process.stdin.close()
    assert process.wait() == 0


def test_the_job_goes_on_and_loses_no_signal_when_stacks_is_killed(site, start):
    process = start("r")
    command = [site.prefix / "bin/libcensus", "stacks", str(process.pid), "--samples=1000"]
    for turn in range(12):
        with subprocess.Popen([*command, "--interval=0.00001"], env=site.plain_env) as reader:
            time.sleep(0.1 + turn / 100)
            reader.kill()
    process.stdin.close()
    assert process.wait(timeout=60) == 0


def test_a_blocked_write_is_not_cut_short(site, start):
    process = start("w", flags="-O0")
    assert "send_all" in succeed(site.libcensus("stacks", str(process.pid)))
    assert len(process.stdout.read()) == 1 << 22


def test_a_process_whose_main_thread_has_ended_is_read(site, start, job):
    process = start("m", 0, job)
    wait_until(lambda: state(process.pid) == "Z")
    assert "helper at" in succeed(site.libcensus("stacks", "--job", job["SLURM_JOB_ID"], "--local"))


def test_a_stopped_process_stays_stopped(site, start):
    process = start("c", 0)
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: state(process.pid) == "T")
    assert places(stacks(site, process.pid), "state") == {"compute": ("0", "stopped")}
    wait_until(lambda: state(process.pid) == "T")


def test_a_program_that_was_built_again_shows_its_own_frames(site, start):
    process = start("e", 0)
    (site.dir / "solver").unlink()
    site.compile("solver", "int main(void) {}")
    assert places(stacks(site, process.pid)) == {"exchange": ("0",)}


@pytest.mark.needs_root
@pytest.mark.needs_packages
def test_a_rank_that_cannot_be_attached_is_named(site, start, job):
    user = as_user(NOBODY)
    ranks = [start("c", rank, job, **user) for rank in range(2)]
    foreign = start("e", 2, job)
    with subprocess.Popen(["strace", "-qq", "-p", str(ranks[1].pid)]) as tracer:
        status = Path(f"/proc/{ranks[1].pid}/status")
        wait_until(lambda: f"TracerPid:\t{tracer.pid}" in status.read_text())
        outcome = site.libcensus("stacks", "--job", job["SLURM_JOB_ID"], "--local", **user)
        tracer.terminate()
    assert f"No stack of rank 1 (solver): process {tracer.pid}, such as a" in succeed(outcome)
    assert "Processes: 2\n" in outcome.stdout and "compute" in outcome.stdout
    outcome = site.libcensus("stacks", str(foreign.pid), **user)
    assert outcome.status == 1 and "it is another user's" in outcome.stderr


LAUNCHER = """#!/bin/sh
shift
SLURMD_NODENAME=a "$@" | sed 's/^/a: /'
echo "libcensus-stacks b 1 ||"
echo "b: connection lost" >&2
"""


def test_a_sites_launcher_reaches_the_nodes_and_a_silent_one_is_named(site, start, job):
    start("e", 0, job)
    site.configure(f"stacks_launcher = {site.write('launch', LAUNCHER, 0o755)}\n")
    merged = stacks(site, "--job", job["SLURM_JOB_ID"])
    assert places(merged) == {"exchange": ("0",)} and merged["processes"][0]["host"] == "a"
    assert merged["silent_nodes"] == {"b": "b: connection lost"}

    site.write("launch", "#!/bin/sh\nexec sleep 100\n", 0o755)
    outcome = site.libcensus("stacks", "--job", "5", "--timeout=1")
    assert outcome.status == 1 and "nothing came within 1 s" in outcome.stderr


def test_the_files_of_crashes_merge(site):
    source = """int main(void) { if (atoi(getenv("PMI_RANK")) == 2)
        abort();
        *(volatile int *)0 = 1; }"""
    site.compile("solver", source, "-g")
    for rank in range(4):
        site.libcensus("run", "--backtrace", "./solver", env={"PMI_RANK": str(rank)})
    site.write("libcensus-crash.torn.txt", "")
    outcome = site.libcensus("stacks", ".", "--format=json")
    assert outcome.status == 0 and "torn.txt is neither" in outcome.stderr
    found = {(s["ranks"], s["state"]) for s in json.loads(outcome.stdout)["stacks"]}
    assert found == {("2", "got SIGABRT"), ("0-1,3", "got SIGSEGV")}

    file = next(path for path in site.dir.glob("libcensus-crash.*") if path.stat().st_size)
    (site.dir / "mailed").write_text(file.read_text().replace("\n", "\r\n"), "utf-16")
    assert stacks(site, "mailed") == stacks(site, file)


def test_text_in_a_file_stays_text(site):
    text = "libcensus crash 1\nsignal SIGSEGV\nprogram /a\x1b[2J\npid 5\nthread 5\n#0 f;\x1b (x)\n"
    site.write("file", text)
    assert "\x1b" not in succeed(site.libcensus("stacks", "file"))
    assert succeed(site.libcensus("stacks", "file", "--format=folded")) == "a\\x1b[2J;f:\\x1b 1\n"


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("", 2, "name either a job, or pids and files"),
        ("--job 1 2", 2, "name either a job"),
        ("--job $(x)", 2, "is no job's id"),
        ("--job 1 --samples 0", 2, "--samples"),
        ("--job 1 --interval soon", 2, "takes seconds"),
        ("--job 999999999 --local", 1, "no process of yours is in job 999999999 on this node"),
        ("999999999", 1, "there is no process 999999999"),
        ("missing", 1, "missing"),
        (".", 1, "has no file libcensus-crash.*"),
        ("/etc/passwd", 1, "is neither"),
    ],
)
def test_mistakes_are_named(site, arguments, status, message):
    outcome = site.libcensus("stacks", *arguments.split())
    assert (outcome.status, outcome.stdout) == (status, "") and message in outcome.stderr
