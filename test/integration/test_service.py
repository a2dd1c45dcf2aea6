"""The collector as a service: signals, failures, and the times of live processes."""

import os
import signal
import subprocess
import time

import pytest
import spool_format as spool
from harness import JOB, NOBODY, as_user, succeed, wait_until
from services import collector, processes, service

pytestmark = pytest.mark.of_the_command

SLEEPS = "int main(int count, char **words) { usleep(atof(words[1]) * 1e6); }"
SHIFTS_CLOCK = """#include <time.h>
int clock_gettime(clockid_t clock, struct timespec *now) {
    syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME && access(getenv("JUMPED"), F_OK) == 0) now->tv_sec += SHIFT;
    return 0;
}"""


def start(site, line, env=None):
    return subprocess.Popen(["sh", "-c", "exec " + line], cwd=site.dir, env=site.env | (env or {}))


def timed(site, line, env=None):
    """How long a command took, as its parent saw it."""
    began = time.monotonic()
    succeed(site.tracked(line, env))
    return time.monotonic() - began


def core_seconds(site):
    return site.query("SELECT sum(core_hours) * 3600 AS n FROM census.runs")[0].n


def test_it_outlasts_a_failure_and_says_so_once(site):
    site.query("ALTER SCHEMA census_load RENAME TO away")
    spool.append(site, spool.start())
    with service(site) as running:
        assert "db migrate" in running.stderr.readline()
        site.query("ALTER SCHEMA away RENAME TO census_load")
        assert running.stderr.readline().startswith("Loaded 1 record")
        assert running.stderr.readline() == "It works again.\n"
    assert processes(site) == 1


@pytest.mark.needs_packages
def test_it_backs_off_with_jitter(site):
    """The pauses that it asks the kernel for. Each is cut short, and none is waited out."""
    trace = "strace -qq -o log -e ppoll -e inject=ppoll:retval=0:when=1..12"
    line = f"{trace} {site.prefix}/bin/libcensus collect --interval 10"
    env = site.plain_env | {"LIBCENSUS_DB": f"host={site.root}", "ASAN_OPTIONS": "detect_leaks=0"}
    log = site.write("log", "")
    with subprocess.Popen(line.split(), cwd=site.dir, env=env, start_new_session=True) as tracer:
        try:
            wait_until(lambda: log.read_text().count("\n") >= 12)
        finally:
            os.killpg(tracer.pid, signal.SIGKILL)
    calls = log.read_text().splitlines()[:12]
    pauses = [int(call.split("tv_sec=")[1].split(",")[0]) for call in calls]
    for number, pause in enumerate(pauses):
        longest = min(10 * 2**number, 300)
        assert longest // 2 <= pause <= longest
    assert len(set(pauses[5:])) > 1


def test_a_hang_up_reloads_and_a_mistake_keeps_the_settings(site):
    def reload(text, expected):
        site.configure(text)
        spool.append(site, spool.start())
        running.send_signal(signal.SIGHUP)
        assert expected in running.stderr.readline()
        assert running.stderr.readline().startswith("Loaded 1 record")

    with service(site, "--interval", "3600") as running:
        wait_until(lambda: site.query("SELECT 1 FROM census.collectors"))
        reload("cluster = second", "anew")
        reload("cluster = third\nlevle = off", "last sound settings")
    assert [(run.cluster, run.processes) for run in site.runs()] == [("second", 2)]


@pytest.mark.needs_root
def test_unprivileged_it_times_others_processes_static_and_killed_ones_too(site):
    site.program(SLEEPS)
    site.compile("static", SLEEPS, "-static", tracked=True)
    site.empty_spool()
    os.chown(site.spool, NOBODY, NOBODY)
    site.spool.chmod(0o3733)
    env = {"LIBCENSUS_DB": site.login("node", "census_collector")}
    with service(site, env=env, **as_user(NOBODY)):
        began = time.monotonic()
        killed = subprocess.Popen(["./program", "600"], cwd=site.dir, env=site.env, **as_user(7001))
        static = timed(site, ["./static", "2.5"])
        killed.kill()
        killed.wait()
        lived = time.monotonic() - began
    assert [(r.uid, r.seconds, r.core_hours) for r in site.runs()] == [
        (7001, pytest.approx(lived, abs=1), None)
    ]
    assert site.runs("static")[0].seconds == pytest.approx(static, abs=1)


