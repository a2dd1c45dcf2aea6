"""A flag reaches all that has the package's content or place, or needs it, and nothing else."""

import json
import shutil

import pytest
from harness import succeed
from programs import CALLS_USED, HELLO, USED

pytestmark = pytest.mark.of_the_command

ZLIB = "/usr/lib/x86_64-linux-gnu/libz.so.1"


def catalogue(site, *places):
    site.catalog("patterns", site.write("patterns", f"{site.dir}/apps/{{package}}/{{version}}"))
    site.catalog("scan", "apps", *places)


def flagged(site, columns="executable"):
    def short(value):
        return value.rpartition("/")[2] if isinstance(value, str) else value

    return {tuple(map(short, row)) for row in site.report("flagged", columns)}


def opens(site, name, path):
    source = f'int main(void) {{ return !dlopen("{path}", RTLD_NOW); }}'
    succeed(site.tracked([site.compile(name, source)]))


@pytest.mark.parametrize("status", ["--deprecated", "--faulty"])
def test_a_bundled_library_does_not_make_the_systems_its_own(site, status):
    site.install("apps/foo/1.0/lib", "foo")
    for folder in ("apps/foo/1.0/lib", "."):
        shutil.copy(ZLIB, site.dir / folder)
    opens(site, "system", ZLIB)
    opens(site, "copy", "./libz.so.1")
    site.collect()
    catalogue(site)
    assert "so far: 0" in site.catalog("flag", "foo/1.0", status)
    assert site.report("users --package foo") == []


def test_a_fault_follows_a_copy_into_another_package_and_a_deprecation_does_not(site):
    site.install("apps/it/1/lib", "it", USED)
    shutil.copytree(site.dir / "apps/it/1/lib", site.dir / "apps/suite/7/lib")
    opens(site, "program", "apps/suite/7/lib/libit.so")
    site.collect()
    catalogue(site)
    site.catalog("flag", "it/1")
    assert flagged(site) == set()
    site.catalog("flag", "it/1", "--faulty")
    assert flagged(site, "executable package is_certain") == {("program", "suite", True)}


def conda_module(site):
    for name, version, library in [
        ("hdf5", "1.12.2", "hdf5"),
        ("libzlib", "1.3", "zz"),
        ("krb5", "1.21", "krb5"),
    ]:
        site.install("apps/hdf5/1.12.2/lib", library, f"int {library};")
        record = {"name": name, "version": version, "files": [f"lib/lib{library}.so"]}
        site.write(f"apps/hdf5/1.12.2/conda-meta/{name}-{version}-0.json", json.dumps(record))
    flags = ["-Lapps/hdf5/1.12.2/lib", f"-Wl,-rpath,{site.dir}/apps/hdf5/1.12.2/lib"]
    site.compile("all", HELLO, *flags, "-lhdf5", "-lzz", "-lkrb5")
    site.compile("login", HELLO, *flags, "-lkrb5")
    succeed(site.tracked("./all; ./login"))
    site.collect()
    catalogue(site)


def test_a_module_that_conda_has_made(site):
    conda_module(site)
    assert site.report("users --package hdf5/1.12.2", "package") == [("hdf5",)]
    assert site.report("packages --package hdf5@1.12", "package") == [("hdf5",)]
    for flag, expected in {
        "zlib --faulty": {("all", "libzz.so", "shared")},
        "hdf5 --faulty": {("all", "libhdf5.so", "shared")},
        "hdf5/1.12": {("all", "libhdf5.so", "shared"), ("login", "libkrb5.so", "bundled")},
    }.items():
        number = site.catalog("flag", *flag.split()).split()[1]
        assert flagged(site, "executable library found_as") == expected
        site.catalog("unflag", number)


def install_hdf5(site, version, soname):
    folder = f"apps/hdf5/{version}/lib"
    flags = site.install(folder, "hdf5", USED + f'char *v = "{version}";', "-Wl,-soname," + soname)
    (site.dir / folder / "libhdf5.so").rename(site.dir / folder / soname)
    (site.dir / folder / "libhdf5.so").symlink_to(soname)
    return flags


@pytest.mark.parametrize("other, relinks", [("libhdf5.so.310", True), ("libhdf5.so.200", False)])
def test_a_relink_is_needed_where_the_other_version_has_another_soname(site, other, relinks):
    old = install_hdf5(site, "1.12.2", "libhdf5.so.200")
    install_hdf5(site, "1.14.3", other)
    site.compile("direct", CALLS_USED, *old)
    site.compile("linked", CALLS_USED, *old, tracked=True)
    site.compile("indirect", HELLO, site.library("middle", "", *old))
    succeed(site.tracked("./direct; ./indirect"))
    site.collect()
    catalogue(site)
    site.catalog("flag", "hdf5@1.8:1.12")
    expected = {("direct", "direct"), ("linked", "linked"), ("indirect", "libmiddle.so")}
    assert flagged(site, "executable relink") == {
        (n, it if relinks else None) for n, it in expected
    }


@pytest.mark.parametrize("has_rpath", [True, False])
def test_needs_are_followed_to_the_end(site, has_rpath):
    flags = site.install("apps/bad/1/lib", "bad", USED)
    for name in ("lower", "middle"):
        given = flags if has_rpath else flags[:2]
        flags = site.install("apps/viewer/1/lib", name, f"int {name};", *given)
    unresolved = "-Wl,--allow-shlib-undefined"
    site.compile("apps/viewer/1/bin/tool", HELLO, unresolved, *(flags if has_rpath else flags[:2]))
    site.compile("never-run", HELLO, unresolved, *flags, tracked=True)
    site.collect()
    catalogue(site)
    site.catalog("flag", "bad", "--faulty")
    needers = {"liblower.so", "libmiddle.so", "tool", "never-run"}
    assert flagged(site, "executable library is_certain") == {
        (n, "libbad.so", True) for n in needers
    }
    assert (f"{site.dir}/apps/viewer/1/bin/tool",) in site.report("binaries --package bad", "path")


def test_a_need_that_two_versions_could_meet_is_unsure(site):
    for version in "12":
        flags = site.install(f"apps/bad/{version}/lib", "bad", USED + f"int v{version};")
    site.compile("apps/viewer/1/bin/tool", CALLS_USED, *flags[:2])
    catalogue(site)
    site.catalog("flag", "bad/1", "--faulty")
    assert flagged(site, "executable is_certain") == {("tool", False)}


def test_a_flag_that_matches_nothing_says_so(site):
    assert "No known installation" in site.catalog("flag", "hfd5")
