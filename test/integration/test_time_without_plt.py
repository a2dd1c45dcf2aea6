"""libcensus run --time sees calls without the PLT, and says where pointers may hide calls."""

import pytest
from detail import NEXT
from hard_returns import CASES, build_case, check_case, patterns_of
from harness import succeed
from timed_runs import calls_in, figures, run_line

HIDDEN = "without any calls through pointers"

CALLS = """int next(int);
int main(int count, char **words) {
    int sum = 0;
    for (int i = 0; i < 7; i++) sum = next(sum);
    return sum != 7 || strlen(words[0]) != 9;
}"""

# Its own address of the function is one that no relocation reaches.
KNOWS_ITSELF = """static int own(int i) { return i + 1; }
int next(int) __attribute__((alias("own")));
int is_next(int (*function)(int)) { return function == own; }"""

TAKES_ADDRESS = {
    "in code": "int (*pointer)(int) = next;",
    "in data": "static int (*volatile pointer)(int) = next;",
    "from dlsym": 'int (*pointer)(int) = dlsym(RTLD_DEFAULT, "next");',
    "into a vector": """int (*pointer)(int);
        __asm__("pinsrq $0, next@GOTPCREL(%%rip), %%xmm0; movq %%xmm0, %0"
                : "=r"(pointer) : : "xmm0");""",
}

PLUGIN = """int next(int); extern int nested;
int run(void) { return next(nested); }"""
HOST = """int next(int);
int main(void) {
    int (*run)(void) = dlsym(dlopen("libplugin.so", RTLD_LAZY), "run");
    return run() + next(0) != 2;
}"""


@pytest.mark.parametrize(
    "flags",
    [
        "-O0",
        "-O2 -no-pie -fno-pie",
        pytest.param("-O2 -fuse-ld=gold", marks=pytest.mark.needs_packages),
        pytest.param("-O2 -fuse-ld=lld", marks=pytest.mark.needs_packages),
        pytest.param("-O2 -fuse-ld=mold", marks=pytest.mark.needs_packages),
    ],
)
def test_calls_without_the_plt_are_timed(site, flags):
    site.program(CALLS, "-fno-plt", *flags.split(), site.library("next", NEXT))
    rows = figures(site, "--time next,strlen ./program")
    assert calls_in(rows) == {"next": 7, "strlen": 1}
    assert all(row["seconds"] > 0 and row["note"] is None for row in rows.values())


@pytest.mark.parametrize("name", CASES)
def test_the_hard_returns_hold_without_the_plt(site, name):
    build_case(site, CASES[name], "gcc -fno-plt")
    for patterns in (patterns_of(CASES[name]), "*"):
        check_case(CASES[name], figures(site, f"--time '{patterns}' ./program"))


def test_a_plugins_tail_call_is_timed_and_its_variable_is_no_function(site):
    site.library("plugin", PLUGIN, "-O2", "-fno-plt")
    site.program(HOST, site.library("next", NEXT + "int nested;"))
    assert calls_in(figures(site, "--time 'ne*' ./program")) == {"next": 2}
    assert "pointers" not in site.plain(run_line(site, "--time 'ne*' ./program")).stderr


def test_a_weak_function_is_timed_if_it_is_there(site):
    source = """__attribute__((weak)) int next(int), nowhere(int);
        int main(void) { return nowhere ? nowhere(1) : next ? next(-1) : 1; }"""
    site.program(source, "-O2", "-Wl,--no-as-needed", site.library("next", NEXT))
    assert calls_in(figures(site, "--time next,nowhere ./program")) == {"next": 1}


@pytest.mark.parametrize("how", TAKES_ADDRESS)
def test_a_pointer_keeps_its_value_and_the_figures_say_what_they_lack(site, how):
    source = f"""int next(int), is_next(int (*)(int)), elsewhere(void);
        int main(void) {{
            {TAKES_ADDRESS[how]}
            return !is_next(pointer) || pointer(next(elsewhere())) != 3;
        }}"""
    caller = site.library("caller", "int next(int); int elsewhere(void) { return next(0); }")
    site.program(source, "-fno-plt", caller, site.library("next", KNOWS_ITSELF))
    succeed(site.plain("./program"))
    rows = figures(site, "--time next,is_next ./program")
    assert (rows["next"]["note"], rows["is_next"]["note"]) == (HIDDEN, None)


@pytest.mark.parametrize("other_code", ["-fplt", "-fno-plt"])
def test_a_pointer_keeps_its_value_in_the_large_code_model(site, other_code):
    site.write("small.c", "int next(int); int small(void) { return next(0) + 1; }")
    succeed(site.plain(f"gcc -c {other_code} small.c"))
    source = """int next(int), small(void); int (*volatile pointer)(int) = next;
        int main(void) { return next(small()) != 3 || pointer != next; }"""
    site.program(source, "-O2", "-mcmodel=large", "small.o", site.library("next", NEXT))
    succeed(site.plain("./program"))
    status, _, stderr = site.plain(run_line(site, "--time next ./program"))
    assert status == 0 and "pointers to next" in stderr


def test_a_weak_function_may_come_from_a_later_library(site):
    source = "__attribute__((weak)) int next(int); int use(int i) { return next ? next(i) : i; }"
    libraries = site.library("use", source, "-O2"), site.library("next", NEXT)
    site.program("int next(int), use(int); int main() { return use(use(next(-3))); }", *libraries)
    assert calls_in(figures(site, "--time next ./program")) == {"next": 3}


@pytest.mark.needs_packages
def test_a_trace_sees_a_write_that_is_not_the_c_librarys(site):
    source = "ssize_t write(int file, const void *bytes, size_t size) { return 7; }"
    site.program(
        'int main() { return write(1, "", 0) - 7; }', "-fno-plt", site.library("io", source)
    )
    row = figures(site, "--trace trace ./program")["write"]
    assert (row["calls"], row["library"]) == (1, f"{site.dir}/libio.so")


def test_a_function_without_a_row_is_named_in_a_remark(site):
    source = "int next(int); int (*volatile pointer)(int) = next; int main() { pointer(getpid()); }"
    site.program(source, site.library("next", NEXT))
    stderr = site.plain(run_line(site, "--time next,getpid ./program")).stderr
    assert stderr.endswith("the program has pointers to next\n") and HIDDEN not in stderr


def test_past_the_limit_of_pointers_every_function_is_unsure(site):
    names = [f"f{number}" for number in range(8200)]
    library = site.library("many", NEXT + "".join(f"void {name}(void) {{}}" for name in names))
    declarations = ", ".join(name + "(void)" for name in names)
    table = f"void {declarations}; void (*table[])(void) = {{{', '.join(names)}}};"
    site.program(table + CALLS, library)
    assert figures(site, "--time 'next,f*' ./program")["next"]["note"] == HIDDEN
    stderr = site.plain(run_line(site, "--time 'f1*,f4321' ./program")).stderr
    assert "pointers to f4321, f1" in stderr and stderr.endswith(" and more\n")


def test_the_tables_are_read_only_again(site):
    source = """int next(int);
        int main(void) {
            next(0);
            return system("grep program /proc/$PPID/maps | cut -d' ' -f2");
        }"""
    site.program(source, "-fno-plt", site.library("next", NEXT))
    plain = succeed(site.plain("./program"))
    assert calls_in(figures(site, "--time next ./program", stdout=plain)) == {"next": 1}
