"""Which library functions the user's own code calls, and their API families."""

import pytest
from harness import succeed
from programs import LINKERS

pytestmark = pytest.mark.uses_libc

UMBRELLA = [
    "void dgemm_(void) {} int counter;",
    "void dgemm_(void), dgetrf_(void); void dgesv_(void) { dgetrf_(); dgemm_(); }",
    "void dgetrf_(void) {}",
    "void vendor_init(void) {}",
]
PROGRAM = """
void dgesv_(void), dgemm_(void), vendor_init(void), own(void);
extern int counter;
void (*table[])(void) = {vendor_init};
static __attribute__((noinline)) void solve(void) { dgesv_(); dgemm_(); counter++; }
int main(void) { solve(); dgemm_(); own(); fputs("done", stdout); }
"""


def calls(site):
    site.collect()
    rows = site.query("SELECT library, function, caller, family FROM census.link_functions")
    return {(row[0] and row[0].rpartition("/")[2], *row[1:]) for row in rows}


def build(site, *flags, shared=False):
    site.library("sci", " ".join(UMBRELLA)) if shared else site.archive("sci", *UMBRELLA)
    site.compile("own.o", "void own(void) {}", "-c")
    site.program(PROGRAM, "own.o", "-lsci", "-fno-builtin", *flags, tracked=True)


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("library", ["libsci.a", "libsci.so"])
@pytest.mark.needs_packages
def test_lapack_shows_inside_an_umbrella_library(site, linker, library):
    flags = ["-fno-plt", "-ffunction-sections"] if linker in ["gold", "mold"] else []
    build(site, f"-fuse-ld={linker}", *flags, shared=library.endswith("so"))
    assert calls(site) == {
        (library, "dgesv_", "solve", "LAPACK"),
        (library, "dgemm_", "solve", "BLAS"),
        (library, "dgemm_", "main", "BLAS"),
        (library, "vendor_init", None, None),
        ("libc.so.6", "fputs", "main", None),
    }


def test_calls_that_gc_sections_dropped_are_absent(site):
    source = "void dead(void) { abort(); puts(0); } int main(void) { puts(0); }"
    site.program(source, "-ffunction-sections", "-Wl,--gc-sections", tracked=True)
    assert calls(site) == {("libc.so.6", "puts", "main", None)}


@pytest.mark.needs_packages
def test_the_builds_own_archives_call_out_too(site):
    site.archive(
        "core",
        "void dgesv_(void); void core(void) { dgesv_(); puts(0); }",
        "void dgemm_(void); void spare(void) { dgemm_(); }",
    )
    site.program("void core(void); int main(void) { core(); }", "-lcore", "-llapack", tracked=True)
    assert {call[1:] for call in calls(site)} == {
        ("core", "main", None),
        ("dgesv_", "core", "LAPACK"),
    }


def test_a_function_that_no_library_defines(site):
    site.library("plugin", "void MPI_Init(void); void start(void) { MPI_Init(); }", tracked=True)
    assert calls(site) == {(None, "MPI_Init", "start", "MPI")}


def test_a_stripped_link_keeps_its_callers_out_of_the_stamp(site):
    build(site, "-s")
    assert ("libsci.a", "dgesv_", "solve", "LAPACK") in calls(site)
    shown = succeed(site.linkstamp("show", "--calls", "program"))
    assert "dgesv_" in shown and "solve" not in shown and "stripped" in shown


@pytest.mark.needs_packages
def test_the_graph_as_a_tree_and_for_graphviz(site):
    build(site)
    assert succeed(site.linkstamp("show", "--calls", "program")).splitlines() == [
        "program",
        "├── (caller unknown)",
        "│   └── vendor_init  (libsci.a)",
        "├── main",
        "│   ├── dgemm_  (BLAS, libsci.a)",
        "│   └── fputs  (libc.so.6)",
        "└── solve",
        "    ├── dgemm_  (BLAS, libsci.a)",
        "    └── dgesv_  (LAPACK, libsci.a)",
    ]
    odd = (site.dir / "program").rename(site.dir / 'a "b" \\ &c;\\')
    site.write("graph.dot", succeed(site.linkstamp("show", "--calls", "--dot", odd.name)))
    drawn = site.plain("dot -Tplain graph.dot")
    edges = [line.split()[1:3] for line in drawn.stdout.splitlines() if line.startswith("edge")]
    assert drawn.stderr == "" and len(edges) == 5 and ["solve", "dgesv_"] in edges
    assert "no stamp" in site.linkstamp("show", "--calls", "/bin/true").stderr


def families_of(site, library):
    """Link a call to each function of a library, and return their families."""
    path = succeed(site.plain(["gcc", f"-print-file-name={library}"])).strip()
    lines = succeed(site.plain(["nm", "-D", "--defined-only", path])).splitlines()
    functions = {line.split()[2].partition("@")[0] for line in lines if " T " in line}
    site.write("all.s", "".join(f"call {name}@PLT\n" for name in functions))
    succeed(site.tracked("gcc -shared all.s -o all.so -z noexecstack"))
    stamp = site.stamp("all.so")
    libraries = stamp["shared_objects"] + stamp["archives"]
    groups = [stamp["other_functions"], *(library["functions"] for library in libraries)]
    return {function["name"]: function["family"] for group in groups for function in group}


@pytest.mark.needs_packages
def test_the_built_in_table_against_real_libraries(site):
    found = {}
    for library, expected in [
        ("libc.so.6", {None}),
        ("libm.so.6", {None}),
        ("libfftw3.so", {"FFTW"}),
        ("liblapack.so", {"LAPACK", "BLAS"}),
    ]:
        families = families_of(site, library)
        found |= families
        assert len(families) > 100
        assert {name for name in families if families[name] not in expected and name[0] != "_"} <= {
            "second_"
        }
    site.collect()
    assert dict(site.query("SELECT DISTINCT function, family FROM census.link_functions")) == found


SITE_TABLE = (
    "# Ours\nVendor tools: vendor_{init, exit}_\nFast BLAS = DGEMM, ?gemv*  # ahead of BLAS\n"
)


@pytest.mark.parametrize(
    "encoding, line_end", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_a_site_extends_the_table_and_old_links_are_named_anew(site, encoding, line_end):
    build(site)
    site.collect()
    (site.dir / "site.txt").write_bytes(SITE_TABLE.replace("\n", line_end).encode(encoding))
    succeed(site.with_database("catalog", "families", "site.txt"))
    succeed(site.with_database("db", "migrate"))
    expected = {
        "dgesv_": "LAPACK",
        "dgemm_": "Fast BLAS",
        "vendor_init": "Vendor tools",
        "fputs": None,
    }
    assert {call[1]: call[3] for call in calls(site)} == expected
    assert "dgemm_  (Fast BLAS," in succeed(
        site.linkstamp("show", "--calls", "--families", "site.txt", "program")
    )
    succeed(site.with_database("catalog", "families", "/dev/null"))
    assert ("libsci.a", "dgemm_", "main", "BLAS") in calls(site)


@pytest.mark.parametrize(
    "line, cause",
    [
        ("no colon", "a colon"),
        ("A: {a,b", "braces"),
        ("A: [sd]gemm", "may hold only"),
        ("A: " + "{a,b,c,d,e,f,g,h}" * 16, "limit"),
    ],
)
def test_a_mistake_in_the_table_is_named_with_its_line(site, line, cause):
    site.write("site.txt", f"Fine: fine\n{line}\n")
    status, _, stderr = site.libcensus("catalog", "families", "site.txt")
    assert status == 1 and "site.txt:2: " in stderr and cause in stderr
