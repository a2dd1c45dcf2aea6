"""An MPI program that is timed and traced on two nodes of a real Slurm."""

import json

import pytest
from slurm import PAIR, START_PAIR, WAIT_FOR_JOBS, run_cluster
from timed_runs import build, by_function, details_of, events_of

pytestmark = [pytest.mark.needs_packages, pytest.mark.needs_root]

RING = """#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
    int rank, token = 0;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    puts("ready"), fflush(stdout);
    while (access("enough", F_OK)) usleep(10000);
    MPI_Sendrecv_replace(&token, 1, MPI_INT, (rank + 1) % 4, 0, (rank + 3) % 4, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    return sleep(1); /* over TCP, this MPICH hangs in MPI_Finalize at times */
}"""

SCRIPT = """export UCX_TLS=tcp,self UCX_NET_DEVICES=lo XDG_STATE_HOME=$PWD/state
as alice libcensus run --trace trace --format json \\
    srun -p pair --nodes=2 --ntasks-per-node=2 --mpi=pmi2 ./program >out 2>end.json &
until [ "$(grep -c ready out)" = 4 ]; do kill -0 $!; sleep 0.1; done
as alice libcensus attach --job 1 --reset --off MPI_Barrier --format json >start.json
touch enough
wait $!
"""


def test_all_ranks_are_read_switched_and_traced(site):
    build(site, "mpicc.mpich", "ring.c", RING)
    script = f"PATH={site.prefix}/bin:$PATH\n{START_PAIR}{SCRIPT}{WAIT_FOR_JOBS}"
    assert run_cluster(site, script, PAIR)["1"].state == "COMPLETED"
    start, end = (
        by_function(json.loads((site.dir / name).read_text()))
        for name in ("start.json", "end.json")
    )
    assert start["MPI_Init"]["calls"] == end["MPI_Sendrecv_replace"]["calls"] == 4
    assert "MPI_Init" not in end and "MPI_Barrier" not in end
    events = events_of(site)
    for rank in range(4):
        (sent,) = details_of(events, "MPI_SEND", rank)
        assert sent.startswith(f"Receiver: {(rank + 1) % 4} ")
