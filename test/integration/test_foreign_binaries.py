"""Binaries that were linked elsewhere, or without libcensus: identify, scan and the launchers."""

import json
import os
import shutil

import pytest
from harness import JOB, SOURCE, names, succeed
from link_maps import mapped_members
from programs import CALLS_USED, HELLO

pytestmark = pytest.mark.uses_libc


def identify(site, name, *places):
    return json.loads(succeed(site.linkstamp("identify", "--json", name, "--against", *places)))[
        "archives"
    ]


@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", "-fuse-ld=mold -Wl,--gc-sections"])
@pytest.mark.needs_packages
def test_identify_finds_the_archives_of_the_linkers_map(site, flags):
    examples = SOURCE / "contrib/examples"
    succeed(site.plain(["gcc", "-c", "-Dmain=transform", examples / "transform.c"]))
    line = "transform.o -u transform -static -lfftw3 -llapack -lblas -Wl,-Map=link.map"
    succeed(site.plain(["gfortran", examples / "solve.f90", *line.split(), *flags.split()]))
    found = identify(site, "a.out", "/usr/lib/x86_64-linux-gnu", "/usr/lib/gcc/x86_64-linux-gnu")
    truth = mapped_members(site.dir / "link.map", "gc" in flags)
    assert len(truth) >= 8 and {archive["evidence"] for archive in found} == {"inferred"}
    choices = [{archive["path"], *archive["equally_likely"]} & set(truth) for archive in found]
    assert all(choices) and set().union(*choices) == set(truth)


def test_identify_tells_builds_apart_and_names_bad_files(site):
    site.archive("used", "int used(void) { return 0; }", "int spare(void) { return 1; }")
    site.archive("rebuilt", "int used(void) { return getpid() < 0; }")
    site.program(CALLS_USED, "-static", "-lused")
    shutil.copy(site.dir / "libused.a", site.dir / "libz-copy.a")
    (site.dir / "libcut.a").write_bytes((site.dir / "libused.a").read_bytes()[:-100])
    site.write("libscript.a", "GROUP(-lused)")
    os.mkfifo(site.dir / "libfifo.a")
    (archive,) = identify(site, "program", ".")
    assert (names([archive]), archive["members"]) == (["libused.a"], ["used0.o"])
    assert names(archive["equally_likely"]) == ["libz-copy.a"]
    status, stdout, stderr = site.linkstamp("identify", "program", "--against=.")
    assert status == 0 and "inferred" in stdout and stderr.count("\n") == 1 and "libcut.a" in stderr
    assert "cannot read" in site.linkstamp("identify", "program", "--against", "nowhere").stderr
    succeed(site.plain("strip program"))
    assert "stripped" in site.linkstamp("identify", "program", "--against", ".").stderr


@pytest.mark.parametrize("kind", ["-pie", "-static"])
def test_a_scanned_stamp_joins_its_runs_until_the_link_is_known(site, kind):
    site.program(
        CALLS_USED, site.archive("used", "int used(void) { return 0; }"), kind, tracked=True
    )
    elsewhere = shutil.copytree(site.spool, site.root / "other cluster")
    site.empty_spool()
    site.same(["./program"])
    site.collect()
    assert site.runs()[0].link_id is None

    (site.dir / "cut").write_bytes((site.dir / "program").read_bytes()[:-100])
    (site.dir / "loop").symlink_to(".")
    os.mkfifo(site.dir / "fifo")
    for _ in range(2):
        status, stdout, stderr = site.with_database("catalog", "scan", ".")
        assert (
            (status, stderr.count("\n")) == (0, 1)
            and "cut" in stderr
            and "Stamps loaded: 1." in stdout
        )
    (link,) = site.query("SELECT * FROM census.links")
    assert link.is_scanned and link.output == str(site.dir / "program")
    assert site.runs()[0].link_id == link.link_id and site.run_libraries()["libused.a"] == "static"
    assert site.query("SELECT function, caller FROM census.link_functions") == [("used", "main")]
    assert site.query("SELECT sum(links) FROM census.report_libraries") == [(0,)]

    succeed(site.with_database("collect", "--once", env={"LIBCENSUS_SPOOL": str(elsewhere)}))
    (link,) = site.query("SELECT * FROM census.links")
    assert not link.is_scanned and site.runs()[0].link_id == link.link_id
    assert site.query("SELECT count(*) FROM census.link_functions") == [(1,)]


def with_launchers(site, line):
    return f'eval "$({site.prefix}/bin/libcensus env --launchers)"; {line}'