@pytest.mark.parametrize(
    "config, line",
    [
        ("opt_out = yes", "LIBCENSUS_OPT_OUT=1 ./static 2; true"),
        ("opt_out = yes", "LIBCENSUS_OPT_OUT=1 exec ./static 2"),
        ("[rule]\nexecutable = */static\nlevel = off", "./static 2; true"),
    ],
)
def test_nothing_is_stored_of_the_time_of_a_static_program_that_is_left_out(site, config, line):
    site.compile("static", SLEEPS, "-static", tracked=True)
    site.empty_spool()
    with service(site):
        site.configure(config)  # which the running service must take up
        for key in (1, 2):  # the second pass has surely begun after the change
            spool.append(site, spool.start("/apps/marker", key=key))
            wait_until(lambda: len(site.runs("marker")) == key)
        succeed(site.tracked(f"./static 0; {line}", JOB))
    assert site.query("TABLE census_private.early_time") == []
    times = site.query("SELECT * FROM census.runs WHERE core_hours * 3600 > 1")
    assert times == [] and all((run.seconds or 0) < 1 for run in site.runs("static"))
    assert len(site.runs("static")) == ("opt_out" in config)


def test_an_exec_ends_one_program_and_an_exit_record_is_not_doubled(site):
    site.configure("level = exit")
    site.program(SLEEPS)
    site.compile("first", 'int main(void) { sleep(2); execl("program", "program", "2", NULL); }')
    with service(site):
        took = timed(site, ["./first"], JOB)
    first, second = site.runs("first")[0].seconds, site.runs()[0].seconds
    assert min(first, second) > 1.5 and first + second == pytest.approx(took, abs=1)
    assert core_seconds(site) == pytest.approx(took, abs=1)


@pytest.mark.parametrize(
    "line, variables, cores",
    [
        ("sh -c 'sh -c \"./program 3; true\"; true'", {}, 1),
        ("./program 3 & ./program 3; wait", {}, 2),
        ("./program 3; true", {"OMP_NUM_THREADS": "4"}, 4),
        ("mpiexec.mpich -launcher fork -n 3 sh -c './program 3; true'; true", {}, 3),
        ("./program 3 | cat | cat | cat", {"SLURM_CPUS_ON_NODE": "2"}, 2),
    ],
)
@pytest.mark.needs_packages
def test_core_hours_follow_from_ranks_and_cores(site, line, variables, cores):
    site.program(SLEEPS)
    with service(site):
        took = timed(site, line, JOB | variables)
    assert 2.5 * cores < core_seconds(site) < (took + 0.5) * cores
    assert site.report("job 77", "core_hours") != []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_process_that_outlives_a_collector_is_timed_by_the_next(site, number):
    site.program(SLEEPS)
    first = collector(site, "--interval", "1")
    began = time.monotonic()
    process = start(site, "./program 600", JOB)
    try:
        wait_until(lambda: site.runs() and (site.spool / "watched").exists())
        first.send_signal(number)
        first.communicate()
        time.sleep(1.5)
        with service(site):
            time.sleep(0.5)
            process.kill()
            process.wait()
            lived = time.monotonic() - began
    finally:
        process.kill()
        first.kill()
    assert [(r.processes, r.seconds) for r in site.runs()] == [(1, pytest.approx(lived, abs=1))]


@pytest.mark.parametrize("shift", [-86400, 86400])
def test_a_clock_that_jumps_changes_no_time(site, shift):
    site.program(SLEEPS)
    site.library("clock", SHIFTS_CLOCK, f"-DSHIFT={shift}")
    env = {
        "LD_PRELOAD": str(site.dir / "libclock.so"),
        "JUMPED": str(site.dir / "jumped"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    with service(site, env=env):
        began = time.monotonic()
        process = start(site, "./program 3")
        wait_until((site.spool / "watched").exists)
        site.write("jumped", "")
        spool.append(site, spool.start("/apps/other"))
        process.wait()
        lived = time.monotonic() - began
    assert [(r.processes, r.seconds) for r in site.runs()] == [(1, pytest.approx(lived, abs=1))]
    assert len(site.runs("other")) == 1


def test_two_services_on_one_spool_count_and_time_once(site):
    site.program(SLEEPS)
    with service(site):
        rival = collector(site, "--interval", "1")
        try:
            took = timed(site, "for i in $(seq 300); do /bin/true; done; exec ./program 2")
        finally:
            rival.terminate()
            rival.communicate()
    assert site.runs("true")[0].processes == 300
    assert 1.5 < site.runs()[0].seconds < took + 1


@pytest.mark.needs_root
def test_only_a_collector_can_give_a_time_and_it_may_come_first(site):
    spool.append(site, spool.watched(7001, 1800, cores=4))
    site.collect()
    spool.append(site, spool.start("/apps/program", spool.variables(**JOB)), uid=7001)
    spool.append(site, spool.watched(7001, 9999), uid=7002)
    assert "Set aside 1" in site.collect()
    assert [(run.seconds, run.core_hours) for run in site.runs()] == [(1800, 2)]
    assert site.report("executables", "core_hours") == [(2,)]


def test_two_million_like_processes_make_a_few_rows(site):
    for node in range(2):
        record = spool.start("/apps/program", spool.variables(**JOB), key=node, host=f"n{node}")
        spool.append(site, record * 1_000_000)
    site.collect()
    assert [run.processes for run in site.runs()] == [1_000_000] * 2
