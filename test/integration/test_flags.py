"""libcensus catalog flag, and the reports flagged and drift, on real binaries."""

import getpass
import json
import shutil

import pytest
import spool_format as spool
from harness import succeed
from programs import CALLS_USED, HELLO

pytestmark = pytest.mark.of_the_command


def install_version(site, version):
    prefix = f"apps/bad-{version}"
    spec = {"spec": {"nodes": [{"name": "bad", "version": version}]}}
    site.write(f"{prefix}/.spack/spec.json", json.dumps(spec))
    source = f'const char *version = "{version}"; int used(void) {{ return 0; }}'
    site.archive("bad", source)
    flags = site.install(f"{prefix}/lib", "bad", source, "-Wl,-soname,libbad.so")
    shutil.move(site.dir / "libbad.a", site.dir / prefix / "lib")
    return flags


@pytest.fixture
def uses(site):
    """One library as shared, static, in a shared object and in a wheel; and its successor."""
    flags = install_version(site, "1.2.3")
    archive = "apps/bad-1.2.3/lib/libbad.a"
    site.compile("shared", CALLS_USED, *flags, tracked=True)
    site.compile("static", CALLS_USED, archive, tracked=True)
    outer = site.library(
        "outer", "int used(void); int f(void) { return used(); }", archive, tracked=True
    )
    site.compile("inside", HELLO, outer)
    bundled = "site-packages/wheel.libs/libbad-0123abcd.so"
    site.write("site-packages/wheel-9.dist-info/METADATA", "Name: wheel\nVersion: 9\n")
    site.write("site-packages/wheel-9.dist-info/RECORD", "wheel.libs/libbad-0123abcd.so,,\n")
    shutil.copy(site.dir / "apps/bad-1.2.3/lib/libbad.so", site.write(bundled, ""))
    site.compile("wheel", f'int main(void) {{ return !dlopen("./{bundled}", RTLD_NOW); }}')
    site.compile("mended", CALLS_USED, *install_version(site, "1.10"), tracked=True)
    succeed(site.tracked("./shared && ./static && ./inside && ./wheel && ./mended"))
    site.collect()
    return site


def flagged(site):
    def short(path):
        return path and path.rpartition("/")[2]

    rows = site.report("flagged", "executable found_as relink is_certain")
    return {
        (short(program), found_as, short(relink))
        for program, found_as, relink, sure in rows
        if sure
    }


def test_one_library_is_found_in_each_form(uses):
    assert "Flag 1" in uses.catalog("flag", "bad/<1.10", "--faulty", "--note", "it's wrong")
    assert flagged(uses) == {
        ("shared", "shared", None),
        ("static", "static", "static"),
        ("inside", "in a shared object", "libouter.so"),
        ("libouter.so", "static", "libouter.so"),
        ("wheel", "in a wheel", None),
    }
    assert set(uses.report("flagged", "status note")) == {("faulty", "it's wrong")}
    assert json.loads(uses.catalog("flags", "--format=json"))[0]["versions"] == "<1.10"
    uses.catalog("unflag", "1")
    assert flagged(uses) == set()
    assert "no flag 1" in uses.with_database("catalog", "unflag", "1").stderr


def test_a_soname_a_build_id_and_a_compiler(uses):
    uses.catalog("flag", "--soname", "libbad.so")
    assert {("shared", "shared", "shared"), ("mended", "shared", "mended")} < flagged(uses)
    uses.catalog("unflag", "1")

    uses.catalog(
        "flag", "--build-id", uses.stamp("apps/bad-1.2.3/lib/libbad.so")["build_id"].upper()
    )
    assert flagged(uses) == {("shared", "shared", None), ("wheel", "in a wheel", None)}
    uses.catalog("unflag", "2")

    uses.catalog("flag", "--compiler", "gcc/<5")
    assert flagged(uses) == set()
    uses.catalog("flag", "--compiler", "gcc/>=5")
    uses.catalog("scan", "wheel")
    assert {("static", "compiler", "static"), ("wheel", "compiler", "wheel")} < flagged(uses)


VERSIONS = "1.2 1.2.3 1.2.3-GCC-12 1.9 1.10 1.10.1 2 10.0".split()


