"""What the auditor records of a run, and how that shows in the views."""

import datetime
import os
import pwd
import re
import signal
import socket
import subprocess

import pytest
from harness import JOB, LOADER, PYTHON, names, succeed
from programs import HELLO, OPENS_PLUGIN

pytestmark = pytest.mark.of_the_command


def build_id(site, path):
    return re.search(r"Build ID: (\w+)", succeed(site.plain(["readelf", "-n", path])))[1]


def test_a_run_has_its_program_libraries_job_and_modules(site):
    site.library("plugin")
    site.program(OPENS_PLUGIN, site.library("first"))
    job = {
        "SLURM_JOB_ID": "4711",
        "SLURM_STEP_ID": "2",
        "SLURM_JOB_ACCOUNT": "chem",
        "SLURM_JOB_PARTITION": "long",
        "SLURM_PROCID": "0",
        "LOADEDMODULES": 'gcc/12:odd "name\\/1',
    }
    site.configure("cluster = alpha")
    before = datetime.datetime.now(datetime.timezone.utc)
    site.same(["./program", "two words", "", "--password=hunter2"], job)
    after = datetime.datetime.now(datetime.timezone.utc)
    assert all(b"hunter2" not in path.read_bytes() for path in site.spool.iterdir())
    assert site.start()["rank"] == "0"
    site.collect()

    (run,) = site.runs()
    assert before <= run.started_at <= after
    assert (run.cluster, run.host) == ("alpha", socket.gethostname())
    assert run.username == pwd.getpwuid(os.geteuid()).pw_name
    assert (run.job_id, run.step, run.account, run.queue) == ("4711", "2", "chem", "long")
    assert (run.executable, run.directory) == (str(site.dir / "program"), str(site.dir))
    assert run.command == "./program 'two words' '' '--password=[redacted]'"
    assert run.modules == ["gcc/12", 'odd "name\\/1']
    assert run.build_id == build_id(site, "program")
    assert (run.processes, run.launches, run.script, run.link_id) == (1, 1, None, None)
    assert site.run_libraries() == {
        "libfirst.so": "shared",
        "libc.so.6": "shared",
        "ld-linux-x86-64.so.2": "shared",
        "libplugin.so": "dlopen",
    }
    (plugin,) = site.query("SELECT * FROM census.run_libraries WHERE linkage = 'dlopen'")
    assert plugin.library == str(site.dir / "libplugin.so")
    assert plugin.build_id == build_id(site, "libplugin.so")


@pytest.mark.parametrize(
    "ending, status",
    [
        ("return 0;", 0),
        ("raise(SIGKILL);", -signal.SIGKILL),
        ("_exit(3);", 3),
        ('execl("/bin/true", "true", NULL);', 0),
    ],
)
def test_a_library_that_was_opened_and_closed(site, ending, status):
    site.library("plugin")
    site.program(f'int main(void) {{ dlclose(dlopen("libplugin.so", RTLD_NOW)); {ending} }}')
    site.same(["./program"], status=status)
    site.collect()
    assert site.run_libraries()["libplugin.so"] == "dlopen"


def test_a_library_opened_after_the_start_was_collected_joins_that_run(site):
    site.library("plugin")
    site.program(
        """int main(void) {
            puts("started"); fflush(stdout); getchar(); return !dlopen("libplugin.so", RTLD_NOW);
        }"""
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["./program"], cwd=site.dir, env=site.env, **pipes) as process:
        process.stdout.readline()
        site.collect()
        assert "libplugin.so" not in site.run_libraries()
    assert process.returncode == 0
    site.collect()
    assert site.run_libraries()["libplugin.so"] == "dlopen"
    assert [run.processes for run in site.runs()] == [1]


