"""--counters and --by-data. Only software events are used, since few test machines have others."""

import pytest
from timed_runs import build, figures, rows_of, run_line, with_header

TOUCH = """void touch(char *memory, int pages) {
    for (long page = 0; page < pages; page++) memory[page * 4096] = 1;
}"""

TOUCHES = """#include <libcensus.h>
void touch(char *, int);
int main(void) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    char *memory = mmap(0, 4096 * 1000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    touch(memory, 300);
    LIBCENSUS_BEGIN("rest");
    touch(memory + 4096 * 300, 700);
    for (int i = 0; i < 20; i++) usleep(1000);
    LIBCENSUS_END("rest");
}"""

ARRAYS = """void touch(char *, int);
char small[4096 * 1000] __attribute__((aligned(4096)));
static char large[4096 * 3000] __attribute__((aligned(4096)));
int main(void) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    touch(small, 1000);
    touch(large, 3000);
    char *first = malloc(4096 * 12000);
    touch(first + 4096, 2000);
    free(first);
    char *second = malloc(4096 * 12000);
    touch(second + 4096, 4000);
}"""

MODULE_ARRAYS = """module fields
  real(8) :: pressure(512, 1000), heat(512, 3000)
  real(8), allocatable :: flux(:, :)
end module
program flow
  use fields
  interface
    integer function prctl(option, a, b, c, d) bind(c)
      integer(8), value :: option, a, b, c, d
    end function
  end interface
  if (prctl(41_8, 1_8, 0_8, 0_8, 0_8) /= 0) stop 1 ! no huge pages
  allocate(flux(512, 2000))
  pressure = 1; heat = 2; flux = 3
end program
"""


def test_counters_are_read_at_calls_and_regions(site):
    site.program(TOUCHES, with_header(site), site.library("touch", TOUCH))
    rows = figures(site, "--time touch,usleep --counters page-faults,context-switches ./program")
    assert rows["touch"]["page-faults"] == pytest.approx(1000, abs=10)
    assert rows["rest"]["page-faults"] == pytest.approx(700, abs=30)
    assert rows["rest"]["context-switches"] >= rows["usleep"]["context-switches"] >= 20


def test_a_counter_that_the_machine_lacks_is_named_and_the_rest_are_read(site):
    site.program(TOUCHES, with_header(site), site.library("touch", TOUCH))
    status, _, stderr = site.plain(run_line(site, "--counters cycles,faults ./program"))
    assert status == 0 and " faults " in stderr
    assert ("the counter cycles is not available" in stderr) != ("  cycles  " in stderr)


def test_events_are_shared_out_to_arrays_and_allocation_sites(site):
    site.program(ARRAYS, "-g", site.library("touch", TOUCH))
    lines = (site.dir / "program.c").read_text().splitlines()
    second, large, first, small = rows_of(site, "--by-data page-faults ./program")[:4]
    events = [row["events"] for row in (small, first, large, second)]
    assert events == pytest.approx([1000, 2000, 3000, 4000], abs=3)
    assert (small["name"], large["name"], large["bytes"]) == ("small", "large", 4096 * 3000)
    assert "first = malloc" in lines[first["line"] - 1]
    assert "second = malloc" in lines[second["line"] - 1]


@pytest.mark.needs_packages
def test_the_arrays_of_a_fortran_module_have_their_names(site):
    build(site, "gfortran", "a.f90", MODULE_ARRAYS)
    heat, flux, pressure = rows_of(site, "--by-data page-faults ./program")[:3]
    events = [row["events"] for row in (pressure, flux, heat)]
    assert events == pytest.approx([1000, 2000, 3000], abs=3)
    assert (heat["name"], pressure["name"], flux["line"]) == (
        "fields::heat",
        "fields::pressure",
        13,
    )
