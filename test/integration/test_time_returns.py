"""A program runs as ever while its returns are taken over."""

import pytest
from hard_returns import CALL_BACK, CASES, build_case, check_case, patterns_of
from harness import PYTHON, SOURCE, succeed
from timed_runs import calls_in, figures, run_line

EXCEPTIONS = """#include <stdexcept>
extern "C" int call(int (*)(void));
static int destroyed;
struct guard { ~guard() { destroyed++; } };
static int fail() { guard own; throw std::runtime_error("failed"); }
static int pass_on() { guard own; try { return call(fail); } catch (...) { throw; } }
int main() {
    int caught = 0;
    for (int round = 0; round < 3000; round++)
        try { call(pass_on); } catch (const std::exception &) { caught++; }
    return caught != 3000 || destroyed != 6000;
}"""

WIDE_VECTORS = """#include <immintrin.h>
__m256d twice(__m256d);
int main(void) { __m256d all = twice(_mm256_set_pd(4, 3, 2, 1)); return all[0] + all[3] != 10; }"""

STEPPED = """int call(int (*)(void));
static int inner(void) { return 1; }
static int outer(void) { return call(inner); }
int main(void) {
    for (int round = 0; round < 3; round++) {
        if (round == 1) kill(getpid(), SIGUSR1);
        call(outer);
    }
    kill(getpid(), SIGUSR1);
}"""

CRASH = """int call(int (*)(void));
int inner(void) { return *(volatile int *)0; }
int outer(void) { return call(inner) + 1; }
int main(void) { return outer() + 1; }"""


@pytest.mark.parametrize("name", CASES)
def test_the_program_keeps_its_results_and_the_figures_are_true(site, name):
    build_case(site, CASES[name])
    succeed(site.plain("./program"))
    for patterns in (patterns_of(CASES[name]), "*"):
        check_case(CASES[name], figures(site, f"--time '{patterns}' ./program"))


@pytest.mark.needs_packages
@pytest.mark.parametrize("compiler", ["g++", "g++ -static-libgcc -static-libstdc++", "clang++"])
def test_an_exception_passes_through_timed_calls(site, compiler):
    site.write("program.cc", EXCEPTIONS)
    library = site.library("call", CALL_BACK)
    succeed(site.plain(f"{compiler} -O2 program.cc -o program -L. {library} -Wl,-rpath,{site.dir}"))
    row = figures(site, "--time '*' ./program")["call"]
    assert row["calls"] == 6000
    assert row["note"] == ("only counted" if "static" in compiler else None)


def test_wide_vectors_keep_their_upper_halves(site):
    source = "#include <immintrin.h>\n__m256d twice(__m256d all) { return all + all; }"
    site.program(WIDE_VECTORS, "-mavx", site.library("twice", source, "-mavx"))
    assert figures(site, "--time twice --counters page-faults ./program")["twice"]["seconds"] > 0


def test_each_return_matches_its_call_as_a_shadow_stack_demands(site):
    succeed(site.plain(["gcc", SOURCE / "test/fixtures/shadow_stack.c", "-o", "shadow"]))
    site.program(STEPPED, site.library("call", CALL_BACK))
    plain = int(succeed(site.plain("./shadow ./program")))
    timed = site.plain(run_line(site, "--time call ./shadow ./program"))
    assert int(succeed(timed)) >= plain + 4 and " call " in timed.stderr
    marks = site.plain(["readelf", "-n", site.prefix / "lib/libcensus/libcensus-timer.so"]).stdout
    assert "IBT, SHSTK" in marks


@pytest.mark.needs_packages
@pytest.mark.parametrize("tool", ["--backtrace", "gdb -q -batch -ex run -ex bt"])
def test_the_stack_of_a_crash_goes_on_past_a_timed_call(site, tool):
    site.program(CRASH, "-g", site.library("call", CALL_BACK))
    _, stdout, stderr = site.plain(run_line(site, f"--time call {tool} ./program"))
    for frame in ("inner", "call", "outer", "main"):
        assert f" {frame} " in (stdout or stderr)


def test_every_call_of_a_real_interpreter_can_be_timed(site):
    script = """import json, subprocess, threading, zlib
threads = [threading.Thread(target=zlib.compress, args=[bytes(99999)]) for _ in range(5)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
print(json.dumps(subprocess.check_output(["echo", "well"]).decode()))"""
    site.write("script.py", script)
    rows = figures(site, f"--time '*' {PYTHON} script.py", stdout='"well\\n"\n')
    assert calls_in(rows)["pthread_create"] == 5 and len(rows) > 50


def test_a_program_with_address_sanitizer_runs_and_is_said_to_be_unmeasured(site):
    site.program('int main(void) { puts("well"); }', "-fsanitize=address")
    status, stdout, stderr = site.plain(run_line(site, "--time puts ./program"))
    assert (status, stdout) == (0, "well\n") and "sanitizer" in stderr