def test_like_processes_merge_and_their_later_libraries_unite(site):
    site.library("one")
    site.library("two")
    site.program("int main(int n, char **words) { return !dlopen(words[1], RTLD_NOW); }")
    for rank, library in enumerate(["libone.so", "libtwo.so", "libone.so"]):
        succeed(site.tracked(["./program", library], JOB | {"PMI_RANK": str(rank)}))
        site.collect()
    assert [(run.processes, run.launches) for run in site.runs()] == [(3, 1)]
    assert {"libone.so", "libtwo.so"} < set(site.run_libraries())

    succeed(site.tracked(["./program", "libone.so"], {"SLURM_JOB_ID": "78"}))
    succeed(site.tracked(["./program", "libone.so"], JOB | {"LD_PRELOAD": "./libtwo.so"}))
    site.collect()
    assert sorted(run.processes for run in site.runs()) == [1, 1, 3]


def test_dependencies_of_a_later_library_count_but_a_failed_dlopen_does_not(site):
    site.library("plugin", "", site.library("below"))
    site.library("broken", "", site.library("gone"))
    (site.dir / "libgone.so").unlink()
    site.program(
        """int main(void) {
            return dlopen("libbroken.so", RTLD_NOW) || !dlopen("libplugin.so", RTLD_NOW);
        }"""
    )
    site.same(["./program"])
    assert site.dlopened() == ["libplugin.so", "libbelow.so"]


def test_a_loop_of_dlopen_and_dlclose_writes_once(site):
    site.library("plugin")
    site.program(
        'int main(void) { for (int i = 0; i < 500; i++) dlclose(dlopen("libplugin.so", 2)); }'
    )
    site.same(["./program"])
    assert site.dlopened() == ["libplugin.so"]


def test_relative_paths_and_links_become_real_paths(site):
    site.library("plugin")
    (site.dir / "sub").mkdir()
    (site.dir / "sub/alias.so").symlink_to("../libplugin.so")
    site.program('int main(void) { return chdir("sub") || !dlopen("./alias.so", RTLD_NOW); }')
    site.same(["./program"])
    site.collect()
    (row,) = site.query("SELECT library FROM census.run_libraries WHERE linkage = 'dlopen'")
    assert row.library == str(site.dir / "libplugin.so")


def test_a_link_that_has_moved_on_is_not_believed(site):
    site.library("old", "int old;")
    site.library("new", "int new;")
    alias = site.dir / "libplugin.so"
    alias.symlink_to("libold.so")
    site.same([site.program(OPENS_PLUGIN)])
    alias.unlink()
    alias.symlink_to("libnew.so")
    site.collect()
    (row,) = site.query("SELECT * FROM census.run_libraries WHERE linkage = 'dlopen'")
    assert (row.library, row.build_id) == (str(alias), build_id(site, "libold.so"))


def test_a_script_is_recorded_with_its_interpreter(site):
    site.program(HELLO)
    site.write("script", f"#!{site.dir}/program -x\n", 0o755)
    site.same(["./script", "argument"])
    site.same(["./program", "./program"])
    site.collect()
    assert {run.script for run in site.runs()} == {str(site.dir / "script"), None}


@pytest.mark.parametrize(
    "command, script",
    [
        (["./job.py"], "job.py"),
        ([PYTHON, "-u", "job.py"], "job.py"),
        ([PYTHON, "-W", "ignore", "-Xutf8", "./job.py"], "job.py"),
        ([PYTHON, "-c", "pass", "job.py"], None),
        ([PYTHON, "-mtabnanny", "job.py"], None),
        (["bash", "-euo", "pipefail", "job.py"], "job.py"),
        (["bash", "-ce", "true", "job.py"], None),
        (["perl", "-I", "lib", "empty"], "empty"),
        (["perl", "-ne", "1", "job.py"], None),
    ],
)
def test_the_script_of_a_known_interpreter(site, command, script):
    site.write("job.py", "#!/usr/bin/env python3\n", 0o755)
    site.write("empty", "")
    site.same(command)
    site.collect()
    (run,) = site.runs(command[0] if "/" not in command[0] else "python3%")
    assert run.script == (script and str(site.dir / script))


def test_a_program_run_through_the_loader_is_recorded_as_itself(site):
    site.same([LOADER, site.program(HELLO), "x"], JOB)
    assert site.start()["arguments"] == ["./program", "x"]
    site.collect()
    assert [run.executable for run in site.runs()] == [str(site.dir / "program")]


