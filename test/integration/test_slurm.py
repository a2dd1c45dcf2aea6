"""Jobs of a real Slurm, against its own figures."""

import pytest
from harness import succeed
from slurm import WAIT_FOR_JOBS, run_cluster

pytestmark = [pytest.mark.needs_packages, pytest.mark.needs_root]

RANK = """#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) {
    int rank, size;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    sleep(atoi(words[1]));
    if (rank == 0) printf("%s %s %d\\n", getenv("SLURM_JOB_ID"), getenv("SLURM_STEP_ID"), size);
    return MPI_Finalize();
}"""

# hwloc asks for these, and Debian has no archive of libudev.
UDEV = """new unref device_unref device_get_property_value device_new_from_subsystem_sysname"""
STATIC_MPI = """-Wl,--start-group -lmpich $(pkg-config --static --libs ucx) -lhwloc -lnuma \
                -Wl,--end-group"""


def test_jobs_steps_ranks_and_core_hours(site):
    site.write("rank.c", RANK)
    site.write("udev.c", "".join(f"void *udev_{name}() {{ return 0; }}" for name in UDEV.split()))
    succeed(site.tracked("mpicc.mpich rank.c -o dynamic"))
    succeed(site.tracked(f"mpicc.mpich -static rank.c udev.c -o static {STATIC_MPI}"))
    site.write("job", "#!/bin/sh\nsrun --mpi=pmi2 ./dynamic 3\nsrun --mpi=pmi2 ./static 4\n")
    script = f"""as libcensus {site.prefix}/bin/libcensus collect --interval 1 &
        until [ -e {site.spool}/watcher.lock ]; do sleep 0.1; done
        (
            eval "$({site.prefix}/bin/libcensus env)"
            as alice sbatch --ntasks=2 --cpus-per-task=1 --account=chem --output=alice.out job
            as bob srun --mpi=pmi2 --ntasks=3 --cpus-per-task=2 --account=bio ./static 7 >bob.out
        )
        {WAIT_FOR_JOBS}
        pkill -x libcensus
        wait"""
    jobs = run_cluster(site, script)
    assert [(job.user, job.state, job.cpus) for _, job in sorted(jobs.items())] == [
        ("alice", "COMPLETED", 2),
        ("bob", "COMPLETED", 6),
    ]

    told = [
        (user, *line.split())
        for user in ("alice", "bob")
        for line in (site.dir / f"{user}.out").read_text().splitlines()
        if not line.startswith("srun:")  # as when a step must wait for the last one's cores
    ]
    runs = sorted(site.runs("dynamic") + site.runs("static"), key=lambda r: (r.job_id, r.step))
    assert [(r.username, r.job_id, r.step, str(r.processes)) for r in runs] == told
    assert [(r.account, r.queue, r.launches, bool(r.link_id)) for r in runs] == [
        (account, "batch", 1, True) for account in ("chem", "chem", "bio")
    ]
    for job in jobs.values():
        (row,) = site.query(
            "SELECT sum(core_hours) * 3600 AS seconds FROM census.runs WHERE job_id = %s", job.id
        )
        # Slurm counts whole seconds, and also the time that it takes to start each step.
        assert 6.5 < row.seconds / job.cpus == pytest.approx(job.seconds, abs=2)
    assert set(site.report("users --package mpich --in-jobs", "username")) == {("alice",), ("bob",)}


def test_the_task_prolog_sees_a_job_without_environment_and_the_epilog_loads_it(site):
    site.program("int main(void) {}")
    site.compile("static", "int main(void) {}", "-static", tracked=True)
    site.write("job", "#!/bin/sh\n./program && ./static && srun --export=NONE ./program\n")
    scripts = site.dir / "scripts"
    for script in (site.prefix / "share/libcensus/slurm").iterdir():
        text = script.read_text().replace("/usr/local", "/opt/libcensus/current")
        site.write(scripts / script.name, text, 0o755)
    settings = f"TaskProlog={scripts}/task-prolog\nEpilog={scripts}/epilog\n"
    script = f"as alice sbatch --export=NONE --ntasks=2 --output=out job\n{WAIT_FOR_JOBS}"
    (job,) = run_cluster(site, script, settings).values()
    assert (job.state, (site.dir / "out").read_text()) == ("COMPLETED", "")
    runs = site.runs() + site.runs("static")
    assert {(run.username, run.job_id) for run in runs} == {("alice", job.id)}
    assert sorted((run.step or "", run.processes) for run in runs) == [("", 1), ("", 1), ("0", 2)]
