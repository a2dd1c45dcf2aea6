"""Shell lines that each keep one core busy for about as long as they are asked to."""

from pathlib import Path

from timing import PYTHON, Environment, call

SPIN = """#include <time.h>
static long spent(void) { struct timespec t; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1000000 + t.tv_nsec / 1000; }
void NAME(int milliseconds) { for (long end = spent() + 1000 * milliseconds; spent() < end;)
    for (volatile int turn = 0; turn < 100000; turn++); }
"""

MIX = """#include <stdlib.h>
void shared(int), first(int), second(int);
int main(int count, char **words) {
    for (int round = 0; round < atoi(words[1]); round++) {
        shared(500); first(300); second(150); own(50); }
}"""
MIX_SHARES = {"libshared.so": 50.0, "libfirst.a": 30.0, "libsecond.a": 15.0, "mix": 5.0}

TOPOLOGY = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""

MELT = """lattice fcc 0.8442
region box block 0 12 0 12 0 12
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 1
pair_style lj/cut/coul/long 2.5
pair_coeff 1 1 1.0 1.0
set group all charge 0.01
kspace_style pppm 1e-4
fix 1 all nve
timer timeout SECONDS every 10
run 100000000
"""

NUMPY = """import sys, time, numpy
end = time.time() + int(sys.argv[1])
matrix = numpy.random.default_rng(1).random((400, 400))
while time.time() < end:
    numpy.linalg.solve(matrix @ matrix, numpy.sort(numpy.sin(matrix)))
    sum(i * i for i in range(40000))
"""


def mix(seconds: int, tracked: Environment) -> str:
    """Stripped, with two archives and a shared library."""
    for name in ("shared", "first", "second"):
        call(
            "gcc", "-O2", "-fPIC", "-c", "-xc", "-", f"-o{name}.o", stdin=SPIN.replace("NAME", name)
        )
        call("ar", "rcs", f"lib{name}.a", f"{name}.o")
    call("gcc", "-shared", "shared.o", "-olibshared.so")
    libraries = ["-L.", "-lshared", "-lfirst", "-lsecond", f"-Wl,-rpath,{Path.cwd()}"]
    source = SPIN.replace("NAME", "own") + MIX
    call("gcc", "-O2", "-xc", "-", "-omix", *libraries, stdin=source, env=tracked)
    call("strip", "mix")
    return f"./mix {seconds}"


def gromacs(seconds: int) -> str:
    Path("topol.top").write_text(TOPOLOGY)
    Path("md.mdp").write_text("nsteps = -1\ncoulombtype = PME\nnstlog = 0\n")
    prepare = (
        "gmx solvate -cs spc216 -box 3 -o conf.gro -p topol.top; gmx grompp -f md.mdp -maxwarn 9"
    )
    call("sh", "-ec", f"exec 2>&1; {prepare}")
    return f"gmx mdrun -s topol.tpr -deffnm md$copy -nt 1 -pin off -maxh {seconds / 3600}"


def lammps(seconds: int) -> str:
    Path("melt").write_text("atom_style charge\n" + MELT.replace("SECONDS", str(seconds)))
    return "lmp -in melt -log none"


def numpy(seconds: int) -> str:
    Path("work.py").write_text(NUMPY)
    return f"OPENBLAS_NUM_THREADS=1 {PYTHON} work.py {seconds}"
