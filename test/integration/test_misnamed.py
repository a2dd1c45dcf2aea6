"""Runs and links that could be merged, missed or taken for something else."""

import shutil

import pytest
from harness import succeed
from programs import CALLS_USED, HELLO, USED

pytestmark = pytest.mark.uses_libc


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_runs_with_other_modules_are_not_merged(site, flags):
    site.program(HELLO, *flags, tracked=True)
    for module in ["aaa/1"] + ["bbb/1"] * 5:
        succeed(site.tracked(["./program"], {"LOADEDMODULES": module}))
    site.collect()
    assert dict(site.report("modules", "module launches")) == {"aaa/1": 1, "bbb/1": 5}


@pytest.mark.needs_packages
def test_a_build_with_cgo_is_one_link(site):
    site.write("go.mod", "module demo\ngo 1.19\n")
    source = (
        '// #cgo LDFLAGS: -lz\n// #include <zlib.h>\nimport "C"\nfunc main() { C.zlibVersion() }'
    )
    site.write("main.go", "package main\n" + source)
    succeed(site.tracked("go build -o demo .", {"GOCACHE": str(site.dir / "cache"), "CC": "gcc"}))
    site.collect()
    assert len(site.query("TABLE census.links")) == 1


@pytest.mark.needs_packages
def test_mold_run_is_stamped(site):
    site.write("main.c", "int main(void) {}")
    after_preload = {"ASAN_OPTIONS": "verify_asan_link_order=0"}  # mold preloads a library
    succeed(site.tracked("mold -run gcc main.c -o program", after_preload))
    assert "mold" in site.stamp("program")["linker"]
    assert "mold" in succeed(site.plain("readelf -p .comment program"))
    doctor = [site.prefix / "bin/libcensus", "doctor", "--compiler", "mold -run gcc"]
    assert "are stamped" in succeed(site.tracked(doctor, after_preload))


def test_a_static_program_that_may_dlopen_is_partial(site):
    site.compile(
        "opens", 'int main(void) { dlopen("libz.so.1", RTLD_NOW); }', "-static", tracked=True
    )
    site.compile("plain", HELLO, "-static", tracked=True)
    succeed(site.tracked("./opens; ./plain"))
    site.collect()
    assert [site.runs(name)[0].is_partial for name in ("opens", "plain")] == [True, False]


@pytest.mark.needs_root
def test_a_containers_program_is_not_named_from_the_hosts_packages(site):
    site.program(HELLO)
    line = "mount --bind program /usr/bin/true && LIBCENSUS_CONTAINER=yes /usr/bin/true"
    succeed(site.tracked(["unshare", "--mount", "sh", "-c", line]))
    succeed(site.tracked(["/usr/bin/true"]))
    site.collect()
    assert {(run.in_container, run.package) for run in site.runs("true")} == {
        (True, None),
        (False, "coreutils"),
    }


def test_a_runtime_that_only_hwloc_asks_for_is_no_use_of_a_gpu(site):
    opencl = site.library("OpenCL", USED)
    site.library("plugin", "", opencl)
    shutil.move(site.dir / "libplugin.so", site.dir / "hwloc_opencl.so")
    probes = 'void probe(void) { dlopen("./hwloc_opencl.so", RTLD_NOW); }'
    hwloc = site.library("hwloc", probes)
    site.compile("mpi", "int main(void) { probe(); }", hwloc)
    site.compile("both", "int main(void) { probe(); }", hwloc, opencl)
    site.compile("gpu", CALLS_USED, opencl)
    succeed(site.tracked("./mpi && ./both && ./gpu"))
    site.collect()
    assert "libOpenCL.so" in site.run_libraries("mpi")
    assert site.report("gpu", "executable") == [(f"{site.dir}/both",), (f"{site.dir}/gpu",)]


def test_the_commands_of_libcensus_are_left_out_unless_asked_for(site):
    for program in ("libcensus", "linkstamp"):
        succeed(site.tracked([site.prefix / "bin" / program, "--version"]))
    site.collect()
    assert site.report("packages") == site.report("executables") == []
    assert ("libpq5",) in site.report("packages --include-libcensus", "package")
