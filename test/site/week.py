"""What the site's users do in one week, and what its staff flag. Nobody works on day 4."""

from dataclasses import dataclass

from facts import Flag
from installers import EASYBUILD_MODULES, SPACK_MODULES
from software import APPS, MODULES

DAYS = 7
ACCOUNTS = {"alice": "chem", "bob": "bio", "carol": "climate"}
LMOD = f". /opt/tools/lmod/lmod/lmod/init/bash; export MODULEPATH={MODULES}:{EASYBUILD_MODULES}"
ENVIRONMENT_MODULES = f". /opt/tools/modules/init/bash; export MODULEPATH={SPACK_MODULES}"
SPACK_HARBOUR = "harbour/3.1-gcc-12.2.0-h2mitlw"
BUSY_SECONDS = 3


@dataclass
class Work:
    """A script on the login node; or with `sbatch` options, a job."""

    day: int
    user: str
    name: str
    modules: str
    commands: str
    sbatch: str = None
    tool: str = LMOD

    def script(self):
        loads = f"{self.tool}\nmodule load {self.modules}\n" if self.modules else ""
        return f"#!/bin/bash\nset -e -o pipefail\n{loads}{self.commands}\n"


@dataclass
class Build:
    """Compiles one source, and links it. The output has the name of the build."""

    user: str
    name: str
    modules: str
    source: str
    flags: str = ""
    compiler: str = "gcc"
    archives: tuple = ()

    def work(self):
        commands = f"""{self.compiler} -w -c {self.name}.c {self.flags}
            {self.compiler} -w {self.name}.o -o {self.name} {self.flags} \
                {" ".join(self.archives)}"""
        return Work(0, self.user, "build-" + self.name, self.modules, commands)


def library(module, name, rpath=True):
    prefix = f"{APPS}/{module}"
    search = f"-Wl,-rpath,{prefix}/lib" if rpath else ""
    return f"-I{prefix}/include -L{prefix}/lib -l{name} {search}"


RING = """#include <mpi.h>
int main(int count, char **words) { MPI_Init(&count, &words); return MPI_Finalize(); }"""
BURNS = """#include <omp.h>
#include <stdlib.h>
int main(int count, char **words) {
    double end = omp_get_wtime() + strtod(words[1], 0);
    #pragma omp parallel num_threads(2)
    while (omp_get_wtime() < end) continue;
}"""
WRITER = "int H5open(void); int main(void) { return H5open(); }"
MESHES = "int mesh(void); int main(void) { return mesh(); }"
SAXPY = (
    "int cudaGetLastError(void); int main(int n, char **w) { return n > 9 && cudaGetLastError(); }"
)
VIEWS = "int middle(void); int main(void) { return middle(); }"

BUILDS = [
    Build("alice", "writer", "hdf5/1.12.2", WRITER, library("hdf5/1.12.2", "hdf5")),
    Build("alice", "ring", "", RING, compiler="mpicc.mpich"),
    Build("bob", "writer", "hdf5/1.14.3", WRITER, library("hdf5/1.14.3", "hdf5")),
    Build("bob", "ring", "openmpi/5.0", RING, library("openmpi/5.0", "mpi")),
    Build("bob", "grid", "mesher/4.0", MESHES, library("mesher/4.0", "mesher", rpath=False)),
    Build("bob", "frozen", "mesher/4.0", MESHES, archives=(f"{APPS}/mesher/4.0/lib/libmesher.a",)),
    Build("carol", "omp", "sitecc/12", BURNS, "-fopenmp", "sitecc"),
    Build("carol", "saxpy", "", SAXPY, library("cuda-cudart/12", ":libcudart.so.12"), "clang"),
    Build("carol", "never-run", "hdf5/1.12.2", VIEWS, f"{APPS}/viewer/1.0/lib/libmiddle.so"),
]

ON_THE_NODE = f"""mkdir /srv/scratch/$SLURM_JOB_ID; cd /srv/scratch/$SLURM_JOB_ID
    cp {APPS}/mesher/4.0/bin/mesher {APPS}/mesher/4.0/lib/libmesher.so .
    LD_LIBRARY_PATH=$PWD srun ./mesher
    rm -r $PWD"""
UNEVEN_RANKS = f"""srun bash -c '[ $SLURM_PROCID = 0 ] || LD_LIBRARY_PATH={APPS}/mesher/5.0/lib
    exec ./grid'"""
