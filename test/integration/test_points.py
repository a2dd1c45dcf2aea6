"""The points of libcensus.h."""

import re

import pytest
from detail import POINTS
from harness import succeed
from programs import HEADERS

FORTRAN = """      program main
        implicit none
        integer :: round
        character(8) :: solver
        do round = 1, 10
          solver = merge('gmres', 'cg   ', mod(round, 2) == 0)
          call libcensus_point('restart')
          call libcensus_point('size', round)
          call libcensus_point('solver', solver)
        end do
      contains
#include <libcensus.h>
      end program
"""
STRICT = "-O2 -Wall -Wextra -pedantic -Werror"


def build(site, source, line="gcc program.c"):
    site.write(next(word for word in line.split() if word.startswith("program.")), source)
    succeed(site.plain(f"{line} -I{site.prefix}/include -o program"))
    return ["./program"]


def points(site):
    site.collect()
    return site.query(
        """SELECT point, count, least_number, most_number, mean_number, texts, has_more_texts
           FROM census.run_points ORDER BY point"""
    )


@pytest.mark.uses_libc
@pytest.mark.parametrize(
    "line",
    [
        f"gcc -std=c89 {STRICT} program.c",
        f"clang++ -Wold-style-cast -Wconversion {STRICT} program.cc",
        f"gfortran -std=f2008 {STRICT} program.F90",
        "gfortran program.F",
    ],
)
@pytest.mark.needs_packages
def test_each_language_gives_the_same_summary(site, line):
    c89 = POINTS.replace("int size = 0;", "int size = 0, round;").replace("int round =", "round =")
    program = build(site, FORTRAN if "fortran" in line else c89, line)
    assert "census" not in succeed(site.plain("nm -D program; readelf -d program"))
    site.same(program)
    assert site.records("detail") == []
    site.configure("[rule]\nexecutable = program\nsummarize_points = *")
    site.same(program)
    assert points(site) == [
        ("restart", 10, None, None, None, None, False),
        ("size", 10, 1, 10, 5.5, None, False),
        ("solver", 10, None, None, None, ["cg", "gmres"], False),
    ]


def test_policy_binds_each_point_and_the_first_rule_wins(site):
    program = build(site, POINTS)
    site.configure("summarize_points = *\n[rule]\ncount_points = s*\nsummarize_points = size")
    for _ in range(2):
        site.same(program)
        found = points(site)
    assert found == [("size", 20, 1, 10, 5.5, None, False), ("solver", 20, *[None] * 4, False)]
    site.configure("count_points = *\nlevel = off")
    site.same(program)
    assert site.records() == []


@pytest.mark.parametrize("line", ["gcc -static program.c", "musl-gcc program.c"])
@pytest.mark.needs_packages
def test_without_the_auditor_a_point_does_nothing(site, line):
    site.configure("summarize_points = *")
    site.same(build(site, POINTS, line))


def test_unbound_a_point_is_one_branch(site):
    source = '#include <libcensus.h>\nint f(int n) { LIBCENSUS_NUMBER("n", n); return n; }'
    build(site, source, "gcc -O2 -S program.c")
    hot = (site.dir / "program").read_text().partition("\nf:")[2].partition("\tret")[0]
    instructions = re.findall(r"^\t([a-z]\w+)", hot, re.MULTILINE)
    assert [name[0] for name in instructions].count("j") == 1 and len(instructions) <= 5


@pytest.mark.uses_libc
def test_threads_odd_values_and_too_many_texts(site):
    source = r"""#include <fenv.h>
        #include <libcensus.h>
        #include <math.h>
        void *work(void *unused) { for (int i = 0; i < 50000; i++) LIBCENSUS_NUMBER("n", i % 2); }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, NULL, work, NULL); work(NULL); pthread_join(thread, NULL);
            feenableexcept(FE_ALL_EXCEPT);
            errno = 5;
            double odd[] = {NAN, INFINITY, 0.1, 1e-310, -0.7};
            for (int i = 0; i < 5; i++) LIBCENSUS_NUMBER("odd", odd[i]);
            printf("%d %d", errno, fetestexcept(FE_ALL_EXCEPT));
            char text[200] = "";
            for (int i = 0; i < 10; i++) {
                sprintf(text, "%d \"%d\\\xff", getpid(), i);
                LIBCENSUS_TEXT("many", text);
            }
            LIBCENSUS_TEXT("long", memset(text, 'x', 199));
            LIBCENSUS_TEXT("null", NULL);
        }"""
    site.configure("summarize_points = *")
    program = build(site, HEADERS + source, "gcc program.c -lm")
    for _ in range(2):
        assert site.same(program) == "5 0"
        long, many, n, null, odd = points(site)
    assert (long.texts, len(many.texts), many.has_more_texts) == (["x" * 100], 16, True)
    assert (n.count, n.mean_number, null.count, null.texts) == (200_000, 0.5, 2, None)
    assert odd[1:5] == (10, -0.7, 0.1, pytest.approx(-0.2))
