"""What the levels bindings and calls cost, and how near `config estimate` comes to that."""

import json
import statistics
from pathlib import Path

from timing import (
    PYTHON,
    Bench,
    Case,
    call,
    install_packages,
    measure,
    print_heading,
    print_row,
)

CALL_TARGET = 3  # nanoseconds
BINDINGS_TARGET = 1.05

# Prints the nanoseconds of a call, in as many threads as it has words.
LOOP = r"""#include <pthread.h>
#include <stdio.h>
#include <time.h>
int next(int);
static void *work(void *unused) { for (int i = 0; i < 20000000;) i = next(i); return unused; }
int main(int count, char **words) {
    pthread_t thread;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (count > 1) pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    if (count > 1) pthread_join(thread, NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f", ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec) / 20000000);
}"""

SOLVE = """void dgesv_();
static double a[N * N], b[N];
int main(void) {
    int n = N, one = 1, pivots[N], info = 0;
    for (int round = 0; round < ROUNDS && !info; round++) {
        for (int i = 0; i < N * N; i++) a[i] = i % 7 + 1 + (i % (N + 1) ? 0 : 8 * N);
        for (int i = 0; i < N; i++) b[i] = 1;
        dgesv_(&n, &one, a, &n, pivots, b, &n, &info);
    }
    return info;
}"""

TRANSFORM = """#include <fftw3.h>
static fftw_complex in[16], out[16];
int main(void) {
    fftw_plan plan = fftw_plan_dft_1d(16, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
    for (int i = 0; i < 3000000; i++) fftw_execute(plan);
}"""

PING_PONG = """#include <mpi.h>
int main(void) {
    int rank, ball = 0;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 300000; i++)
        if (i % 2 == rank) MPI_Send(&ball, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD);
        else MPI_Recv(&ball, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}"""

# The executable, its source, its compiler, and what starts it.
PROGRAMS = {
    "LAPACK, one solve of 800": ("large", SOLVE, "gcc -DN=800 -DROUNDS=1 -llapack", ""),
    "LAPACK, many solves of 16": ("small", SOLVE, "gcc -DN=16 -DROUNDS=20000 -llapack", ""),
    "FFTW, many transforms of 16": ("transform", TRANSFORM, "gcc -lfftw3", ""),
    "MPI ping-pong": ("pong", PING_PONG, "mpicc.mpich", "/usr/bin/mpiexec.mpich -n 2"),
}


def time_calls(bench: Bench) -> None:
    compile_c = ["gcc", "-O2", "-xc", "-"]
    call(*compile_c, "-shared", "-olibnext.so", stdin="int next(int i) { return i + 1; }")
    call(*compile_c, "-ocalls", "-L.", "-lnext", f"-Wl,-rpath,{bench.work}", stdin=LOOP)
    counted = bench.tracked("calls", "level = calls")
    print_heading("a library call", "plain", "counted", "added")
    for name, line in [("one thread", "./calls"), ("two threads in one function", "./calls two")]:
        rounds = [
            [float(call(*line.split(), env=env)) for env in (bench.plain, counted)]
            for _ in range(max(3, round(51 * bench.scale)))
        ]
        plain, tracked = (statistics.median(pair[i] for pair in rounds) for i in (0, 1))
        added = statistics.median(second - first for first, second in rounds)
        print_row(name, *(f"{time:.2f} ns" for time in (plain, tracked, added)))
        bench.expect(added <= CALL_TARGET, f"a counted call, {name}: {added:.2f} ns more")


def check_estimates(bench: Bench) -> None:
    names = ", ".join(program[0] for program in PROGRAMS.values())
    tracked = bench.tracked("estimate", f"[rule]\nexecutable = {names}\nlevel = calls\n")
    print_heading("all calls counted", "untracked", "predicted", "measured")
    with bench.server() as new_database:
        env = new_database() | {"LIBCENSUS_SPOOL": tracked["LIBCENSUS_SPOOL"]}
        for title, (name, source, compiler, launcher) in PROGRAMS.items():
            words = compiler.split()
            call(words[0], "-O2", "-xc", "-", "-o", name, *words[1:], stdin=source)
            command = [*launcher.split(), str(bench.work / name)]
            for _ in range(9):
                call(*command, env=tracked)
            call(bench.libcensus, "collect", "--once", env=env)
            estimate = ["config", "estimate", tracked["LIBCENSUS_CONFIG"], "--format=json"]
            rows = json.loads(call(bench.libcensus, *estimate, env=env))
            (predicted,) = (r["percent"] for r in rows if Path(r["executable"]).name == name)
            rounds = max(3, round(150 * bench.scale))
            milliseconds, ratio = measure(command, bench.plain, tracked, rounds)
            measured = 100 * (ratio.median - 1)
            shown = f"{measured:.1f}% ± {100 * ratio.error:.1f}"
            print_row(title, f"{milliseconds:.0f} ms", f"{predicted:.1f}%", shown)
            is_near = max(predicted, measured) < 1 or predicted / 2 <= measured <= 2 * predicted
            bench.expect(is_near, f"{title}: {predicted:.1f}% predicted, {shown} measured")


def run(bench: Bench) -> None:
    install_packages(
        *"postgresql python3-scipy liblapack-dev libfftw3-dev mpich libmpich-dev".split()
    )
    if bench.only in "calls":
        time_calls(bench)
    if bench.only in "bindings":
        imports = [PYTHON, "-c", "import numpy, scipy.linalg"]
        case = Case("importing numpy and scipy.linalg, all bindings", imports, 500, BINDINGS_TARGET)
        bench.compare([case], {"libcensus": bench.tracked("bindings", "level = bindings")})
    if bench.only in "estimates":
        check_estimates(bench)
