"""libcensus run --time, and regions."""

import json

import pytest
from detail import CALLS_IN_THREADS_AND_FORKS, NEXT
from harness import succeed
from programs import tls_library
from timed_runs import (
    build,
    calls_in,
    details_of,
    events_of,
    figures,
    mpi_named,
    rows_of,
    run_line,
    with_header,
)

# The library measures its own sleeps, which a busy machine lengthens.
NOW = """#include <time.h>
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}"""
NAP = """double nap(int milliseconds) {
    double start = now();
    usleep(1000 * milliseconds);
    return now() - start;
}"""
OUTER = """double nap(int);
double outer(void) { double start = now(); usleep(20000); nap(10); return now() - start; }"""

SLEEPER = """double nap(int), outer(void);
int main(void) {
    for (int i = 0; i < 3; i++) printf("%f ", nap(10));
    printf("%f ", nap(60));
    printf("%f ", outer());
    return 3;
}"""

REGIONS = """#include <unistd.h>
#include <libcensus.h>
int main(void) {
    LIBCENSUS_BEGIN("all");
    for (int step = 0; step < 5; step++) {
        if (step == 3) LIBCENSUS_RECORDING_OFF();
        LIBCENSUS_BEGIN("a step");
        usleep(10000);
        LIBCENSUS_END("a step");
        LIBCENSUS_RECORDING_ON();
    }
    LIBCENSUS_END("never begun");
    LIBCENSUS_END("all");
    return 0;
}
"""

FORTRAN_REGIONS = """      program regions
        implicit none
        integer :: step, state
        character(20) :: padded = 'a step'
        interface
          integer function usleep(microseconds) bind(c)
            integer, value :: microseconds
          end function
        end interface
        call libcensus_begin('all')
        do step = 1, 5
          if (step == 3) call libcensus_recording_off()
          call libcensus_begin(padded)
          state = usleep(10000)
          call libcensus_end('a step')
          call libcensus_recording_on()
        end do
        call libcensus_end('all')
      contains
#define LIBCENSUS_REGIONS
#include "libcensus.h"
      end program
"""

ROUTINES = """int next(int);
static int leaf(int i) { return next(i); }
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
void middle(void) { for (int i = 0; i < 4;) i = leaf(i); }
int main(void) { middle(); middle(); leaf(0); return fibonacci(10) != 55; }"""

THROWS = """extern "C" {
void fails() { throw 1; }
void after() {}
}
int main() {
    for (int i = 0; i < 5000; i++) try { fails(); } catch (...) {}
    after();
}"""

PLUGINS = """int main(void) {
    const char *names[] = {"liba.so", "libb.so", "liba.so", "liba.so"};
    for (int i = 0; i < 4; i++) {
        void *plugin = dlopen(names[i], RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "run"))();
        dlclose(plugin);
    }
}"""

IMBALANCE = """#include <mpi.h>
#include <unistd.h>
int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 3; round++) {
        if (rank == 0) usleep(100000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}"""

FORTRAN_MPI = """program sums
  {}
  integer :: round, one = 1, total, state; real(8) :: now
  call mpi_init(state)
  do round = 1, 3; now = mpi_wtime()
    call mpi_allreduce(one, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, state)
  end do
  call mpi_finalize(state)
  if (total /= 2) stop 1
end program
"""


def near(seconds):
    """A call is timed from outside, so it may take longer than it knows, but no less."""
    return pytest.approx(seconds + 0.02, abs=0.0201)


@pytest.fixture
def sleeper(site):
    site.program(SLEEPER, "-g", site.library("outer", NOW + OUTER), site.library("naps", NOW + NAP))


def timed_naps(site, options="", launch=None):
    line = run_line(site, f"--time nap,outer --format json {options} -- ./program")
    status, stdout, stderr = (launch or site.plain)(line)
    assert status == 3
    return [float(word) for word in stdout.split()], json.loads(stderr)


def test_total_own_least_and_most_are_those_of_the_sleeps(site, sleeper):
    (*naps, whole), rows = timed_naps(site)
    nap, outer = sorted(rows, key=lambda row: row["function"])
    assert (nap["calls"], outer["calls"], nap["library"]) == (5, 1, f"{site.dir}/libnaps.so")
    inner = outer["seconds"] - outer["own"]
    assert inner >= 0.01 and outer["own"] >= 0.02 and outer["seconds"] == near(whole)
    assert nap["seconds"] == nap["own"] == near(sum(naps) + inner)
    assert (nap["least"], nap["most"]) == (near(min(*naps, inner)), near(max(*naps, inner)))
    assert site.records() == [] and not list(site.root.glob("state/libcensus/runs/*"))


def test_each_call_site_has_its_file_and_line(site, sleeper):
    naps, rows = timed_naps(site, "--by site")
    lines = (site.dir / "program.c").read_text().splitlines()
    sites = {lines[row["line"] - 1].split(", ")[-1]: row for row in rows if row["line"]}
    assert calls_in(sites) == {"nap(10));": 3, "nap(60));": 1, "outer());": 1}
    assert sites["nap(60));"]["seconds"] == near(naps[3])
    assert sites["nap(60));"]["file"].endswith("program.c")
    assert [row["called_in"] for row in rows if not row["line"]] == ["outer"]


