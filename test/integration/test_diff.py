"""`report jobs`, the account of one job, and `libcensus diff`."""

import json
import os

import pytest
import spool_format as spool
from harness import succeed

MAIN = "int main(int count, char **words) { return count > 1; }"


def run_job(site, job, command, **variables):
    site.tracked(["sh", "-c", f"{command}; true"], {"SLURM_JOB_ID": str(job)} | variables)


def diff(site, *arguments, **options):
    rows = json.loads(succeed(site.with_database("diff", *arguments, "--format=json", **options)))
    return [(row["kind"], row["name"], row["before"], row["after"]) for row in rows]


@pytest.fixture
def week(site):
    """Job 1 works, job 2 is of another program, and all has changed by job 3."""
    site.configure("level = exit\narguments = whole\nenvironment = OMP_*\n")
    site.catalog("patterns", site.write("patterns", f"{site.dir}/sw/{{package}}/{{version}}\n"))
    for job, version, level, argument in [(1, "1.12", "-O2", ""), (3, "1.14", "-O3", "fail")]:
        libraries = site.install(f"sw/hdf5/{version}", "hdf5", f'char v[] = "{version}";')
        libraries += site.install("sw/fft/3", "fft", f"int build = {job};")
        libraries += site.install("sw/steady/1", "steady")
        site.program(MAIN, "-g", level, *libraries, tracked=True)
        modules = f"steady/1:hdf5/{version}"
        run_job(site, job, f"./program {argument}", LOADEDMODULES=modules, OMP_NUM_THREADS=str(job))
        site.collect()
        if job == 1:
            run_job(site, 2, site.compile("other", MAIN))
    return site


def test_only_what_differs_comes_with_the_likeliest_cause_first(week):
    rows = diff(week, "1", "3")
    assert [row[:2] for row in rows[:3]] == [
        ("executable", "program"),
        ("package", "hdf5"),
        ("library", "libfft"),
    ]
    assert rows[1][2:] == ("1.12", "1.14")
    assert all(side.startswith(f"{week.dir}/sw/fft/3/libfft.so (build ") for side in rows[2][2:])
    assert rows[3:] == [
        ("flags", "GCC", "-O2", "-O3"),
        ("module", "hdf5", "hdf5/1.12", "hdf5/1.14"),
        ("variable", "OMP_NUM_THREADS", "1", "3"),
        ("command", "command", "./program", "./program fail"),
        ("exit", "status", "0", "1"),
    ]


def test_one_job_is_compared_with_the_last_of_the_same_program(week):
    assert diff(week, "3") == diff(week, "1", "3")
    assert "comparing with job 1" in week.with_database("diff", "3").stderr
    for job, words in [("1", "no earlier job"), ("2", "no earlier job"), ("9", "no run of job 9")]:
        outcome = week.with_database("diff", job)
        assert outcome.status == 1 and words in outcome.stderr


def test_like_jobs_differ_in_nothing_though_one_ran_ls(site):
    site.program(MAIN)
    run_job(site, 1, "./program")
    run_job(site, 2, "ls; ./program")
    site.collect()
    assert diff(site, "1", "2") == []
    assert site.report("jobs", "job_id executable") == [
        (job, f"{site.dir}/program") for job in ("2", "1")
    ]


def test_ranks_nodes_and_time(site):
    for job, ranks, seconds in [(1, 2, 100), (2, 4, 300), (3, 4, 305)]:
        for rank in range(ranks):
            key = 10 * job + rank
            variables = spool.variables(SLURM_JOB_ID=job, PMI_RANK=rank)
            start = spool.start("/apps/solver", variables, key=key, host=f"n{rank // 2}")
            spool.append(site, start, spool.watched(os.getuid(), seconds, key=key))
    site.collect()
    assert diff(site, "1", "2") == [
        ("ranks", "ranks", "2", "4"),
        ("nodes", "nodes", "1", "2"),
        ("nodes", "names", "n0", "n0, n1"),
        ("time", "seconds", "100", "300"),
    ]
    assert diff(site, "2", "3") == []


def test_the_account_of_a_job(week):
    account = succeed(week.with_database("report", "job", "3", "--format=text"))
    lines = [
        " ".join(line.split()) for line in account.split(f"\n{week.dir}/program\n")[1].split("\n")
    ]
    assert account.startswith("Job 3 of ")
    assert {
        "command ./program fail",
        "exit status 1; processes that failed: 1",
        "modules steady/1, hdf5/1.14",
        "variables OMP_NUM_THREADS=3",
    } <= set(lines)
    assert any(line.startswith("packages fft/3, hdf5/1.14, ") for line in lines)
    assert week.report("jobs", "job_id exit_status") == [("3", 1), ("2", 0), ("1", 0)]


@pytest.mark.needs_root
def test_a_user_sees_only_their_own_jobs(site):
    for uid, job, library in [(7001, 1, "a"), (7002, 2, "b"), (7001, 3, "c"), (7002, 3, "d")]:
        fields = spool.variables(SLURM_JOB_ID=job), spool.objects(f"/apps/lib{library}.so")
        start = spool.start("/apps/solver", *fields, key=job, time=spool.NOON + job * spool.SECOND)
        spool.append(site, start, uid=uid)
    site.collect()
    user = {"LIBCENSUS_DB": site.login("7001", "census_user")}
    assert site.report("jobs", "job_id", env=user) == [("3",), ("1",)]
    assert [row[1] for row in diff(site, "3", env=user)] == ["liba", "libc"]
    assert "no run of job 2" in site.with_database("diff", "2", "3", env=user).stderr
    assert "give --cluster or --user" in site.with_database("diff", "3").stderr
    assert [row[1] for row in diff(site, "3", "--user=7002")] == ["libb", "libd"]


def test_a_long_list_of_jobs_says_where_it_ends(site):
    def start(job, day):
        time = spool.NOON + day * 86400 * spool.SECOND
        return spool.start("/apps/solver", spool.variables(SLURM_JOB_ID=job), key=job, time=time)

    spool.append(site, start(1, 0), start(2, 0), *(start(job, 1) for job in range(2, 5003)))
    site.collect()
    assert "ended before 2023-11-16 are left out" in site.with_database("report", "jobs").stderr
    rows = site.report("jobs", "job_id processes")
    assert (len(rows), rows[-1]) == (5001, ("2", 2))
    assert len(site.report("jobs --since 2023-11-01")) == 5002


def test_a_crash_and_what_cannot_be_told(site):
    site.configure("level = exit\n")
    site.program("int main(int count, char **w) { if (count > 1) abort(); }", "-Wl,--build-id=none")
    for job, command in [(1, "./program"), (2, "./program crash")]:
        site.tracked(["bash", "-c", f"{command}; exit $?"], {"SLURM_JOB_ID": str(job)})
    site.collect()
    assert diff(site, "2")[-1] == ("exit", "status", "0", "none, as after a signal")
    assert site.report("jobs", "exit_status") == [(134,), (0,)]
    assert f"such as {site.dir}/program (1 in all)" in site.with_database("diff", "2").stderr
