"""A process that was asked to prints its stacks at a fatal signal, and then dies of it."""

import re
import signal

import pytest
from debugger import GDB, gdb_frames, our_frames
from harness import JOB, NOBODY, PYTHON, as_user, succeed

pytestmark = pytest.mark.of_the_command

CRASHER = r"""#include <libcensus.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#define KEPT __attribute__((noinline))
volatile int *nowhere;
volatile double zero;
static inline void store(int value) { *nowhere = value; }
KEPT int solve(int value) { store(value); return value + 1; }
KEPT int descend(int n) { volatile char room[200]; room[0] = n; return descend(n + 1) + room[0]; }
KEPT void *idle(void *unused) { sigset_t all; sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, 0); for (;;) pause(); }
KEPT void *overflow(void *unused) { return (void *)(long)descend(0); }
KEPT void *fault(void *unused) { solve(1); return 0; }
KEPT void spoil_heap(void) { char *volatile a = malloc(2000); memset(a, 0x7f, 4000);
    a = malloc(3000); puts(a); }
KEPT double divide(double x) { return x / zero; }
KEPT void show(void) { LIBCENSUS_BACKTRACE(); }
KEPT void *late_fault(void *unused) { usleep(20000); solve(1); return 0; }
void again(int number) { raise(number); }
void on_child(int number) { puts("SIGCHLD"); }
int main(int count, char **words) {
    pthread_t threads[8];
    pthread_create(threads, 0, idle, 0);
    pthread_create(threads, 0, idle, 0);
    usleep(20000);
    switch (words[1][0]) {
    case 's': solve(count); break;
    case 'o': descend(0); break;
    case 't': pthread_create(threads, 0, overflow, 0); pthread_join(*threads, 0); break;
    case 'a': for (int i = 0; i < 8; i++) pthread_create(threads + i, 0, fault, 0); pause();
    case 'e': pthread_create(threads, 0, fault, 0); usleep(20000); return 0;
    case 'h': spoil_heap(); break;
    case 'd': printf("%f\n", divide(count)); break;
    case 'n': ((void (*)(void))nowhere)(); break;
    case 'f': while (dup(0) >= 0); solve(count); break;
    case 'm': pthread_create(threads, 0, late_fault, 0); pthread_exit(0);
    case 'r': sigaction(SIGSEGV, &(struct sigaction){.sa_handler = again, .sa_flags = SA_RESETHAND},
        0); solve(count); break;
    case 'c': close(2); fopen("data", "w"); solve(count); break;
    case 'k': raise(SIGTERM); break;
    case 'w': signal(SIGCHLD, on_child); errno = 5; show(); printf("%d ", errno);
        printf("%d\n", wait(0)); break;
    }
    puts("end");
}"""


def crasher(site, *flags):
    return site.program(CRASHER, "-O2", "-g", f"-I{site.prefix}/include", "-pthread", *flags)


def with_backtrace(site, *command, options=("--backtrace",), **more):
    return site.libcensus("run", *options, "--", *command, **more)


def functions(outcome, file="program.c"):
    return [name for name, _ in our_frames(outcome.stderr, file)]


def files(site, directory="."):
    return sorted((site.dir / directory).glob("libcensus-crash.*"))


@pytest.mark.parametrize(
    "case, died_of, words, stack",
    [
        ("segv", signal.SIGSEGV, "segmentation fault at 0x0", "store solve main"),
        ("overflow", signal.SIGSEGV, "stack overflow", "descend main"),
        ("thread", signal.SIGSEGV, "stack overflow", "descend"),
        ("all at once", signal.SIGSEGV, "SIGSEGV", "store solve fault main"),
        ("exit meanwhile", signal.SIGSEGV, "SIGSEGV", "store solve fault main"),
        ("main has ended", signal.SIGSEGV, "SIGSEGV", "store solve late_fault"),
        ("reset handler", signal.SIGSEGV, "SIGSEGV", "store solve main"),
        ("heap", signal.SIGABRT, "SIGABRT", "spoil_heap main"),
        ("null function", signal.SIGSEGV, "SIGSEGV", "main"),
    ],
)
def test_each_thread_is_shown_and_the_signal_stays(site, case, died_of, words, stack):
    outcome = with_backtrace(site, crasher(site), case, env=JOB | {"PMI_RANK": "3"})
    assert (outcome.status, outcome.stdout) == (-died_of, "")
    assert outcome.stderr.count("libcensus: program, pid ") == 1 and words in outcome.stderr
    found = list(dict.fromkeys(functions(outcome)))
    assert found[0] == stack.split()[0] and set(found) >= {"idle", *stack.split()}
    (file,) = files(site)
    assert file.name.startswith("libcensus-crash.77.") and file.name in outcome.stderr
    assert file.stat().st_size < 4000 and file.stat().st_mode & 0o777 == 0o600
    printed = re.findall(r"^\[rank 3\] (thread .*|  #.*)$", outcome.stderr, re.M)
    assert file.read_text().splitlines()[-len(printed) :] == printed


