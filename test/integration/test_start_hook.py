"""The start hook in static executables."""

import pytest
from harness import JOB, names, succeed
from programs import HEADERS, HELLO, INTROSPECTS, seccomp_filter

pytestmark = pytest.mark.uses_libc


@pytest.mark.parametrize(
    "compiler", ["gcc -static", "gcc -static-pie", "musl-gcc -static", "g++ -static"]
)
@pytest.mark.needs_packages
def test_a_static_program_is_recorded_with_its_job(site, compiler):
    site.write("program.c", '#include <stdio.h>\nint main(void) { puts("hello"); }')
    site.same(f"{compiler} program.c -o program && ./program")
    job = JOB | {
        "SLURM_JOB_ACCOUNT": "chem",
        "SLURM_PROCID": "1",
        "LOADEDMODULES": "a/1",
        "SECRET": "hunter2",
    }
    site.same(["./program", "hunter2"], job)
    assert all(b"hunter2" not in path.read_bytes() for path in site.spool.iterdir())
    site.collect()
    (run,) = [run for run in site.runs() if run.job_id]
    assert (run.account, run.modules, run.processes, run.launches) == ("chem", ["a/1"], 1, 0)
    assert (run.command, run.directory) == (None, str(site.dir))
    libraries = site.query("SELECT library FROM census.run_libraries WHERE run_id = %s", run.run_id)
    assert "libc.a" in names(row.library for row in libraries)


def test_the_program_cannot_tell(site):
    site.same([site.program(INTROSPECTS, "-static", tracked=True), "a b"])
    assert site.start()["record"] == "static"


@pytest.mark.needs_packages
def test_it_makes_no_system_call_unless_turned_on(site):
    def calls():
        trace = site.plain(["strace", "./program"], {"LIBCENSUS_HOOK_2": str(site.spool)}).stderr
        return [line.partition("(")[0] for line in trace.splitlines()]

    site.program(HELLO, "-static")
    plain = calls()
    site.program(HELLO, "-static", tracked=True)
    assert calls() == plain
    assert site.starts() == []


def test_it_runs_before_the_programs_own_constructors(site):
    early = "__attribute__((constructor(101))) void early(void) { clearenv(); confine(); }"
    site.program(
        seccomp_filter("exit_group") + early + "int main(void) {}", "-static", tracked=True
    )
    site.same(["./program"])
    assert site.start()


def test_a_partly_static_program_is_counted_once(site):
    site.write("program.c", HEADERS + HELLO)
    succeed(site.tracked("gcc program.c -o program -Wl,-Bstatic -lm -Wl,-Bdynamic -static-libgcc"))
    site.same(["./program"])
    assert site.start()["record"] == "start"