@pytest.mark.parametrize(
    "variables, expected",
    [
        ("PBS_JOBID=1.pbs PBS_ACCOUNT=a PBS_QUEUE=q PMI_RANK=3", ["1.pbs", None, "a", "q", "3"]),
        (
            "LSB_JOBID=2 LSB_JOBINDEX=5 LSB_PROJECT_NAME=a LSB_QUEUE=q JSM_NAMESPACE_RANK=1",
            ["2", "5", "a", "q", "1"],
        ),
        ("JOB_ID=3 SGE_TASK_ID=undefined SGE_ACCOUNT=a QUEUE=q", ["3", None, "a", "q", None]),
        ("JOB_ID=3 QUEUE=q", [None] * 5),
        ("LSB_JOBID=2 LSB_JOBINDEX=0", ["2", None, None, None, None]),
        ("PBS_JOBID=6[2].torque PBS_ARRAYID=2", ["6[2].torque", "2", None, None, None]),
        ("FLUX_ENCLOSING_ID=ƒ1", ["ƒ1", None, None, None, None]),
        ("FLUX_ENCLOSING_ID=ƒ1 FLUX_JOB_ID=ƒ2", ["ƒ1", "ƒ2", None, None, None]),
        ("FLUX_JOB_ID_PATH=/ƒ1/ƒ2/ƒ3 FLUX_JOB_ID=ƒ3", ["ƒ1", "ƒ3", None, None, None]),
        ("SLURM_JOB_ID=5 SLURM_STEP_ID=0 FLUX_JOB_ID=ƒ2", ["5", "ƒ2", None, None, None]),
        ("FLUX_JOB_ID=ƒ2 FLUX_TASK_RANK=4", ["ƒ2", None, None, None, "4"]),
        ("SLURM_JOB_ID=5 SLURM_PROCID=0 OMPI_COMM_WORLD_RANK=7", ["5", None, None, None, "7"]),
        ("PBS_JOBID=6[2].pbs PBS_ARRAY_INDEX=2 ALPS_APP_PE=8", ["6[2].pbs", "2", None, None, "8"]),
        ("JOB_ID=3 SGE_TASK_ID=9 MV2_COMM_WORLD_RANK=5", ["3", "9", None, None, "5"]),
        ("SLURM_JOB_ID=5 SLURM_STEP_ID=1 SLURM_PROCID=0 PMIX_RANK=6", ["5", "1", None, None, "6"]),
        ("SLURM_JOB_ID= PALS_RANKID=2", [None, None, None, None, "2"]),
    ],
)
def test_job_variables(site, variables, expected):
    site.same(["/bin/true"], dict(entry.split("=") for entry in variables.split()))
    record = site.start("true")
    assert [record[key] for key in ("job_id", "step", "account", "queue", "rank")] == expected


def test_odd_bytes_are_stored_escaped_and_distinct(site):
    site.program(HELLO)
    odd = [b"p\xff", b"p\\xff", b"p\t\n\\N'\xc3\xa9"]
    for name in odd:
        path = os.fsencode(site.dir) + b"/" + name
        os.link(site.dir / "program", path)
        site.same([path, name], JOB | {"SLURM_JOB_ACCOUNT": "a" * 20000})
    site.collect()
    runs = site.query("SELECT * FROM census.runs")
    assert sorted(names(run.executable for run in runs)) == ["p\t\n\\N'é", "p\\x5cxff", "p\\xff"]
    assert len({run.command for run in runs}) == 3
    assert {len(run.account) for run in runs} == {20000}


@pytest.mark.needs_packages
def test_python_shows_numpy_and_what_that_loads(site):
    site.same([PYTHON, "-c", "import numpy"])
    site.collect()
    later = [
        name for name, linkage in site.run_libraries("python3%").items() if linkage == "dlopen"
    ]
    assert any(name.startswith("_multiarray_umath") for name in later)
    assert any("blas" in name for name in later)
