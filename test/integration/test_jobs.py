"""Jobs as schedulers name them, and whom their core-hours go to."""

import time

import pytest
import spool_format as spool
from harness import JOB, succeed
from services import service

pytestmark = pytest.mark.of_the_command

BURNS = """#include <omp.h>
int main(void) {
    double end = omp_get_wtime() + 3;
    #pragma omp parallel num_threads(2)
    while (omp_get_wtime() < end) continue;
}"""
SLEEPS = "int main(void) { sleep(3); }"


def core_seconds(site, name):
    return sum(3600 * (run.core_hours or 0) for run in site.runs(name))


def timed(site, line, variables):
    with service(site):
        began = time.monotonic()
        succeed(site.tracked(line, variables))
        return time.monotonic() - began


def test_cores_are_shared_by_the_cpu_that_each_process_used(site):
    site.compile("omp", BURNS, "-fopenmp")
    took = timed(
        site, "./omp | tee log", JOB | {"SLURM_CPUS_PER_TASK": "2", "SLURM_CPUS_ON_NODE": "2"}
    )
    assert 4.5 < core_seconds(site, "omp") <= 2 * took + 0.5
    assert core_seconds(site, "tee") < 0.5


@pytest.mark.parametrize(
    "variables",
    [
        "PBS_JOBID=1.pbs OMP_NUM_THREADS=32 NCPUS=32",
        "PBS_JOBID=1.pbs OMP_NUM_THREADS=32",
        "PBS_JOBID=1.torque OMP_NUM_THREADS=32 PBS_NUM_PPN=32",
        "LSB_JOBID=1 OMP_NUM_THREADS=32 LSB_DJOB_NUMPROC=32",
        "JOB_ID=1 SGE_TASK_ID=undefined OMP_NUM_THREADS=32 NSLOTS=32",
        "SLURM_JOB_ID=1 OMP_NUM_THREADS=32 SLURM_JOB_CPUS_PER_NODE=32",
    ],
)
def test_no_job_counts_more_than_it_was_given(site, variables):
    site.program(SLEEPS)
    line = "for i in $(seq 32); do ./program & done; wait"
    took = timed(site, line, dict(entry.split("=") for entry in variables.split()))
    assert 32 * 2.5 < core_seconds(site, "%") <= 32 * (took + 0.3)


def test_a_program_whose_name_starts_like_a_launchers_counts(site):
    site.compile("srunner", SLEEPS)
    timed(site, "./srunner", JOB)
    assert core_seconds(site, "srunner") > 2.5


def test_sorting_by_core_hours_is_exact(site):
    for key, seconds in enumerate([3, 9, 6]):
        start = spool.start(f"/p{seconds}", spool.variables(**JOB), key=key)
        spool.append(site, start, spool.watched(0, seconds, key=key))
    site.collect()
    rows = site.report("executables --by core-hours", "executable core_hours")
    assert rows == [("/p9", 0), ("/p6", 0), ("/p3", 0)]


def test_a_job_is_found_as_its_scheduler_shows_it(site):
    jobs = {
        "task": {"SLURM_JOB_ID": 205, "SLURM_ARRAY_JOB_ID": 200, "SLURM_ARRAY_TASK_ID": 4},
        "step": {"SLURM_JOB_ID": 210, "SLURM_STEP_ID": 1},
        "other-step": {"SLURM_JOB_ID": 210, "SLURM_STEP_ID": 2},
        "pbs": {"PBS_JOBID": "101.pbs01"},
        "longer": {"PBS_JOBID": "1010.pbs01"},
        "first": {"PBS_JOBID": "102[1].pbs01", "PBS_ARRAY_INDEX": 1},
        "second": {"PBS_JOBID": "102[2].pbs01", "PBS_ARRAY_INDEX": 2},
        "lsf": {"LSB_JOBID": 300, "LSB_JOBINDEX": 2},
        "flux": {"FLUX_JOB_ID": "ƒ2ab"},
    }
    for key, (name, variables) in enumerate(jobs.items()):
        spool.append(site, spool.start("/" + name, spool.variables(**variables), key=key))
    site.collect()
    for typed, name in {
        "200_4": "task",
        "205": "task",
        "210.1": "step",
        "101": "pbs",
        "101.pbs01": "pbs",
        "102[2]": "second",
        "300[2]": "lsf",
        "f2ab": "flux",
    }.items():
        assert site.report("job " + typed, "executable") == [("/" + name,)], typed
    assert "several jobs" in site.with_database("report", "job", "102").stderr
    assert "no run of job 200_5" in site.with_database("report", "job", "200_5").stderr


def test_below_a_flux_broker_the_job_is_still_slurms(site):
    """Its broker takes Slurm's variables out of the environment of all that it starts."""
    strips = """int main(int count, char **words) {
        unsetenv("SLURM_JOB_ID"), unsetenv("SLURM_JOB_ACCOUNT"), setenv("FLUX_JOB_ID", "f2", 1);
        execv(words[1], words + 1);
    }"""
    broker = site.compile("flux-broker", strips)
    site.same([broker, "/bin/true"], JOB | {"SLURM_JOB_ACCOUNT": "chem"})
    record = site.start("true")
    assert [record[key] for key in ("job_id", "step", "account")] == ["77", "f2", "chem"]