SOURCES = {
    "solver.c": """volatile int *nowhere;
        volatile int turns; static void store(int value) { turns++; *nowhere = value; }
        __attribute__((noinline)) int step(int n) { for (int i = 0; i < n; i++)
            store(i); return n; }
        int main(int count, char **words) {
            return step(count) + 1; }""",
    "solver.cc": """namespace grid { template <class T> struct Cell { volatile T *value = nullptr;
            volatile int turns = 0; void set(T given) { turns++; *value = given; }
            __attribute__((noinline)) int step(int n) {
                set(n); return n; } }; }
        grid::Cell<double> cell;
        int main(int count, char **) {
            return cell.step(count) + 1; }""",
    "solver.f90": """module grid
        contains
          subroutine step(cell)
            integer, pointer, volatile :: cell
            print *, 'step'
            cell = 3
          end subroutine
        end module
        program solver
          use grid
          integer, pointer, volatile :: cell => null()
          call step(cell)
          print *, cell
        end""",
}


@pytest.mark.needs_packages
@pytest.mark.parametrize(
    "compiler, file",
    [
        ("gcc", "solver.c"),
        ("gcc -flto", "solver.c"),
        ("clang", "solver.c"),
        ("g++", "solver.cc"),
        ("clang++", "solver.cc"),
        ("gfortran", "solver.f90"),
    ],
)
def test_the_frames_of_optimised_code_are_gdbs(site, compiler, file):
    site.write(file, SOURCES[file])
    succeed(site.plain(f"{compiler} -O2 -g -fomit-frame-pointer {file} -o solver"))
    commands = ["-ex", "set backtrace past-main on", "-ex", "run", "-ex", "bt"]
    truth = gdb_frames(site.plain([*GDB, *commands, "./solver"]).stdout, file)
    outcome = with_backtrace(site, "./solver")
    assert outcome.status == -signal.SIGSEGV and len(truth) >= 3
    assert our_frames(outcome.stderr, file) == truth


@pytest.mark.needs_packages
def test_gfortrans_handler_still_runs_also_after_an_overflow(site):
    source = """recursive subroutine down(n)
          integer, volatile :: room(50)
          room = n
          call down(n + 1)
          print *, room
        end
        call down(1)
        end"""
    site.write("deep.f90", source)
    succeed(site.plain("gfortran -O2 -g deep.f90 -o deep"))
    outcome = with_backtrace(site, "sh", "-c", "ulimit -s 256; exec ./deep")
    assert outcome.status == -signal.SIGSEGV
    assert "Program received signal SIGSEGV" in outcome.stderr
    assert functions(outcome, "deep.f90")[0] == "down"


def test_floating_point_errors_trap_only_with_the_option(site):
    program = crasher(site)
    assert with_backtrace(site, program, "divide") == (0, "inf\nend\n", "")
    outcome = with_backtrace(site, program, "divide", options=["--fpe"])
    assert outcome.status == -signal.SIGFPE and "floating-point division by zero" in outcome.stderr
    assert functions(outcome)[:2] == ["divide", "main"]


HANDLER = r"""#include <setjmp.h>
#include <signal.h>
sigjmp_buf back;
void recover(int number) { siglongjmp(back, 1); }
int main(void) {
    struct sigaction old, own = {.sa_handler = recover};
    sigaction(SIGSEGV, &own, &old);
    printf("%d %d %d\n", old.sa_handler == SIG_DFL, old.sa_flags,
        signal(SIGBUS, SIG_IGN) == SIG_DFL);
    if (!sigsetjmp(back, 1)) *(volatile int *)0 = 1;
    raise(SIGBUS);
    puts("recovered"); fflush(stdout);
    sigaction(SIGSEGV, &old, 0);
    *(volatile int *)0 = 1;
}"""


@pytest.mark.parametrize("flags", [(), ("-fno-plt", "-Wl,-z,now")])
def test_a_program_sees_no_handler_but_its_own(site, flags):
    program = site.program(HANDLER, "-g", *flags)
    plain, outcome = site.plain([program]), with_backtrace(site, program)
    assert outcome[:2] == plain[:2] == (-signal.SIGSEGV, "1 0 1\nrecovered\n")
    assert functions(outcome) == ["main"]


@pytest.mark.needs_packages
def test_java_and_python_keep_their_handlers(site):
    source = """class Null { static int size(int[] a) { return a.length; }
        public static void main(String[] words) { int caught = 0;
            for (int i = 0; i < 20000; i++)
                try { size(i % 100 == 0 ? null : new int[1]); }
                catch (NullPointerException e) { caught++; }
            System.out.println(caught); } }"""
    site.write("Null.java", source)
    assert with_backtrace(site, "java", "Null.java") == (0, "200\n", "")
    crash = "import ctypes; ctypes.string_at(0)"
    outcome = with_backtrace(site, PYTHON, "-X", "faulthandler", "-c", crash)
    assert outcome.status == -signal.SIGSEGV
    assert "Fatal Python error" in outcome.stderr and "ffi_call" in outcome.stderr


