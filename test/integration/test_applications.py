"""`report applications`: by what a run is recognised, and that each counts once."""

import configparser
import os
import re
import shutil
from pathlib import Path

import pytest
import spool_format as spool
from harness import PYTHON, SOURCE, installed_tool, succeed

MAIN = "int main(void) {}"
LAMMPS = "Large-scale Atomic/Molecular Massively Parallel Simulator"

DEBIAN = """ABINIT=abinit AutoDock=autodock4 AutoDock_Vina=vina BCFtools=bcftools bedtools=bedtools
    BLAST=blastn Bowtie_2=bowtie2-align-s BWA=bwa CalculiX=ccx CDO=cdo Clustal_Omega=clustalo
    CP2K=cp2k.popt DIAMOND=diamond Elk=elk-lapw Ergo=ergo fastp=fastp FastTree=fasttree
    FLEXPART=flexpart.gfs GetDP=getdp Gmsh=gmsh GMT=gmt GROMACS=gmx HISAT2=hisat2-align-s
    HMMER=hmmsearch HPL=hpcc IQ-TREE=iqtree2 kallisto=kallisto LAMMPS=lmp LIGGGHTS=liggghts
    Meep=meep minimap2=minimap2 MOPAC=mopac MPB=mpb MrBayes=mb MUSCLE=muscle NCO=ncks
    ngspice=ngspice NWChem=nwchem.mpich Open_Babel=obabel Packmol=packmol PLINK=plink1.9
    Quantum_ESPRESSO=pw.x RAxML=raxmlHPC-PTHREADS Salmon=salmon SAMtools=samtools
    Wannier90=wannier90.x xtb=xtb"""
CONDA = """Cassandra=cassandra.exe CREST=crest DFTB+=dftb+ MODFLOW=mf6 RASPA=simulate
    SIESTA=siesta SU2=SU2_CFD"""


def programs_of(listed):
    pairs = (word.split("=") for word in listed.split())
    return {name.replace("_", " "): program for name, program in pairs}


def recognised(site, options=""):
    rows = site.report(f"applications {options}", "application evidence")
    return dict(row for row in rows if row[1])


def record_start(site, path, key):
    """As the auditor would record it, had the machine the libraries that it needs."""
    described = site.plain(["readelf", "--dynamic", "--notes", path]).stdout
    needed = re.findall(r"Shared library: \[(.*)\]", described)
    build_id = bytes.fromhex("".join(re.findall("Build ID: (.*)", described)[:1]))
    fields = spool.field(spool.RUN_KEY, key), spool.field(spool.TIME, spool.NOON)
    libraries = spool.objects(*(f"/gone/{name}" for name in needed))
    program = spool.file(spool.EXECUTABLE, str(path), build_id=build_id)
    return spool.record(spool.START, program, *fields, libraries, spool.variables(SLURM_JOB_ID=key))


@pytest.mark.needs_packages
def test_real_applications_renamed_and_stripped(site):
    originals = {
        name: installed_tool(tool) / folder / program
        for tool, folder, listed in [
            ("applications", "usr/bin", DEBIAN),
            ("conda-applications", "bin", CONDA),
        ]
        for name, program in programs_of(listed).items()
    }
    (site.dir / "bin").mkdir()
    for number, original in enumerate(originals.values(), 1):
        copy = site.dir / f"bin/run{number}"
        succeed(site.plain(["strip", "-o", copy, original]))
        spool.append(site, record_start(site, copy, number))
    site.collect()
    site.catalog("scan", "bin")
    shutil.rmtree(site.dir / "bin")
    found = site.query(
        """SELECT executable, application FROM census_private.recognised_workload
           ORDER BY substring(executable FROM '[0-9]+$')::integer"""
    )
    assert [row.application for row in found] == list(originals)


def test_the_rules_say_which_have_met_a_real_binary(site):
    rules = configparser.ConfigParser(strict=False, interpolation=None)
    rules.read_string(site.catalog("applications"))
    assert (
        site.catalog("applications")
        == (SOURCE / "linkstamp/signatures/applications.txt").read_text()
    )
    tested = {name for name in rules.sections() if rules[name].getboolean("tested")}
    assert tested == {*programs_of(DEBIAN), *programs_of(CONDA), "NumPy"}
    assert len(rules.sections()) >= 100


