"""Programs that a tool breaks if it takes over returns carelessly. Each checks its own results."""

from collections import namedtuple

from harness import succeed
from programs import HEADERS

# `timed` has the calls that must all be timed, and `counted` those that must be marked.
Case = namedtuple("Case", "library program timed counted flags", defaults=[{}, ""])

COMMON = """#include <assert.h>
#include <complex.h>
#include <execinfo.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/time.h>
#include <ucontext.h>
struct big { long parts[9]; };
struct mixed { double real; long whole; };
struct floats { float a, b, c, d; };
typedef double vector __attribute__((vector_size(16)));
"""

CALL_BACK = "int call(int (*back)(void)) { return back() + 1; }"

ARGUMENTS = Case(
    """long many(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
        return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j; }
    double reals(int count, ...) {
        va_list list; va_start(list, count); double sum = 0;
        for (int i = 1; i <= count; i++) sum += i * va_arg(list, double);
        return sum; }
    struct big by_value(struct big big) { big.parts[8] += big.parts[0]; return big; }
    struct mixed both(void) { return (struct mixed){1.5, 7}; }
    struct floats four(void) { return (struct floats){1, 2, 3, 4}; }
    __int128 wide(__int128 number) { return number * 3; }
    long double complex turn(long double complex number) { return number * I; }
    vector add(vector a, vector b) { errno = EDOM; return a + b; }""",
    """long many(long, long, long, long, long, long, long, long, long, long);
    double reals(int, ...); struct big by_value(struct big); struct mixed both(void);
    struct floats four(void); __int128 wide(__int128); vector add(vector, vector);
    long double complex turn(long double complex);
    int main(void) {
        for (int round = 0; round < 2; round++) {
            assert(many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10) == 385);
            assert(reals(10, 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.) == 385);
            assert(by_value((struct big){{4, [8] = 5}}).parts[8] == 9);
            struct mixed pair = both();
            struct floats all = four();
            assert(pair.real == 1.5 && pair.whole == 7 && all.a == 1 && all.d == 4);
            assert(wide(((__int128)5 << 64) + 2) == ((__int128)15 << 64) + 6);
            assert(turn(1 + 2 * I) == -2 + I);
            vector sum = add((vector){1, 2}, (vector){10, 20});
            assert(sum[0] == 11 && sum[1] == 22 && errno == EDOM);
        }
    }""",
    dict.fromkeys("many reals by_value both four wide turn add".split(), 2),
)

LONGJMP = Case(
    CALL_BACK,
    """int call(int (*)(void));
    static jmp_buf target;
    static int leap(void) { longjmp(target, 1); }
    static int nest(void) { return call(leap) + 1; }
    static int stay(void) { return 1; }
    int main(void) {
        for (volatile int round = 0; round < 5000; round++)
            if (!setjmp(target)) call(nest), abort();
        assert(call(stay) == 2);
    }""",
    {"call": 10001},
    {"_setjmp": 5000, "longjmp": 5000},
)

FORKS = Case(
    CALL_BACK,
    """int call(int (*)(void));
    static int split(void) { return fork() != 0; }
    int main(void) {
        int status;
        for (int round = 0; round < 3; round++) {
            if (!vfork()) execl("/none", "none", NULL), _exit(7);
            assert(wait(&status) > 0 && WEXITSTATUS(status) == 7);
        }
        if (call(split) == 1) _exit(8);
        assert(wait(&status) > 0 && WEXITSTATUS(status) == 8);
    }""",
    {"call": 1, "wait": 4},
    {"vfork": 3, "execl": 3},
)

CANCELLATION = Case(
    CALL_BACK,
    """int call(int (*)(void));
    static int cleaned;
    static void clean(void *unused) { cleaned++; }
    static int block(void) { for (;;) pause(); }
    static int leave(void) { pthread_exit(PTHREAD_CANCELED); }
    static void *work(void *end) {
        pthread_cleanup_push(clean, NULL);
        call(end);
        pthread_cleanup_pop(0);
        return NULL;
    }
    int main(void) {
        for (int round = 0; round < 20; round++) {
            pthread_t thread;
            void *result;
            pthread_create(&thread, NULL, work, round % 2 ? block : leave);
            pthread_cancel(thread);
            assert(!pthread_join(thread, &result) && result == PTHREAD_CANCELED);
        }
        assert(cleaned == 20);
    }""",
    {"pthread_join": 20},
    {"call": 20},
    "-fexceptions",
)

