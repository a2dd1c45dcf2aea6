"""What the wrapper adds to a link."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from timing import Bench, Case, Environment, call, install_packages, print_heading, print_row

LINKERS = {"bfd": 1.10, "gold": 1.20, "lld": 1.20, "mold": 1.20}
BFD_HELLO_TARGET = 1.08
LARGE_TARGET = 1.20
LARGE_BYTES = 200_000_000
MORE_MEGABYTES = 100

HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); }'
NUMERIC = """#include <fftw3.h>
void dgesv_(int *, int *, double *, int *, int *, double *, int *, int *);
int main(void) {
    int one = 1, pivot, info;
    double a = 2, b = 4;
    fftw_complex x[8] = {0};
    dgesv_(&one, &one, &a, &one, &pivot, &b, &one, &info);
    fftw_execute(fftw_plan_dft_1d(8, x, x, FFTW_FORWARD, FFTW_ESTIMATE));
    return info;
}"""
UNIT = """#include <map>
#include <regex>
#include <string>
bool matches(const std::map<std::string, std::string> &all, const std::string &name) {
    return std::regex_search(all.at(name), std::regex(name));
}"""


def prepare_large() -> None:
    """Copies of one C++ unit, each with names of its own, so that the linker merges no code."""
    if os.path.exists("units"):
        return
    call("g++", "-g", "-O1", "-xc++", "-", "-c", "-ounit.o", stdin=UNIT)
    call("g++", "unit.o", "hello.o", "-osample")
    call("objcopy", "--remove-section=.debug_str", "sample")  # which the linker does merge
    defined = call("nm", "--defined-only", "--format=just-symbols", "unit.o").split()
    names = {name for name in defined if not name.startswith((".", "DW."))}
    units = [f"unit{i}.o" for i in range(LARGE_BYTES // os.path.getsize("sample") * 11 // 10)]
    for number, unit in enumerate(units):
        Path("names").write_text("".join(f"{name} {name}_{number}\n" for name in names))
        call("objcopy", "--redefine-syms=names", "unit.o", unit)
    Path("units").write_text("\n".join(units))


def descendants(process: int) -> Iterator[int]:
    yield process
    for task in Path(f"/proc/{process}/task").iterdir():
        for child in (task / "children").read_text().split():
            yield from descendants(int(child))


def peak_megabytes(command: list[str], env: Environment) -> float:
    """The largest sum of the resident sizes of all of the link's processes."""
    link = subprocess.Popen(command, env=env)
    peak = 0
    while link.poll() is None:
        try:
            files = [Path(f"/proc/{process}/statm") for process in descendants(link.pid)]
            peak = max(peak, sum(int(file.read_text().split()[1]) for file in files))
        except OSError:  # one has just ended
            pass
        time.sleep(0.002)
    return peak * os.sysconf("SC_PAGE_SIZE") / 1e6


def compare_memory(bench: Bench, cases: list[Case], tracked: Environment) -> None:
    print_heading("", "output", "untracked memory", "libcensus adds", "target")
    for case in (case for case in cases if bench.only in case.name):
        plain = peak_megabytes(case.command, bench.plain)
        more = peak_megabytes(case.command, tracked) - plain
        sizes = [os.path.getsize("a.out") / 1e6, plain, more, MORE_MEGABYTES]
        print_row(case.name, *(f"{size:.0f} MB" for size in sizes))
        bench.expect(more <= MORE_MEGABYTES, f"{case.name}: {more:.0f} MB more memory")
        bench.expect(os.path.getsize("a.out") >= LARGE_BYTES, f"{case.name}: it is too small")
        stamp = json.loads(call(bench.work / "bin/linkstamp", "show", "--json", "a.out"))
        cut_short = [note for note in stamp["unread"] if "time budget" in note]
        bench.expect(not cut_short, f"{case.name}: unread are {cut_short}")


def run(bench: Bench) -> None:
    install_packages("g++", "gfortran", "lld", "mold", "liblapack-dev", "libfftw3-dev")
    for name, text in [("hello", HELLO), ("numeric", NUMERIC)]:
        call("gcc", "-O2", "-g", "-xc", "-", "-c", f"-o{name}.o", stdin=text)
    gcc, gxx, gfortran = (shutil.which(name) or name for name in ["gcc", "g++", "gfortran"])
    output = f"{bench.work}/a.out"
    small, large = [], []
    for linker, target in LINKERS.items():
        use = f"-fuse-ld={linker}"
        hello = [gcc, use, "hello.o"]
        numeric = [gfortran, use, "-static", "numeric.o", "-llapack", "-lblas", "-lfftw3"]
        units = [gxx, use, "hello.o", "@units"]
        hello_target = BFD_HELLO_TARGET if linker == "bfd" else target
        small.append(Case(f"hello world, {linker}", hello, 300, hello_target, "link", output))
        small.append(Case(f"static LAPACK and FFTW, {linker}", numeric, 60, target, "link", output))
        name = f"200 MB of C++ with `-g`, {linker}"
        large.append(Case(name, units, 21, LARGE_TARGET, "link", output, prepare_large))
    tracked = bench.tracked("links")
    bench.compare(small + large, {"libcensus": tracked})
    compare_memory(bench, large, tracked)