@pytest.mark.needs_packages
def test_no_program_of_the_system_is_taken_for_one(site):
    """Neither where it is, nor as a copy without its package. Nor is libcensus, which lists all."""
    packages = "bash binutils-x86-64-linux-gnu coreutils gdb git graphviz perl-base util-linux"
    listed = succeed(site.plain(f"dpkg --listfiles {packages}")).split("\n")
    programs = [Path(path) for path in listed if re.match("(/usr)?/bin/", path)]
    programs = sorted({path.resolve() for path in programs if path.is_file()})
    programs += [site.prefix / "bin/linkstamp", site.prefix / "lib/libcensus/linkstamp-ld"]
    (site.dir / "copies").mkdir()
    copies = [Path(shutil.copy(path, site.dir / "copies")) for path in programs]
    for key, path in enumerate(programs + copies, 1):
        spool.append(site, record_start(site, path, key))
    site.collect()
    site.catalog("scan", "copies", *programs)
    shutil.rmtree(site.dir / "copies")
    (row,) = site.report("applications --include-libcensus")
    assert (row["application"], row["launches"]) == ("not recognised", 2 * len(programs))


@pytest.mark.parametrize(
    "source, flags, evidence",
    [
        (f'int main(void) {{ puts("{LAMMPS}"); }}', ["-s"], "string"),
        (
            f'void input(void) __asm__("_ZN9LAMMPS_NS5InputEv"); void input(void) {{}} {MAIN}',
            [],
            "symbol",
        ),
    ],
)
def test_the_wrapper_reads_a_static_build_that_nobody_else_can(site, source, flags, evidence):
    site.compile("a.out", source, "-static", *flags, tracked=True)
    succeed(site.tracked("strip -o vasp_std a.out && ./vasp_std && rm a.out vasp_std"))
    site.collect()
    assert recognised(site) == {"LAMMPS": evidence}


def test_each_kind_of_evidence(site):
    site.catalog("patterns", site.write("patterns", f"{site.dir}/sw/{{package}}/{{version}}\n"))
    packaged = site.compile("sw/CP2K/2024/bin/driver", "int cp2k = 1; " + MAIN)
    original = site.compile("sw/namd/3/bin/driver", "int namd = 2; " + MAIN)
    signed = site.compile("built/a.out", 'int main(void) { puts("WELCOME TO SIESTA"); }')
    site.catalog("scan", "sw", "built")
    programs = [
        packaged,
        shutil.copy(site.dir / original, site.dir / "copy"),
        shutil.copy(site.dir / signed, site.dir / "unscanned"),
        site.compile("loads", MAIN, site.library("gromacs_mpi")),
        site.compile(
            "holds",
            "int f(void); int main(void) { f(); }",
            site.archive("lammps", "int f(void) {}"),
            tracked=True,
        ),
        site.compile("wrf.exe", "int wrf = 3; " + MAIN),
        site.compile("vasp_notes", MAIN),
    ]
    for program in programs:
        succeed(site.tracked([program]))
    site.collect()
    assert recognised(site) == {
        "CP2K": "package",
        "NAMD": "build-id",
        "SIESTA": "build-id",
        "GROMACS": "library",
        "LAMMPS": "library",
        "WRF": "name",
    }
    unknown = site.report(
        "executables --application 'not recognised' --exclude-system", "executable"
    )
    assert unknown == [(f"{site.dir}/vasp_notes",)]


def install_python_package(site, name, imports=""):
    site.write(f"site-packages/{name}/__init__.py", imports)
    site.write(f"site-packages/{name}-1.0.dist-info/METADATA", f"Name: {name}\nVersion: 1.0\n")
    site.write(
        f"site-packages/{name}-1.0.dist-info/RECORD", f"{name}/__init__.py,,\n{name}/tool.py,,\n"
    )
    return site.write(f"site-packages/{name}/tool.py", imports)


@pytest.mark.needs_packages
def test_python_counts_for_its_main_package(site):
    install_python_package(site, "torch", "import numpy")
    install_python_package(site, "openfold", "import torch")
    tool = install_python_package(site, "seismo", "import numpy")
    hook = site.prefix / "share/libcensus/python"
    scripts = [
        site.write(f"{name}_job.py", f"import {name}") for name in ("numpy", "torch", "openfold")
    ]
    for script in [*scripts, tool]:
        succeed(site.tracked([PYTHON, script], {"PYTHONPATH": f"{hook}:{site.dir}/site-packages"}))
    site.collect()
    assert sorted(site.report("applications", "application launches")) == [
        (name, 1) for name in ("AlphaFold", "NumPy", "PyTorch", "seismo")
    ]


