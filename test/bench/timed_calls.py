"""What `libcensus run --time` and --trace cost, and how their figures agree with LAMMPS's own."""

import json
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from timing import BUILD, Bench, call, install_packages, print_heading, print_row

CALLS = 5_000_000
TIMED_TARGET, EVENT_TARGET, DEFAULT_TARGET = 50, 100, 0.5  # nanoseconds
PAGE_SECONDS_TARGET, SWITCH_SECONDS_TARGET = 2, 1
AGREEMENT_TARGET = 0.02

# Prints the nanoseconds of a call, or with a word those of a region.
LOOP = r"""#include <libcensus.h>
#include <stdio.h>
#include <time.h>
int next(int);
int main(int count, char **words) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (count > 1)
        for (int i = 0; i < CALLS; i++) { LIBCENSUS_BEGIN("step"); LIBCENSUS_END("step"); }
    else
        for (int i = 0; i < CALLS;) i = next(i);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f", ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec) / CALLS);
}"""

MODES = {
    "off": "--standby next,step",
    "counted": "--regions --count next,step",
    "timed": "--time next",
    "traced": "--time next --trace trace",
}

# Ten million events: 16 threads, each of which passes 24 regions of uneven lengths.
VARIED = r"""#include <libcensus.h>
#include <pthread.h>
#include <stdlib.h>
static void *work(void *first) {
    unsigned seed = (unsigned long)first;
    for (int i = 0; i < CALLS / 16; i++) {
        int kind = rand_r(&seed) % 24;
        char name[] = {'a' + kind, 0};
        LIBCENSUS_BEGIN(name);
        for (volatile int step = 0; step < 20 * kind; step++) continue;
        LIBCENSUS_END(name);
    }
    return NULL;
}
int main(void) {
    pthread_t threads[16];
    for (long i = 0; i < 16; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 16; i++) pthread_join(threads[i], NULL);
}"""

# Atoms fill three quarters of the box, so one rank waits for the other. Under `timer sync`, LAMMPS
# does that waiting in MPI_Barrier, and prints it as Sync.
MELT = """units lj
processors 2 1 1
lattice fcc 0.8442
region box block 0 20 0 20 0 20
region part block 0 15 0 20 0 20
create_box 1 box
create_atoms 1 region part
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify delay 0 every 20 check no
fix 1 all nve
timer full sync
run 500
"""


def quietly(bench: Bench, line: str) -> subprocess.CompletedProcess[str]:
    shutil.rmtree("trace", ignore_errors=True)
    env = bench.plain | {"XDG_STATE_HOME": str(bench.work / "runs")}
    return subprocess.run(line.split(), env=env, text=True, capture_output=True, check=True)


def build_programs(bench: Bench) -> None:
    compile_c = ["gcc", "-O2", f"-DCALLS={CALLS}", f"-I{bench.work}/include", "-xc", "-"]
    call(*compile_c, "-shared", "-olibnext.so", stdin="int next(int i) { return i + 1; }")
    call(*compile_c, "-oloop", "-L.", "-lnext", f"-Wl,-rpath,{bench.work}", stdin=LOOP)
    call(*compile_c, "-ovaried", stdin=VARIED)


def added_nanoseconds(bench: Bench, command: str, tools: dict[str, str]) -> dict[str, float]:
    """What each tool adds, and under "plain" the time without any."""
    rounds = []
    for _ in range(max(3, round(11 * bench.scale))):
        plain = float(quietly(bench, command).stdout)
        added = {
            n: float(quietly(bench, f"{t} {command}").stdout) - plain for n, t in tools.items()
        }
        rounds.append(added | {"plain": plain})
    return {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}


def time_modes(bench: Bench) -> None:
    default = bench.tracked("default")
    variables = [f"{n}={default[n]}" for n in ("LD_AUDIT", "LIBCENSUS_SPOOL", "LIBCENSUS_CONFIG")]
    tools = {"a site's default": "env " + " ".join(variables)}
    tools |= {mode: f"{bench.libcensus} run {options}" for mode, options in MODES.items()}
    calls = added_nanoseconds(
        bench, "./loop", tools | {"uftrace": "uftrace record --force -d trace"}
    )
    regions = added_nanoseconds(bench, "./loop region", tools)
    estimate = quietly(bench, f"{bench.libcensus} config estimate --modes --format=json")
    predicted = {row["mode"]: row for row in json.loads(estimate.stdout)}
    print_heading("nanoseconds", "a call", "predicted", "a region", "predicted")
    for name in ["plain", *tools]:
        call_ns, region_ns = (
            predicted.get(name, {}).get(key, "") for key in ("call_ns", "region_ns")
        )
        print_row(name, f"{calls[name]:.1f}", call_ns, f"{regions[name]:.1f}", region_ns)
        if name in predicted:
            bench.expect(0.5 <= call_ns / calls[name] <= 2, f"{name}: {call_ns} ns were predicted")
    print_row("uftrace", f"{calls['uftrace']:.1f}", "", "", "")
    share = calls["timed"] / calls["uftrace"]
    print(f"\nA timed call adds {share:.2f} of what it does under uftrace.")
    bench.expect(calls["timed"] < TIMED_TARGET and share < 0.5, "a timed call is too slow")
    for added in (calls, regions):
        bench.expect(added["traced"] / 2 < EVENT_TARGET, "an event is too slow")
        bench.expect(added["a site's default"] < DEFAULT_TARGET, "a site's default pays")


