"""A small centre whose every record is known."""

import spool_format as spool

DAY = 86400 * spool.SECOND
STAMP = b"sixteen byte id!"
OLD, NEW = (f"/sw/software/fftw/{version}/lib/libfftw3" for version in ("3.3.8", "3.3.10"))
MPI = "/sw/software/OpenMPI/4.1/lib/libmpi.so"
OWN = "/home/7002/software/secret-idea/1/libidea.so"
SYSTEM = "/usr/lib/libgone.so"


def job(number, account, rank=0):
    return spool.variables(SLURM_JOB_ID=number, SLURM_JOB_ACCOUNT=account, SLURM_PROCID=rank)


def fill(site):
    """On alpha, 7001 links a static program, and root and 7001 run it. On beta, 7002 runs two."""
    site.configure("[site]\ncluster = alpha")
    solver = "/home/7001/solver"
    spool.append(
        site,
        spool.link(STAMP, OLD + ".a"),
        spool.start(solver, job(1, "chem"), spool.objects(MPI), stamp=STAMP, host="n1"),
        spool.start(solver, job(1, "chem", 1), spool.objects(MPI), stamp=STAMP, host="n2", key=2),
        spool.start(
            solver,
            job(2, "chem"),
            spool.objects(MPI),
            stamp=STAMP,
            host="n1",
            key=3,
            time=spool.NOON + 3 * DAY,
        ),
        uid=7001,
    )
    spool.append(site, spool.start(solver, stamp=STAMP, host="n1"))
    site.collect()
    site.configure("[site]\ncluster = beta")
    script = spool.field(spool.SCRIPT, "/home/7002/plot.py")
    image = spool.variables(LIBCENSUS_IMAGE="/home/7002/secret-idea.sif")
    spool.append(
        site,
        spool.start("/usr/bin/python9", script, job(1, "bio"), spool.objects(NEW + ".so", SYSTEM)),
        spool.detail(NEW + ".so", "fftw_execute", 5),
        spool.dlopen("/opt/nvidia/libcudart.so.12"),
        spool.start("/usr/bin/lister", spool.objects(OWN, SYSTEM), image, key=2),
        uid=7002,
    )
    site.collect()
    return site