def test_a_job_does_not_count_for_what_its_run_was_before_an_import(site):
    spool.append(site, spool.start("/apps/python", spool.variables(SLURM_JOB_ID=1)))
    site.collect()
    spool.append(site, spool.dlopen("/apps/libtorch.so"), spool.start("/apps/other", key=2))
    site.collect()
    assert sorted(site.report("applications", "application jobs")) == [
        ("PyTorch", 1),
        ("not recognised", 0),
    ]


def test_julia_and_java(site):
    compiled = "/home/a/.julia/compiled/v1.10/{0}/x1_y2.so".format
    spool.append(
        site,
        spool.start("/apps/julia", key=1),
        spool.dlopen(compiled("Statistics"), key=1),
        spool.dlopen(compiled("Flux"), key=1),
        spool.start("/usr/bin/java", spool.field(spool.SCRIPT, "/apps/picard.jar"), key=2),
        spool.start("/bin/sh", spool.field(spool.SCRIPT, "/home/a/relion_plot.sh"), key=3),
    )
    site.collect()
    assert recognised(site) == {"Flux.jl": "package", "Picard": "name"}


@pytest.fixture
def hours(site):
    """Two months of three programs, in which each second stands for an hour."""
    runs = [
        ("gmx", "chem", 0, 50),
        ("gmx", "bio", 30, 10),
        ("mine", "bio", 30, 30),
        ("other", None, 0, 10),
    ]
    for key, (name, account, day, amount) in enumerate(runs, 1):
        at = {"key": key, "time": spool.NOON + day * 86400 * spool.SECOND}
        variables = spool.variables(SLURM_JOB_ID=key, SLURM_JOB_ACCOUNT=account or "")
        timed = spool.watched(os.getuid(), 3600, cores=amount, **at)
        spool.append(site, spool.start(f"/apps/{name}", variables, **at), timed)
    site.collect()
    return site


def test_the_shares_add_up_and_the_largest_unknown_are_listed(hours):
    assert hours.report(
        "applications", "application jobs core_hours percent_of_core_hours largest"
    ) == [
        ("GROMACS", 2, 60, 60, None),
        ("not recognised", 2, 40, 40, "/apps/mine, /apps/other"),
    ]
    assert hours.report(
        "applications --by-month", "month application jobs percent_of_core_hours"
    ) == [
        ("2023-11-01", "GROMACS", 1, 83.33),
        ("2023-11-01", "not recognised", 1, 16.67),
        ("2023-12-01", "not recognised", 1, 75),
        ("2023-12-01", "GROMACS", 1, 25),
    ]
    hours.catalog("accounts", hours.write("fields", "account,field\nbio,Biology\n"))
    assert hours.report("applications --by-field", "field application core_hours") == [
        ("Biology", "not recognised", 30),
        ("Biology", "GROMACS", 10),
        ("chemistry", "GROMACS", 50),
        (None, "not recognised", 10),
    ]
    names, lists = zip(*hours.report("applications --anonymize", "application largest"))
    assert names == ("GROMACS", "not recognised") and "mine" not in lists[1]
    assert hours.report("jobs --application gromacs", "job_id") == [("2",), ("1",)]


def test_a_sites_rules_extend_the_built_in_ones(hours):
    rules = "\ufeff# ours\r\n[gromacs]\r\nName = other, more # renamed\r\n"
    rules += "[Tides]\r\nstring = tide # tables\r\n"
    hours.catalog("applications", hours.write("rules", rules))
    succeed(hours.tracked([hours.program('int main(void) { puts("the tide # tables"); }')]))
    hours.collect()
    hours.catalog("scan", "program")
    assert hours.report("applications", "application core_hours field") == [
        ("GROMACS", 70, "chemistry"),
        ("not recognised", 30, None),
        ("Tides", None, None),
    ]


@pytest.mark.parametrize(
    "rules, message",
    [
        ("name = x", "rules:1: start each application"),
        ("[A]\nnmae = x", "rules:2: write KEY = VALUE"),
        ("[A]\nname = *x", "rules:2: '*x' must be a name"),
        ("[A]\n\nstring = short", "rules:3: a string must have from 8"),
        ("[A]\nbuild_id = xyz", "is no build-id"),
        ("[A]\nrole = tool", "a role is"),
    ],
)
def test_a_mistake_in_the_rules_is_named(site, rules, message):
    outcome = site.libcensus("catalog", "applications", site.write("rules", rules))
    assert outcome.status == 1 and message in outcome.stderr
