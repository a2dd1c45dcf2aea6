"""Real MPI programs on two nodes of a real Slurm: a deadlock, one slow rank, and a crash."""

import json

import pytest
from debugger import GDB, gdb_frames
from harness import succeed
from slurm import PAIR, START_PAIR, WAIT_FOR_JOBS, run_cluster

pytestmark = [pytest.mark.needs_packages, pytest.mark.needs_root]

RING = r"""#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
#define KEPT __attribute__((noinline))
#define READY printf("ready %d\n", rank); fflush(stdout);
int rank, token;
volatile long turns;
volatile int *nowhere;
KEPT int receive(void) { READY
    return MPI_Recv(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) + 1; }
KEPT int meet(void) { READY
    return MPI_Barrier(MPI_COMM_WORLD) + 1; }
KEPT void compute(void) { READY
    while (turns++ % 100000000 || access("enough", F_OK)); }
KEPT void spoil(void) { *nowhere = 1; }
int main(int count, char **words) {
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 2 && words[1][0] == 'd') receive();
    if (rank == 2 && words[1][0] == 's') compute();
    if (rank == 2 && words[1][0] == 'c') spoil();
    meet();
    return sleep(1); /* over TCP, this MPICH hangs in MPI_Finalize at times */
}"""

SCRIPT = """export UCX_TLS=tcp,self UCX_NET_DEVICES=lo
SIZE="--nodes=2 --ntasks-per-node=2 --mpi=pmi2 --kill-on-bad-exit"
eval "$(libcensus env)"
start() {
    as alice srun -p pair $SIZE ./ring $1 >$1.out 2>&1 &
    until [ "$(grep -c ready $1.out)" = 4 ]; do kill -0 $!; sleep 0.1; done
    sleep 0.2
}
stacks() { as alice libcensus stacks "$@"; }

start deadlock
stacks --job 1 --samples 3 --interval 0.2 --format json >deadlock.json
as alice srun --jobid 1 --overlap -N 1 -n 1 -w right sh -c \\
    'for pid in $(pgrep -x ring); do GDB -p $pid -ex bt; echo NEXT; done' >gdb.out 2>&1
as bob libcensus stacks --job 1 2>foreign.out || true
pkill -STOP -f '^slurmd -D -N right'
stacks --job 1 --timeout 3 >silent.out
pkill -CONT -f '^slurmd -D -N right'
scancel 1

start slow
stacks --job 2 --samples 3 --interval 0.2 >slow.out.tree
touch enough
WAIT_FOR_JOBS
LIBCENSUS_BACKTRACE=1 as alice srun -p pair $SIZE ./ring crash >crash.out 2>&1 || true
WAIT_FOR_JOBS
"""


def test_a_deadlock_a_slow_rank_and_a_crash(site):
    site.write("ring.c", RING)
    succeed(site.plain("mpicc.mpich -O2 -g ring.c -o ring"))
    script = SCRIPT.replace("WAIT_FOR_JOBS", WAIT_FOR_JOBS).replace("GDB", " ".join(GDB[:4]))
    jobs = run_cluster(site, f"PATH={site.prefix}/bin:$PATH\n" + START_PAIR + script, PAIR)
    assert [jobs[number].state for number in "123"] == ["CANCELLED", "COMPLETED", "FAILED"]

    def read(name):
        return (site.dir / name).read_text()

    merged = json.loads(read("deadlock.json"))
    assert {(p["rank"], p["host"]) for p in merged["processes"]} == {
        (0, "left"),
        (1, "left"),
        (2, "right"),
        (3, "right"),
    }
    found = {}
    for stack in (stack for stack in merged["stacks"] if stack["is_main_thread"]):
        assert stack["motion"] == "stuck" and "MPI_" in stack["frames"][0]["function"]
        found[stack["ranks"]] = [(f["function"], f["line"]) for f in stack["frames"][1:]]
    truth = [gdb_frames(part, "ring.c") for part in read("gdb.out").split("NEXT")[:2]]
    assert [name for name, _ in found["2"]] == ["receive", "main"]
    assert sorted(truth) == [found["0-1,3"], found["2"]] and len(found) == 2

    assert "job 1 is another user's" in read("foreign.out")
    assert "No answer from right: " in read("silent.out") and "\n0-1 " in read("silent.out")
    tree = read("slow.out.tree")
    assert "Waiting in MPI: 0-1,3\nMoving: 2\n" in tree
    assert tree.index("compute at ring.c") < tree.index("meet at ring.c")

    assert "[rank 2]   #0  spoil at ring.c:15 (ring)" in read("crash.out")
    site.collect()
    assert site.report("crashes", "kind crashes function")[0][1:] == (1, "spoil")
    assert site.report("jobs --job 3", "outcome") == [("crashed: SIGSEGV",)]