def time_page(bench: Bench) -> None:
    def seconds_of(line: str) -> float:
        began = time.perf_counter()
        subprocess.run(line.split(), env=bench.plain, capture_output=True, check=True)
        return time.perf_counter() - began

    quietly(bench, f"{bench.libcensus} run --trace trace ./varied")
    writing = seconds_of(f"{bench.libcensus} trace show trace --html page.html")
    chromium = (
        f"chromium --headless --no-sandbox --user-data-dir={bench.work}/chromium --screenshot"
    )
    Path("empty.html").write_text("")
    pages = ["empty.html", "page.html"] * 3
    times = [seconds_of(f"{chromium} file://{bench.work}/{page}") for page in pages]
    opening = statistics.median(times[1::2]) - statistics.median(times[0::2])
    print_heading("events", "trace show --html", "the page", "Chromium, beyond an empty page")
    size = Path("page.html").stat().st_size / 1e6
    print_row(f"{2 * CALLS:,}", f"{writing:.2f} s", f"{size:.1f} MB", f"{opening:.2f} s")
    bench.expect(writing + opening < PAGE_SECONDS_TARGET, "the page of a trace is too slow")


def time_switches(bench: Bench) -> None:
    """`attach` returns once the change holds."""
    env = bench.plain | {"XDG_STATE_HOME": str(bench.work / "runs")}
    line = f"{bench.libcensus} run --standby read cat".split()
    waits = []
    with subprocess.Popen(line, env=env, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL):
        time.sleep(1)
        for option in ["--time", "--count", "--off"] * 4:
            began = time.perf_counter()
            call(bench.libcensus, "attach", option, "read", env=env)
            waits.append(time.perf_counter() - began)
    print(f"\nThe slowest of {len(waits)} switches by attach took {max(waits):.2f} s.")
    bench.expect(max(waits) < SWITCH_SECONDS_TARGET, "a switch is too slow")


def lammps_times(output: str, section: str) -> list[float]:
    """The least and the most of any rank."""
    (cells,) = re.findall(rf"^{section} +\| (\S+) +\| \S+ +\| (\S+)", output, re.MULTILINE)
    return [float(cell) for cell in cells]


def compare_with_lammps(bench: Bench) -> None:
    folder = BUILD / "lammps"
    if not (folder / "bin/lmp").exists():
        channel = ["--override-channels", "--channel=conda-forge"]
        call("micromamba", "create", "-qy", "--prefix", folder, *channel, "lammps=*=*openmpi*")
    Path("melt").write_text(MELT)
    options = "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,sm -n 2"
    command = f"{folder}/bin/mpirun {options} {folder}/bin/lmp -in melt -log none"
    timed = f"{bench.libcensus} run --time MPI_* --by site --format json"
    tools = {"plain": "", "timed": timed, "traced": f"{timed} --trace trace"}
    rounds = [
        {name: quietly(bench, f"{tool} {command}") for name, tool in tools.items()}
        for _ in range(5)
    ]
    print_heading("LAMMPS on 2 ranks", "its loop", "ratio to plain")
    loops = [
        {n: float(re.findall(r"Loop time of (\S+)", d.stdout)[0]) for n, d in one.items()}
        for one in rounds
    ]
    for name in tools:
        ratio = statistics.median(one[name] / one["plain"] for one in loops)
        print_row(name, f"{statistics.median(one[name] for one in loops):.2f} s", f"{ratio:.3f}x")

    done = rounds[-1]["timed"]
    rows = json.loads(done.stderr)
    (barrier,) = (row for row in rows if "Timer::_stamp" in row["called_in"])
    messages = sum(row["seconds"] for row in rows if "CommBrick::" in row["called_in"])
    sync, comm = lammps_times(done.stdout, "Sync"), sum(lammps_times(done.stdout, "Comm"))
    print_heading("seconds", "LAMMPS", "libcensus")
    print_row("Sync and MPI_Barrier, least rank", f"{sync[0]:.3f}", f"{barrier['rank_least']:.3f}")
    print_row("the same, most rank", f"{sync[1]:.3f}", f"{barrier['rank_most']:.3f}")
    print_row("Comm, with its packing; and its MPI calls", f"{comm:.3f}", f"{messages:.3f}")
    agrees = abs(barrier["rank_most"] / sync[1] - 1) < AGREEMENT_TARGET
    bench.expect(agrees, "the barriers disagree with LAMMPS's Sync")


def run(bench: Bench) -> None:
    install_packages("uftrace", "chromium")
    build_programs(bench)
    if bench.only in "modes":
        time_modes(bench)
    if bench.only in "page":
        time_page(bench)
    if bench.only in "attach":
        time_switches(bench)
    if bench.only in "lammps":
        compare_with_lammps(bench)