def test_a_site_is_the_programs_line_and_not_that_of_a_fortified_header(site):
    source = """char bytes[9];
        int main(int count, char **words) {
            read(0, bytes, count - 1);
            read(0, words[0], 0);
        }"""
    site.program(source, "-g", "-O2", "-D_FORTIFY_SOURCE=2")
    rows = rows_of(site, "--time read,__read_chk --by site ./program")
    assert [(row["file"], row["called_in"]) for row in rows] == [("program.c", "main")] * 2
    assert abs(rows[0]["line"] - rows[1]["line"]) == 1


def test_where_tracking_is_on_the_times_are_stored_beside_the_counts(site, sleeper):
    printed = []
    for _ in range(2):
        printed += timed_naps(site, "--count printf", site.tracked)[1]
        site.collect()
    stored = site.query("SELECT * FROM census.run_functions ORDER BY function")
    assert [(row.function, row.calls, row.timed_calls) for row in stored] == [
        ("nap", 10, 10),
        ("outer", 2, 2),
        ("printf", 10, None),
    ]
    outer = [row for row in printed if row["function"] == "outer"]
    assert stored[1].seconds == pytest.approx(sum(row["seconds"] for row in outer), rel=0.01)
    assert stored[1].own_seconds == pytest.approx(sum(row["own"] for row in outer), rel=0.01)
    assert ("outer", pytest.approx(stored[1].seconds, abs=1e-6)) in site.report(
        "functions", "function seconds"
    )


def test_threads_and_forked_children_add_up(site):
    site.program(CALLS_IN_THREADS_AND_FORKS, site.library("next", NEXT))
    row = figures(site, "--time next ./program")["next"]
    assert (row["calls"], row["note"]) == (800_000, None)


def test_a_program_that_the_tls_guard_restarts_is_measured_without_a_remark(site):
    libraries = site.library("next", NEXT), tls_library(site, "large", 40000, 16, "initial-exec")
    site.program("int next(int); int main(void) { return next(-1); }", *libraries)
    assert calls_in(figures(site, "--time next ./program")) == {"next": 1}


def test_only_a_run_that_asks_for_it_has_the_timer(site):
    site.configure("level = calls")
    assert "libcensus-timer" not in succeed(site.tracked("cat /proc/self/maps"))
    for options, has_it in [("--count read", False), ("--time read", True)]:
        maps = succeed(site.tracked(run_line(site, options + " cat /proc/self/maps")))
        assert ("libcensus-timer" in maps) == has_it
    assert "libcensus-timer" not in json.dumps(site.records())


@pytest.mark.needs_packages
@pytest.mark.parametrize(
    "compiler, name",
    [("gcc -std=gnu99", "a.c"), ("g++", "a.cc"), ("gfortran", "a.F90"), ("gfortran", "a.F")],
)
def test_regions_and_a_phase_without_recording(site, compiler, name):
    source = FORTRAN_REGIONS if "fortran" in compiler else REGIONS
    strict = "-Werror=line-truncation" if "fortran" in compiler else "-Wall -Wextra -Werror"
    build(site, f"{compiler} -O2 {strict} {with_header(site)}", name, source)
    site.same("./program")
    assert calls_in(figures(site, "--regions ./program")) == {"all": 1, "a step": 4}
    rows = figures(site, "--time usleep --by caller ./program")
    assert (rows["usleep"]["calls"], rows["usleep"]["caller"]) == (4, "a step")
    assert rows["a step"]["seconds"] >= rows["usleep"]["seconds"] >= 0.04
    assert rows["all"]["own"] == pytest.approx(rows["all"]["seconds"] - rows["a step"]["seconds"])


def test_instrumented_routines_give_the_call_graph_as_it_ran(site):
    site.program(ROUTINES, "-g", "-finstrument-functions", site.library("next", NEXT))
    rows = rows_of(site, "--time next --by caller ./program")
    assert {(row["caller"], row["function"]): row["calls"] for row in rows} == {
        (None, "main"): 1,
        ("main", "middle"): 2,
        ("middle", "leaf"): 8,
        ("main", "leaf"): 1,
        ("leaf", "next"): 9,
        ("main", "fibonacci"): 1,
        ("fibonacci", "fibonacci"): 176,
    }
    rows = figures(site, "--regions ./program")
    assert rows["fibonacci"]["seconds"] <= rows["main"]["seconds"]
    assert sum(row["own"] for row in rows.values()) == pytest.approx(rows["main"]["seconds"], 1e-3)


@pytest.mark.needs_packages
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_an_exception_ends_the_routines_that_it_leaves(site, compiler):
    build(site, compiler + " -finstrument-functions", "a.cc", THROWS)
    rows = figures(site, "--regions --by caller ./program")
    for name, calls in [("fails", 5000), ("after", 1)]:
        assert [rows[name][key] for key in ("caller", "calls", "note")] == ["main", calls, None]


