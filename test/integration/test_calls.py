"""The levels bindings and calls."""

import pytest
import spool_format as spool
from detail import CALLS_IN_THREADS_AND_FORKS, NEXT, counted
from harness import JOB, PYTHON, names, succeed
from programs import INTROSPECTS, seccomp_filter, tls_library

DECLARED = "int next(int), idle(void), twice(int);"
CALLS_ONE = DECLARED + "int main(int count) { if (count > 9) idle(); return next(next(-2)); }"


def functions(site, columns="seen_as, calls"):
    site.collect()
    rows = site.query(f"SELECT function, {columns} FROM census.run_functions")
    return {row.function: row[1:] for row in rows}


@pytest.fixture
def library(site):
    site.configure("[rule]\nexecutable = program\nlevel = calls\nlibraries = libnext*")
    return site.library("next", NEXT)


@pytest.mark.uses_libc
@pytest.mark.parametrize(
    "level, binding, expected",
    [
        ("bindings", "lazy", {"next": ("called", None)}),
        ("bindings", "now", {"next": ("referenced", None), "idle": ("referenced", None)}),
        ("calls", "lazy", {"next": ("called", 2)}),
        ("calls", "now", {"next": ("called", 2), "idle": ("referenced", 0)}),
    ],
)
def test_called_is_kept_apart_from_referenced(site, library, level, binding, expected):
    site.configure(f"[rule]\nexecutable = program\nlevel = {level}\nlibrary = libnext*")
    site.same([site.program(CALLS_ONE, library, f"-Wl,-z,{binding}")])
    assert functions(site) == expected
    assert site.runs()[0].exits == 1
    reported = site.report("functions", "function seen_as calls")
    assert {row[0]: row[1:] for row in reported} == expected


def test_a_rule_names_programs_libraries_and_functions(site, library):
    site.configure("[rule]\nexecutable = program\nlevel = calls\nfunctions = n?xt, put*")
    source = DECLARED + 'int main(void) { puts(""); return idle() + next(-1); }'
    site.same(f"{site.program(source, library)} && {site.compile('other', source, library)}")
    assert counted(site) == [{"next": 1, "puts": 1}]


@pytest.mark.needs_packages
def test_a_process_that_no_rule_names_has_no_binding_audited(site, library):
    """The loader then keeps no table of bindings, and the auditor makes no further system call."""
    site.compile("other", CALLS_ONE, library)
    site.program(CALLS_ONE, library)

    def lookups(name):
        stderr = site.tracked([f"./{name}"], {"LD_DEBUG": "bindings"}).stderr
        return "la_objopen" in stderr, "symbol `la_symbind64'" in stderr

    def system_calls():
        log = site.tracked(["strace", "./other"]).stderr
        return [line.partition("(")[0] for line in log.splitlines()]

    assert (lookups("program"), lookups("other")) == ((True, True), (True, False))
    with_rule = system_calls()
    site.configure("[rule]\nexecutable = program\nlevel = exit")
    assert system_calls() == with_rule


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_counts_are_exact_across_threads_and_forks(site, library, binding):
    site.same([site.program(CALLS_IN_THREADS_AND_FORKS, library, f"-Wl,-z,{binding}")])
    columns = "calls, processes, least_calls, most_calls"
    assert functions(site, columns) == {"next": (800_000, 1, 800_000, 800_000)}


def test_more_threads_than_shards_and_calls_in_signal_handlers(site, library):
    source = """#include <sys/time.h>
        int next(int); long handled; pthread_barrier_t all;
        void handle(int signal) { __sync_fetch_and_add(&handled, next(0)); }
        void *work(void *unused) {
            pthread_barrier_wait(&all);
            for (int i = 0; i < 50000;) i = next(i);
        }
        int main(void) {
            pthread_t threads[400];
            signal(SIGALRM, handle);
            setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
            pthread_barrier_init(&all, NULL, 400);
            for (int i = 0; i < 400; i++) pthread_create(&threads[i], NULL, work, NULL);
            for (int i = 0; i < 400; i++) pthread_join(threads[i], NULL);
            signal(SIGALRM, SIG_IGN);
            printf("%ld", handled);
        }"""
    handled = int(succeed(site.tracked([site.program(source, library)])))
    assert handled > 0 and counted(site) == [{"next": 400 * 50_000 + handled}]