SIGNALS = Case(
    "int next(int i) { return i + 1; } int in_handler(int i) { return i + 1; }",
    """int next(int), in_handler(int);
    static volatile int handled;
    static sigjmp_buf target;
    static void handle(int number) {
        if (handled == 200) return;
        handled = in_handler(handled);
        if (handled % 10 == 0) siglongjmp(target, 1);
    }
    int main(void) {
        static char room[1 << 17];
        sigaltstack(&(stack_t){room, 0, sizeof room}, NULL);
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
        if (!sigsetjmp(target, 1))
            setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
        for (int i = 0; handled < 200; i++) assert(next(i) == i + 1);
        signal(SIGALRM, SIG_IGN);
        for (int i = 0; i < 3; i++) assert(getppid());
        for (int i = 0; i < 100000;) i = next(i);
    }""",
    {"getppid": 3},
    {"siglongjmp": 20},
)

# dlopen finds a library by the RUNPATH of its caller, which after this jump is the program.
TAIL_CALLS = Case(
    """int first(const char *text) { return puts(text); }
    void *open_it(const char *name) { return dlopen(name, RTLD_NOW); }""",
    """int first(const char *); void *open_it(const char *);
    int main(void) {
        for (int i = 0; i < 4; i++) assert(first("") >= 0);
        assert(open_it("libplugin.so"));
    }""",
    {"first": 4, "puts": 4},
    {"dlopen": 1, "open_it": 1},
)

TAIL_CALL_WITHOUT_PLT = Case(
    """__attribute__((noplt)) void *dlopen(const char *, int);
    void *open_it(const char *name) { return dlopen(name, RTLD_NOW); }""",
    """void *open_it(const char *);
    int main(void) {
        Dl_info place;
        assert(open_it("libplugin.so"));
        assert(dladdr(dlsym(RTLD_DEFAULT, "dlopen"), &place) && strstr(place.dli_fname, "libc.so"));
    }""",
    {},
    {"dlopen": 1, "open_it": 1},
)

COROUTINES = Case(
    CALL_BACK,
    """int call(int (*)(void));
    static ucontext_t one, other;
    static int yield(void) { swapcontext(&other, &one); return 1; }
    static int resume(void) { swapcontext(&one, &other); return 2; }
    static void work(void) { for (;;) assert(call(yield) == 2); }
    int main(void) {
        static char room[1 << 17];
        getcontext(&other);
        other.uc_stack = (stack_t){room, 0, sizeof room};
        makecontext(&other, work, 0);
        for (int round = 0; round < 100; round++) assert(call(resume) == 3);
    }""",
    {"makecontext": 1},
    {"swapcontext": 200},
)

BACKTRACES = Case(
    CALL_BACK,
    """int call(int (*)(void));
    int inner(void) {
        void *frames[32];
        int found = 0;
        for (int i = 0, count = backtrace(frames, 32); i < count; i++) {
            Dl_info place;
            if (dladdr(frames[i], &place) && place.dli_sname)
                found += !strcmp(place.dli_sname, "outer") + !strcmp(place.dli_sname, "main");
        }
        return found;
    }
    __attribute__((noinline)) int outer(void) { return call(inner) + 1; }
    int main(void) { assert(call(outer) == 2 + 3); }""",
    {"call": 2},
    {"backtrace": 1},
    "-rdynamic",
)

CASES = {
    "arguments and results": ARGUMENTS,
    "longjmp": LONGJMP,
    "vfork and fork": FORKS,
    "cancellation": CANCELLATION,
    "signals": SIGNALS,
    "tail calls": TAIL_CALLS,
    "a tail call without the PLT": TAIL_CALL_WITHOUT_PLT,
    "coroutines": COROUTINES,
    "backtraces": BACKTRACES,
}


def build_case(site, case, compiler="gcc"):
    site.write("library.c", HEADERS + COMMON + case.library)
    site.write("program.c", HEADERS + COMMON + case.program)
    compile_c = f"{compiler} -O2 {case.flags}"
    succeed(
        site.plain(
            f"""{compile_c} -shared -fPIC library.c -o libcase.so &&
            {compile_c} -shared -xc /dev/null -o libplugin.so &&
            {compile_c} program.c -o program -L. -lcase -Wl,-rpath,{site.dir}"""
        )
    )


def patterns_of(case):
    return ",".join([*case.timed, *case.counted, "next", "in_handler", "pause"])


def check_case(case, rows):
    if "next" in rows:
        assert rows["next"]["seconds"] >= 0.9 * rows["next"]["own"]
    for name, calls in case.timed.items():
        assert (name, rows[name]["calls"], rows[name]["note"]) == (name, calls, None)
    for name, calls in case.counted.items():
        assert rows[name]["calls"] == calls and "only counted" in rows[name]["note"], rows[name]