def test_a_region_without_an_end_says_so_and_its_name_may_be_any_bytes(site):
    source = '#include <libcensus.h>\nint main(void) { LIBCENSUS_BEGIN("a\\xff"); }'
    site.program(source, with_header(site))
    assert "never ended" in figures(site, "--regions ./program")["a\\xff"]["note"]


def test_a_library_in_the_place_of_a_closed_one_has_its_own_sites(site):
    for name in "ab":
        site.library(name, "void run(void) { getppid(); }", "-g")
    site.program(PLUGINS)
    rows = rows_of(site, "--time getppid --by site ./program")
    assert {row["file"]: row["calls"] for row in rows} == {"liba.so.c": 3, "libb.so.c": 1}


@pytest.mark.needs_packages
@pytest.mark.parametrize("name", ["mpich", "open-mpi"])
def test_an_mpi_profile_names_the_rank_that_waits(site, name):
    mpi = mpi_named(name)
    build(site, mpi.c, "a.c", IMBALANCE)
    rows = figures(site, f"--time 'MPI_*' {mpi.launcher} ./program")
    assert calls_in(rows) == {
        "MPI_Init": 2,
        "MPI_Comm_rank": 2,
        "MPI_Barrier": 6,
        "MPI_Finalize": 2,
    }
    barrier = rows["MPI_Barrier"]
    assert barrier["slowest"] == 1 and barrier["rank_most"] > max(0.2, barrier["rank_least"])
    assert barrier["seconds"] == pytest.approx(barrier["rank_least"] + barrier["rank_most"])
    overview = site.plain(run_line(site, f"--time 'MPI_*' {mpi.launcher} ./program")).stderr
    assert "% of the run" in overview and "on 2 ranks" in overview and "libcensus:" not in overview


@pytest.mark.needs_packages
@pytest.mark.parametrize(
    "name, binding",
    [("mpich", "use mpi"), ("mpich", "use mpi_f08"), ("open-mpi", "include 'mpif.h'")],
)
def test_a_fortran_call_of_mpi_counts_once_and_at_its_own_line(site, name, binding):
    mpi = mpi_named(name)
    build(site, mpi.fortran, "a.f90", FORTRAN_MPI.format(binding))
    line = f"--time 'MPI_*' --by site --trace trace {mpi.launcher} ./program"
    rows = figures(site, line)
    calls = [rows[name]["calls"] for name in ("MPI_Init", "MPI_Allreduce", "MPI_Finalize")]
    assert (calls, rows["MPI_Allreduce"]["line"]) == ([2, 6, 2], 6)
    assert len(details_of(events_of(site), "MPI_COLLECTIVE_END", 1)) == 3
    rows = rows_of(site, f"--regions --count 'MPI_*' {mpi.launcher} ./program")
    assert sorted(row["calls"] for row in rows) == [2, 2, 6, 6]


@pytest.mark.needs_packages
@pytest.mark.parametrize("calls", ["-fplt", "-fno-plt"])
def test_a_programs_own_routine_is_not_mpis_for_its_name(site, calls):
    site.write("halo.f90", "subroutine mpi_halo(e)\ninteger e\ncall mpi_init(e)\nend\n")
    succeed(site.plain("mpif90.mpich -shared -fPIC halo.f90 -o libhalo.so"))
    site.write("a.f90", "integer e\ncall mpi_halo(e)\ncall mpi_finalize(e)\nend\n")
    succeed(site.plain(f"mpif90.mpich {calls} a.f90 -o program -L. -lhalo -Wl,-rpath,{site.dir}"))
    assert set(figures(site, "--time 'MPI_*' ./program")) == {"MPI_Init", "MPI_Finalize"}
    assert calls_in(figures(site, "--time mpi_halo_ ./program")) == {"mpi_halo_": 1}


@pytest.mark.parametrize(
    "line, status, message",
    [
        ("--time absent true", 0, "no call or region matched"),
        ("--time absent --by site true", 0, "no call or region matched"),
        ("--time '*' ./missing", 127, "No such file"),
        ("--time '' true", 2, "--time must name the functions"),
        ("--trace -- true", 2, "must name a directory"),
        ("--time a --profile true", 2, "would distort --profile"),
        ("--time a --by line true", 2, "site"),
        ("--time a --by data true", 2, "needs --by-data"),
        ("--counters page-fault true", 2, "page-faults"),
        ("--by-data context-switches true", 2, "has no address"),
    ],
)
def test_a_mistake_or_an_empty_result_is_explained(site, line, status, message):
    outcome = site.plain(run_line(site, line))
    assert outcome.status == status and message in outcome.stderr


def test_config_estimate_gives_the_cost_of_each_mode_without_a_database(site):
    rows = json.loads(succeed(site.libcensus("config", "estimate", "--modes", "--format=json")))
    assert [row["mode"] for row in rows][:3] == ["off", "counted", "timed"]
    assert all(rows[2][column] > 0 for column in ("call_ns", "region_ns", "point_ns"))