@pytest.mark.needs_packages
def test_arguments_unwinding_and_pointers_are_as_they_were(site):
    site.configure("level = calls")
    site.write(
        "lib.cc",
        """#include <cstdarg>
        extern "C" double add(long a, long b, long c, long d, long e, long f, long g, ...) {
            va_list rest; va_start(rest, g);
            double sum = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g;
            for (int i = 0; i < 9; i++) sum += i * va_arg(rest, double);
            return sum;
        }
        extern "C" void *caller() { return __builtin_return_address(0); }
        extern "C" void fail() { throw 7; }""",
    )
    site.write(
        "main.cc",
        """#include <csetjmp>
        #include <cstdio>
        #include <dlfcn.h>
        #include <thread>
        extern "C" { double add(long, long, long, long, long, long, long, ...); }
        extern "C" void *caller(), fail();
        void sum() { printf("%g ", add(1, 2, 3, 4, 5, 6, 7, .1, .2, .3, .4, .5, .6, .7, .8, .9)); }
        int main() {
            sum(); sum(); std::thread(sum).join();
            printf("%ld %d\\n", (char *)caller() - (char *)main, dlsym(0, "puts") == (void *)puts);
            try { fail(); } catch (int number) { printf("%d\\n", number); }
            jmp_buf back;
            if (!setjmp(back)) longjmp(back, 1);
        }""",
    )
    succeed(site.plain("g++ -shared -fPIC lib.cc -o lib.so && g++ main.cc ./lib.so -o program"))
    assert site.same(["./program"]).endswith(" 1\n7\n")
    (counts,) = counted(site)
    assert [counts[name] for name in ("add", "fail", "longjmp", "puts")] == [3, 1, 1, None]


def test_what_cannot_be_seen(site, library):
    site.archive("part", "int part(void) { return 0; }")
    source = DECLARED + "int part(void); int main(void) { return twice(-2) + part(); }"
    site.same([site.program(source, library, "-lpart")])
    site.same([site.program(source, library, "-lpart", "-fno-plt")])
    assert counted(site) == [{"twice": 1}, {}]


def test_plugins_that_come_and_go_and_calls_in_destructors(site, library):
    plugin = DECLARED + "void f(void) { next(0); } __attribute__((destructor)) g() { next(0); }"
    site.library("plugin", plugin, library)
    source = """int main(void) {
        for (int i = 0; i < 100; i++) {
            void *plugin = dlopen("libplugin.so", i % 2 ? RTLD_NOW : RTLD_LAZY);
            ((void (*)(void))dlsym(plugin, "f"))();
            if (i < 99) dlclose(plugin);
        }
    }"""
    site.same([site.program(source)])
    assert functions(site) == {"next": ("called", 200)}


@pytest.mark.parametrize(
    "ending, expected",
    [
        ("_exit(0)", [{"next": 1}]),
        ("_Exit(0)", [{"next": 1}]),
        ("raise(9)", []),
        ('execl("/bin/true", "true", NULL)', []),
    ],
)
def test_an_end_without_exit_loses_at_most_the_counts(site, library, ending, expected):
    program = site.program(DECLARED + f"int main(void) {{ next(0); {ending}; }}", library)
    assert site.tracked([program]) == site.plain([program])
    assert counted(site) == expected and "libnext.so" in names(site.start()["libraries"])


def test_a_child_that_outlives_its_parent_adds_its_own(site, library):
    source = """int main(void) {
        int ends[2];
        pipe(ends); next(0);
        if (fork()) return 0;
        close(ends[1]); read(ends[0], ends, 1);
        next(0); next(0);
    }"""
    site.same([site.program(DECLARED + source, library)])
    assert functions(site, "calls, processes, most_calls") == {"next": (3, 1, 3)}


@pytest.mark.parametrize("size", [8, 1 << 16])
def test_a_program_cannot_tell_also_after_a_restart_by_the_guard(site, size):
    site.configure("level = calls\ncount_points = *")
    site.same([site.program(INTROSPECTS, tls_library(site, "some", size)), "a b"])
    assert counted(site)[0]["fcntl"] == 32


def test_a_binding_in_a_sandbox_makes_no_system_call(site, library):
    source = "int main(void) { confine(); syscall(SYS_exit_group, next(-1)); }"
    site.same([site.program(DECLARED + seccomp_filter("exit_group") + source, library)])


