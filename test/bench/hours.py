"""What `libcensus profile` and `run --profile` cost, and how right their shares are."""

import json
import os
import re
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator

import sampled_programs
from timing import (
    Bench,
    Environment,
    Ratio,
    call,
    install_packages,
    measure,
    print_heading,
    print_row,
    ratio_of,
)

SECONDS = 70  # on two cores, 2,660 samples: a share of 50% is then within 2 points in 19 of 20 runs

# It prints the time of its loop, so that no start or end counts.
COMPUTE = r"""#include <stdio.h>
#include <time.h>
static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9; }
int main(void) { double start = now(), x = 1;
    for (long i = 0; i < 200000000; i++) x = x * 0.999999 + 1;
    printf("%f\n", now() - start); return x < 0; }"""

STORM = "#include <sys/wait.h>\n#include <unistd.h>\nint main(int count, char **words) {"
STORM += "for (int i = 0; i < 100000; i++) if (vfork()) wait(0); else execv(words[1], words + 1); }"


@contextmanager
def sampler(bench: Bench, env: Environment) -> Iterator[int]:
    untracked = {name: value for name, value in env.items() if name != "LD_AUDIT"}
    command = [str(bench.libcensus), "profile"]
    with subprocess.Popen(command, env=untracked, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr and "sampling" in process.stderr.readline()
        try:
            yield process.pid
        finally:
            process.terminate()


def empty_spool(env: Environment) -> None:
    for path in Path(env["LIBCENSUS_SPOOL"]).glob("*.records"):
        path.unlink()


def usage_of(pid: int) -> tuple[float, float]:
    """Its CPU seconds, and its peak in megabytes."""
    peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9, int(peak) * 1024 / 1e6


def in_turn(plain: Callable[[], float], sampled: Callable[[], float], rounds: int) -> Ratio:
    ratios = []
    for number in range(rounds):
        times = {way: way() for way in ((plain, sampled) if number % 2 else (sampled, plain))}
        ratios.append(times[sampled] / times[plain])
    return ratio_of(ratios)


def measure_costs(bench: Bench, env: Environment) -> None:
    call("gcc", "-O2", "-xc", "-", "-ocompute", stdin=COMPUTE)
    rounds = max(3, round(40 * bench.scale))

    def compute(*before: str) -> float:
        done = subprocess.run([*before, "./compute"], env=env, capture_output=True, check=True)
        return float(done.stdout)

    def under_service() -> float:
        with sampler(bench, env):
            return compute()

    profile = (str(bench.libcensus), "run", "--profile")
    cases = {
        "a compute job, with the service": (under_service, 1.005),
        "the same, `run --profile`": (lambda: compute(*profile), 1.02),
        "the same, with `--folded`": (lambda: compute(*profile, "--folded=folded"), 1.02),
    }
    print_heading("", "ratio", "target")
    for name, (way, target) in cases.items():
        ratio = in_turn(compute, way, rounds)
        print_row(name, ratio, f"{target}x")
        bench.expect(ratio.median < target, f"{name}: {ratio}")

    call("gcc", "-c", "-xc", "-", "-ohello.o", stdin="int main(void) {}")
    commands = {"`/bin/true`": (["/bin/true"], 2000), "a link": (["/usr/bin/gcc", "hello.o"], 150)}
    for name, (command, count) in commands.items():
        empty_spool(env)
        without = measure(command, bench.plain, env, count)
        empty_spool(env)
        with sampler(bench, env):
            beside = measure(command, bench.plain, env, count)
        untracked = f"untracked {beside[0]:.3g} ms and {without[0]:.3g} ms"
        print_row(
            f"{name} tracked, with the service and without; {untracked}", beside[1], without[1]
        )
        bench.expect(beside[1].median < without[1].median + 0.02, f"{name}: {beside[1]}")


def measure_storm(bench: Bench, env: Environment) -> None:
    call("gcc", "-O2", "-xc", "-", "-ostorm", stdin=STORM)
    empty_spool(env)
    with sampler(bench, env) as pid:
        start = time.perf_counter()
        call("./storm", "/bin/true", env=env)
        seconds, (cpu, megabytes) = time.perf_counter() - start, usage_of(pid)
    print(f"\n100,000 processes in {seconds:.0f} s: {cpu / seconds:.1%} CPU, {megabytes:.0f} MB.")
    bench.expect(megabytes < 30, f"the storm: {megabytes:.0f} MB")
    empty_spool(env)


def shares_by_perf() -> dict[str, float]:
    report = call("perf", "report", "--stdio", "--input=perf.data", "--quiet", "--sort=dso")
    found = re.findall(r"^ *([\d.]+)% +(\S+)", report, re.MULTILINE)
    shares: Counter[str] = Counter()
    for share, name in found:
        shares["[kernel]" if name in ("[kernel.kallsyms]", "[vdso]") else name] += round(
            100 * float(share)
        )
    return {name: share / 100 for name, share in shares.items()}


def measure_shares(bench: Bench, env: Environment) -> None:
    """`perf record` watches the very run that the service does."""
    seconds = max(3, round(SECONDS * bench.scale))
    lines = {
        "a mix with known shares": sampled_programs.mix(seconds, env),
        "GROMACS": sampled_programs.gromacs(seconds),
        "LAMMPS": sampled_programs.lammps(seconds),
        "numpy": sampled_programs.numpy(seconds),
    }
    print_heading("", "samples", "largest share", "largest error", "the service's CPU", "memory")
    for job, (name, line) in enumerate(lines.items(), 1):
        perf = "perf record --quiet --no-buildid-cache -e cpu-clock -F 997 -o perf.data --".split()
        both = f"for copy in 1 2; do {line} >/dev/null 2>&1 & done; wait"
        with sampler(bench, env) as pid:
            start, before = time.perf_counter(), usage_of(pid)[0]
            call(*perf, "env", f"SLURM_JOB_ID={job}", "sh", "-c", both, env=env)
            cpu, megabytes = usage_of(pid)
            load = (cpu - before) / (time.perf_counter() - start)
        call(bench.libcensus, "collect", "--once", env=env)
        asked = ["report", "hours", "--by-library", f"--job={job}", "--format=json"]
        rows = json.loads(call(bench.libcensus, *asked, env=env))
        ours = {os.path.basename(row["name"]): row["percent"] or 0 for row in rows}
        truth = sampled_programs.MIX_SHARES if job == 1 else shares_by_perf()
        error = max(abs(ours.get(file, 0) - truth.get(file, 0)) for file in {*ours, *truth})
        largest = max(truth, key=lambda file: truth[file])
        samples = sum(row["samples"] or 0 for row in rows)
        figures = f"{error:.1f} points", f"{load:.2%}", f"{megabytes:.0f} MB"
        print_row(name, samples, f"{largest} {truth[largest]:.0f}%", *figures)
        bench.expect(error < 2 and load < 0.002 and megabytes < 30, f"{name}: {figures}")


def run(bench: Bench) -> None:
    """It needs CAP_PERFMON."""
    install_packages("postgresql", "perf:linux-perf", "gromacs", "lammps", "python3-numpy")
    with bench.server() as new_database:
        env = bench.tracked("sampled") | {"LIBCENSUS_DB": new_database()["LIBCENSUS_DB"]}
        parts = {"costs": measure_costs, "storm": measure_storm, "shares": measure_shares}
        for name, part in parts.items():
            if bench.only in name:
                part(bench, env)