@pytest.mark.needs_packages
def test_mpiexec_counts_each_static_program_once(site):
    site.compile("bare", HELLO, "-static")
    site.compile("hooked", HELLO, "-static", tracked=True)
    site.compile("dynamic", HELLO)
    (site.dir / "mpiexec").symlink_to("/usr/bin/mpiexec.mpich")  # whichever MPI is the default
    (site.dir / "hydra_pmi_proxy").symlink_to("/usr/bin/hydra_pmi_proxy")
    site.plain_env["PATH"] = f"{site.dir}:{site.plain_env['PATH']}"
    line = "mpiexec -launcher fork -n 3 ./bare one : -n 2 ./hooked : -np 2 ./dynamic"
    assert site.plain(with_launchers(site, line), JOB) == site.plain(line, JOB)
    site.collect()
    for name, processes in [("bare", 3), ("hooked", 2), ("dynamic", 2)]:
        assert [(r.processes, r.job_id) for r in site.runs(name)] == [(processes, "77")]
    (bare,) = site.runs("bare")
    assert (bare.launches, bare.command, bare.is_partial) == (1, "./bare one", True)


SAYS_ALL = """int main(int count, char **words) {
    printf("%d", getpid() == atoi(getenv("FIRST_PID")));
    for (; *words; words++) printf("[%s]", *words);
    for (int fd = 0; fd < 9; fd++) printf("%d", fcntl(fd, F_GETFD) >= 0);
    printf("%d %d", wait(NULL), !getenv("LIBCENSUS_LAUNCHER_VISITED"));
    return 3;
}"""


@pytest.mark.parametrize(
    "line, ranks",
    [
        ("srun -n 4 ./bare", 4),
        ("srun -N2 --ntasks=8 -J decoy --mem 4G --new-option 7 -l bare -n 9", 8),
        ("srun -n2 --chdir folder ../bare", 2),
        ("SLURM_NTASKS=6 srun env A=b taskset -c 0 ./bare", 6),
        ("aprun -n 16 -N 8 -cc cpu ./bare decoy", 16),
        ("mpirun -np 2 --mca plm decoy -x decoy ./bare", 2),
        ("srun ./missing ./bare", None),
        ("srun sh ./bare", None),
        ("srun --help ./bare", None),
        ("LIBCENSUS_OPT_OUT=1 srun ./bare", None),
    ],
)
def test_the_real_launcher_runs_in_the_same_process(site, line, ranks):
    site.configure("opt_out = yes")
    site.compile("bare", HELLO, "-static")
    shutil.copy(site.dir / "bare", site.dir / "decoy")
    (site.dir / "folder").mkdir()
    site.compile("real", SAYS_ALL)
    for name in ["srun", "aprun", "mpirun"]:
        (site.dir / "folder" / name).symlink_to("../real")
    env = {"PATH": f"{site.dir}/folder:{site.plain_env['PATH']}"}
    line = f"FIRST_PID=$$ exec env {line}"
    plain = site.plain(line, env)
    assert plain.status == 3 and plain.stdout.startswith("1[")
    assert site.plain(with_launchers(site, line), env) == plain
    found = [(names([r["executable"]]), r["ranks"]) for r in site.records("static")]
    assert found == ([(["bare"], ranks)] if ranks else [])


def test_a_launcher_behind_another_wrapper_and_in_place(site):
    site.compile("bare", HELLO, "-static")
    site.compile("srun", SAYS_ALL)
    site.write("other/srun", '#!/bin/sh\nexec srun "$@"\n', 0o755)
    env = {"PATH": f"{site.dir}/other:{site.dir}:{site.plain_env['PATH']}"}
    line = "FIRST_PID=$$ exec srun ./bare"
    plain = site.plain(line, {"PATH": str(site.dir)})
    assert site.plain(with_launchers(site, line), env) == plain
    assert len(site.records("static")) == 1
    succeed(site.linkstamp("wrap", "srun"))
    assert site.plain(line, {"PATH": str(site.dir)}) == plain
    assert site.plain(with_launchers(site, line), env) == plain
    assert len(site.records("static")) == 3


def test_a_launcher_script_may_be_started_again_by_what_it_starts(site):
    site.compile("bare", HELLO, "-static")
    site.write("folder/srun", '#!/bin/sh\nexec "$@"\n', 0o755)
    env = {"PATH": f"{site.dir}/folder"}
    line = "srun srun ./bare"
    assert site.plain(with_launchers(site, line), env) == (0, "hello\n", "")
    assert len(site.records("static")) == 1