@pytest.mark.needs_packages
def test_gdb_steps_into_a_counted_function_under_a_counted_shell(site, library):
    site.configure("level = calls")
    site.program(CALLS_ONE, library, "-g")
    commands = "-ex 'break next' -ex run -ex backtrace -ex delete -ex continue"
    output = succeed(site.tracked(f"gdb -batch {commands} ./program"))
    assert "in main (" in output and "exited normally" in output


def test_past_the_limit_functions_work_and_the_run_is_marked(site, library):
    count = 33_000
    site.write(
        "many.s", "".join(f".globl f{n}; .type f{n}, @function; f{n}: ret\n" for n in range(count))
    )
    site.write(
        "main.s",
        ".globl main; main:\n"
        + "".join(f"call f{n}@PLT\n" for n in range(count))
        + "xor %eax, %eax; ret\n",
    )
    succeed(site.plain("gcc -shared many.s -o libnext.so && gcc main.s ./libnext.so -o program"))
    site.same(["./program"])
    site.collect()
    assert site.query(
        "SELECT count(*), sum(calls)::int, bool_and(is_partial) FROM census.run_functions"
    ) == [(32_767, 32_767, True)]


@pytest.mark.needs_packages
def test_numpy_tells_which_routine_it_called(site):
    site.configure("level = calls")
    site.same([PYTHON, "-c", "import numpy as n; n.linalg.solve(n.eye(3), n.ones(3))"])
    found = functions(site, "seen_as, calls, family")
    assert found["dgesv_"] == ("called", 1, "LAPACK") and found["zgesv_"][0] == "referenced"


@pytest.mark.uses_libc
@pytest.mark.needs_packages
def test_a_job_is_summed_over_its_ranks_with_the_least_and_the_most(site, library):
    source = """int main(void) {
        int rank = atoi(getenv("PMI_RANK"));
        for (int i = 0; i < 10 * (rank + 1);) i = next(i);
        return rank ? idle() : 0;
    }"""
    site.program(DECLARED + source, library)
    for job in ("77", "78"):
        succeed(site.tracked("mpiexec.mpich -launcher fork -n 3 ./program", {"SLURM_JOB_ID": job}))
        site.collect()
    columns = "function calls least_calls most_calls launches"
    assert site.report("functions --job 77", columns) == [
        ("next", 60, 10, 30, 1),
        ("idle", 2, 0, 1, 1),
    ]
    assert site.report("functions --top 1", columns) == [("next", 120, 10, 30, 2)]
    assert site.report("functions --user nobody") == []


@pytest.mark.uses_libc
def test_ranks_on_other_nodes_and_counts_that_are_made_up(site):
    for key, host in enumerate(["n1", "n2"]):
        spool.append(site, spool.start("/program", spool.variables(**JOB), key=key, host=host))
    for _ in range(3):
        spool.append(site, spool.detail("/a.so", "f", 2**64 - 1, key=0))
        spool.append(site, spool.detail("/a.so", "g", 4, key=1), spool.detail("/a.so", "", 1))
        assert "Set aside 1" in site.collect()
    assert site.report("functions", "function calls least_calls") == [
        ("f", 2**62 - 1, 0),
        ("g", 12, 0),
    ]


@pytest.mark.uses_libc
def test_a_mistake_widens_nothing_and_an_idle_pattern_is_named(site, library):
    site.configure("level = calls\nfunktions = idle")
    site.same([site.program(CALLS_ONE, library)])
    assert counted(site) == []
    site.configure("[rule]\nlevel = exit\nfunctions = next")
    status, _, stderr = site.libcensus("config", "check")
    assert status == 0 and ":3: warning: 'functions' has no effect" in stderr


def test_the_exit_of_a_namespace_that_has_gone_is_not_taken(site, library):
    site.library("plugin", "void end(void) { _exit(1); }")
    source = f"""int main(void) {{
        dlclose(dlmopen(LM_ID_NEWLM, "{site.dir}/libplugin.so", RTLD_NOW));
        _exit(0);
    }}"""
    site.same([site.program(source, "-Wl,-z,now")])


def test_the_counters_stay_out_of_a_core(site, library):
    program = site.program('int main(void) { execlp("cat", "cat", "/proc/self/smaps", NULL); }')
    site.configure("level = calls")
    shared = [
        part for part in succeed(site.tracked([program])).split("VmFlags:") if " sh " in part[:60]
    ]
    assert sum(" dd " in part[:60] for part in shared) == 2