NUMPY = "echo 'import numpy; numpy.linalg.vecdot([1], [2])' >fit.py; python fit.py"
OPEN_MPI = "mpirun -n 2 --oversubscribe --mca pml ob1 --mca btl self,sm ./ring"

WORK = [build.work() for build in BUILDS] + [
    Work(1, "alice", "old-hdf5", "hdf5/1.12.2", "./writer; h5dump --version", ""),
    Work(1, "bob", "new-hdf5", "hdf5/1.14.3", "./writer", ""),
    Work(1, "carol", "pipeline", "", "./omp $SITE_SECONDS | tee log", "--cpus-per-task=2"),
    Work(2, "alice", "mpich", "", "srun --mpi=pmi2 ./ring", "--ntasks=2"),
    Work(2, "bob", "open-mpi", "openmpi/5.0", OPEN_MPI, "--ntasks=2"),
    Work(2, "carol", "numpy", "python/3.11 mesher/6.0", NUMPY, ""),
    Work(2, "carol", "array", "", "./saxpy", "--array=3-4"),
    Work(3, "alice", "spack", SPACK_HARBOUR, "harbour", "", ENVIRONMENT_MODULES),
    Work(3, "bob", "easybuild", "Harbour/3.1", "harbour", ""),
    Work(3, "carol", "java", "aligner/1.5", f"java -jar {APPS}/aligner/1.5/aligner.jar", ""),
    Work(3, "carol", "r", "waves/1.0", "echo 'library(waves)' >waves.R; Rscript waves.R", ""),
    Work(5, "alice", "symlink-view", "", "/opt/views/symlink/bin/tide", ""),
    Work(5, "alice", "hardlink-view", "", "/opt/views/hardlink/bin/harbour", ""),
    Work(5, "alice", "copy-view", "", "/opt/views/copy/bin/harbour", ""),
    Work(5, "bob", "spack-environment", "", "/opt/envs/coast/.spack-env/view/bin/harbour", ""),
    Work(5, "bob", "on-the-node", "mesher/4.0", ON_THE_NODE, ""),
    Work(6, "bob", "static", "", "./frozen", ""),
    Work(6, "bob", "uneven", "mesher/4.0", UNEVEN_RANKS, "--ntasks=2"),
    Work(6, "alice", "rpath", "", "./writer", ""),
    Work(6, "carol", "symlink", "sitecc/12", "sitecc -c omp.c -o again.o", ""),
    Work(6, "carol", "login", "python/3.11", "python -c pass"),
]

WATER = """printf '#include "oplsaa.ff/forcefield.itp"\\n#include "oplsaa.ff/spc.itp"\\n' >topol.top
    printf '[ system ]\\nwater\\n[ molecules ]\\n' >>topol.top
    printf 'nsteps = 200\\ncoulombtype = PME\\n' >md.mdp
    export GMX_MAXBACKUP=-1
    gmx solvate -cs -box 2.5 -o conf.gro -p topol.top
    gmx grompp -f md.mdp -maxwarn 9
    gmx mdrun -nt 2 -nb cpu"""
MELT = """lmp -log none <<END
lattice fcc 0.8442
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 1
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
run 200
END"""
LARGE_WORK = [
    Work(3, "alice", "gromacs", "gromacs/2024", WATER, "--cpus-per-task=2"),
    Work(5, "carol", "lammps", "lammps/2024", MELT, ""),
]

# conda-forge builds GROMACS for OpenCL, and that loads the runtime also where there is no GPU.
GPU_PROGRAMS = {"saxpy": "CUDA", "gmx": "OpenCL"}

FLAGS = [
    Flag("hdf5@1.8:1.12", "hdf5", ("1.12.2",), is_fault=False, ends_sonames=True),
    Flag("foo/1.0", "foo", ("1.0",), is_fault=False),
    Flag("foo --faulty", "foo", None, is_fault=True),
    Flag("zlib --faulty", "zlib", None, is_fault=True),
    Flag("mesher/4.0 --faulty", "mesher", ("4.0",), is_fault=True),
    Flag("sitecc", "sitecc", None, is_fault=False),
    Flag("tide<2", "tide", ("1.0",), is_fault=False, ends_sonames=True),
]


def work(is_short):
    return WORK + ([] if is_short else LARGE_WORK)