def test_stripped_code_shows_an_offset_until_its_debug_file_is_there(site):
    program = crasher(site)
    succeed(site.plain("objcopy --only-keep-debug program kept && strip program"))
    offset = re.search(r"#0  \?\? \(program\+(0x\w+)\)", with_backtrace(site, program, "s").stderr)
    assert succeed(site.plain(["addr2line", "-fe", "kept", offset[1]])).startswith("store\n")
    succeed(site.plain("objcopy --add-gnu-debuglink=kept program"))
    assert functions(with_backtrace(site, program, "s"))[:3] == ["store", "solve", "main"]


@pytest.mark.needs_root
def test_a_debug_file_is_found_by_build_id(site):
    crasher(site, "-Wl,--build-id=0xabcdef0123456789")
    script = f"""mkdir -p debug/debug/.build-id/ab
        objcopy --only-keep-debug program debug/debug/.build-id/ab/cdef0123456789.debug
        strip program
        mount -t overlay -o lowerdir=debug:/usr/lib none /usr/lib
        {site.prefix}/bin/libcensus run --backtrace ./program s"""
    outcome = site.plain(["unshare", "--mount", "sh", "-ec", script])
    assert functions(outcome)[:3] == ["store", "solve", "main"]


def test_nothing_changes_unless_the_user_asks(site):
    program = crasher(site)
    site.same([program, "s"], status=-signal.SIGSEGV)
    site.same([program, "s"], {"LIBCENSUS_BACKTRACE": "0"}, status=-signal.SIGSEGV)
    site.same(["grep", "SigCgt", "/proc/self/status"])
    site.same([program, "kill"], {"LIBCENSUS_BACKTRACE": "1"}, status=-signal.SIGTERM)
    assert not files(site) and not site.records("crash")


def test_the_variable_chooses_signals_and_the_directory(site):
    variables = {"LIBCENSUS_BACKTRACE": "term", "LIBCENSUS_BACKTRACE_DIR": "new"}
    outcome = site.tracked([crasher(site), "kill"], variables)
    assert outcome.status == -signal.SIGTERM and "main" in functions(outcome)
    assert len(files(site, "new")) == 1 and not site.records("crash")

    outcome = site.tracked(["./program", "s"], variables | {"LIBCENSUS_BACKTRACE_DIR": "/dev/null"})
    assert outcome.status == -signal.SIGSEGV and "cannot write /dev/null/" in outcome.stderr


@pytest.mark.needs_root
def test_it_needs_no_privilege_and_a_wrapper_adds_no_second_trace(site):
    outcome = with_backtrace(site, "timeout", "60", crasher(site), "s", **as_user(NOBODY))
    assert outcome.status == -signal.SIGSEGV and len(files(site)) == 1
    assert functions(outcome)[:2] == ["store", "solve"]


def test_a_process_that_has_used_up_its_descriptors_is_shown(site):
    outcome = with_backtrace(site, "sh", "-c", f"ulimit -n 64; exec {crasher(site)} full")
    assert outcome.status == -signal.SIGSEGV and functions(outcome)[:2] == ["store", "solve"]


def test_nothing_is_printed_into_a_file_that_has_taken_the_place_of_stderr(site):
    assert with_backtrace(site, crasher(site), "close") == (-signal.SIGSEGV, "", "")
    assert (site.dir / "data").read_text() == "" and len(files(site)) == 1


def test_a_program_writes_its_own_stack_and_goes_on(site):
    program = crasher(site)
    outcome = with_backtrace(site, program, "write")
    assert outcome[:2] == (0, "5 -1\nend\n") and not files(site)
    assert functions(outcome) == ["show", "main"] and "#0  show" in outcome.stderr
    assert "./program(+0x" in site.plain([program, "write"]).stderr


@pytest.mark.needs_packages
def test_fortran_writes_its_own_stack(site):
    source = "program own\ncall libcensus_point('libcensus.backtrace')\nprint '(a)', 'end'\n"
    site.write("own.F90", source + "contains\n#include <libcensus.h>\nend\n")
    succeed(site.plain(f"gfortran -g -I{site.prefix}/include own.F90 -o own"))
    outcome = with_backtrace(site, "./own")
    assert outcome[:2] == (0, "end\n") and our_frames(outcome.stderr, "own.F90")[0] == ("own", 2)


def test_the_top_frames_are_recorded_where_tracking_is_on(site):
    flags = site.install("lib", "solver", "void check(void) { abort(); }", "-g")
    program = site.program("void check(void); int main(void) { check(); }", "-g", *flags)
    assert site.tracked([program], JOB | {"LIBCENSUS_BACKTRACE": "1"}).status == -signal.SIGABRT
    site.collect()
    (run,) = site.runs()
    assert (run.signal, run.crashes, run.exit_status) == (signal.SIGABRT, 1, None)
    assert run.frames[2:4] == ["check (libsolver.so)", "main (program)"]
    rows = site.report("crashes", "kind crashes library function")
    assert ("program", 1, "libsolver.so", "check") in rows
    account = succeed(site.with_database("report", "job", "77", "--format=json"))
    assert "crashed: SIGABRT" in account and "check (libsolver.so)" in account