@pytest.mark.parametrize(
    "typed, first, last",
    [
        ("lib", "1.2", "10.0"),
        ("lib/1.2", "1.2", "1.2.3-GCC-12"),
        ("LIB@1.10.*", "1.10", "1.10.1"),
        ("lib/1.2.3..1.10", "1.2.3", "1.10.1"),
        ("lib < 1.10.0", "1.2", "1.9"),
        ("lib/<=1.10", "1.2", "1.10.1"),
        ("lib/>1.2, <2", "1.9", "1.10.1"),
        ("lib>=2.0", "2", "10.0"),
        ("lib@1.9:1.10", "1.9", "1.10.1"),
        ("lib@:1.9", "1.2", "1.9"),
        ("lib@1.10:", "1.10", "10.0"),
        ("lib@2:10", "2", "10.0"),
        ("lib@=1.9", "1.9", "1.9"),
        ("lib==1.10.*", "1.10", "1.10.1"),
        ("lib~=1.9", "1.9", "1.10.1"),
        ("lib << 1.9", "1.2", "1.2.3-GCC-12"),
        ("lib[1.9,2)", "1.9", "1.10.1"),
    ],
)
def test_ranges(site, typed, first, last):
    paths = [f"/eb/software/lib/{version}/lib/lib.so" for version in VERSIONS]
    spool.append(site, spool.start("/apps/program", spool.objects(*paths)))
    site.collect()
    site.catalog("flag", typed)
    expected = VERSIONS[VERSIONS.index(first) : VERSIONS.index(last) + 1]
    assert {version for (version,) in site.report("flagged", "version")} == set(expected)


@pytest.mark.parametrize(
    "typed",
    "lib/1.8-1.12 lib!=2 lib^1.2 lib@1.2+mpi lib%gcc lib@1.2,1.4 lib/1|2 lib:1.2 lib/*".split(),
)
def test_other_spellings_are_refused(site, typed):
    outcome = site.libcensus("catalog", "flag", typed)
    assert outcome.status == 2 and "cannot read" in outcome.stderr


def test_an_empty_range_is_refused(site):
    assert "holds no version" in site.with_database("catalog", "flag", "lib/2..1").stderr
    assert site.query("SELECT * FROM census.flags") == []


def test_drift_from_the_link_and_between_ranks(site):
    program = site.program(CALLS_USED, *install_version(site, "1"), tracked=True)
    install_version(site, "2")
    other = {"LD_LIBRARY_PATH": str(site.dir / "apps/bad-2/lib")}
    for job, rank, env in [("even", 0, {}), ("even", 1, {}), ("uneven", 0, {})]:
        succeed(site.tracked([program], {"SLURM_JOB_ID": job, "SLURM_PROCID": str(rank)} | env))
    site.collect()
    assert site.report("drift") == []
    succeed(site.tracked([program], {"SLURM_JOB_ID": "uneven", "SLURM_PROCID": "1"} | other))
    site.collect()
    columns = "compared_with job_id package expected_version loaded_version processes"
    assert sorted(site.report("drift", columns)) == [
        ("link", "uneven", "bad", "1", "2", 1),
        ("rank 0", "uneven", "bad", "1", "2", 1),
    ]


def test_a_binary_that_was_linked_again_needs_no_relink(uses):
    uses.catalog("flag", "bad/<1.10")
    uses.compile("static", CALLS_USED, "apps/bad-1.10/lib/libbad.a", tracked=True)
    uses.collect()
    rows = uses.report("flagged", "was_relinked relink executable")
    assert [row for row in rows if row[0]] == [(True, None, str(uses.dir / "static"))]


def test_a_run_counts_once_where_an_archive_inside_its_library_has_become_a_link(site):
    install_version(site, "1.2.3")
    archive = site.dir / "apps/bad-1.2.3/lib/libbad.a"
    source = "int used(void); int f(void) { return used(); }"
    outer = site.library("outer", source, str(archive), tracked=True)
    succeed(site.tracked([site.program("int f(void); int main(void) { return f(); }", outer)]))
    archive.symlink_to(archive.rename(site.dir / "apps/bad-1.2.3/libbad.a"))
    site.collect()
    site.catalog("flag", "bad")
    for options in ("", f"--user {getpass.getuser()}"):
        rows = site.report(f"flagged {options}", "executable launches")
        assert {launches for path, launches in rows if path.endswith("/program")} == {1}
