"""The hooks that add the imports of Python and R."""

import pytest
from harness import PYTHON, succeed


@pytest.fixture
def python(site):
    """Two environments, without the hook and with it."""
    for name, version in [("pure", "1.5"), ("single", "2"), ("idle", "3"), ("space.part", "4")]:
        module = "single.py" if name == "single" else name.replace(".", "/") + "/__init__.py"
        site.write(f"target/{module}", "import json")
        site.write(
            f"target/{name}-{version}.dist-info/METADATA", f"Name: {name}\nVersion: {version}\n"
        )
        site.write(f"target/{name}-{version}.dist-info/RECORD", module + ",,\n")
    site.write("mine.py", "")
    hook = site.prefix / "share/libcensus/python"
    return [
        {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
        for path in (f"{site.dir}/target", f"{hook}:{site.dir}/target")
    ]


def imports(site):
    site.collect()
    return site.query(
        "SELECT package, version FROM census.run_libraries WHERE linkage = 'import' ORDER BY 1"
    )


def test_pure_python_packages_are_recorded_with_their_versions(site, python):
    program = "import mine, pure, space.part\ntry: import absent\nexcept ImportError: import single"
    succeed(site.tracked([PYTHON, "-s", "-c", program], python[1]))
    assert [
        row
        for row in imports(site)
        if row.package in (None, "pure", "single", "idle", "space.part")
    ] == [
        ("pure", "1.5"),
        ("single", "2"),
        ("space.part", "4"),
    ]
    assert site.report("packages --package pure", "launches") == [(1,)]


def test_a_killed_program_loses_no_earlier_import(site, python):
    site.tracked([PYTHON, "-c", "import os, pure; os.kill(os.getpid(), 9)"], python[1])
    assert ("pure", "1.5") in imports(site)


@pytest.mark.parametrize("other", [None, "print('the other'); value = 1", "import absent"])
def test_python_cannot_tell_and_another_sitecustomize_runs(site, python, other):
    if other:
        site.write("target/sitecustomize.py", other)
    program = """import sys, pure, importlib.metadata as m, importlib.util as u
spec = u.find_spec("single"); spec.loader = u.LazyLoader(spec.loader)
sys.modules["single"] = lazy = u.module_from_spec(spec); spec.loader.exec_module(lazy)
import csv
print(sys.path, sys.modules.get("sitecustomize"), m.version("pure"), type(lazy)); import absent"""
    plain = site.plain([PYTHON, "-c", program], python[0])
    assert plain.status == 1 and "LazyModule" in plain.stdout
    assert site.tracked([PYTHON, "-c", program], python[1]) == plain
    assert site.plain([PYTHON, "-c", program], python[1]) == plain


@pytest.mark.needs_packages
def test_r_packages_with_and_without_compiled_code(site):
    for name, version in [("purer", "1.2-3"), ("compiled", "0.9"), ("idle", "1.0")]:
        site.write(f"{name}/DESCRIPTION", f"Package: {name}\nVersion: {version}\n")
        site.write(f"{name}/NAMESPACE", "useDynLib(compiled)" if name == "compiled" else "")
        site.write(f"{name}/R/code.R", "f <- function() 1")
    site.write("compiled/src/code.c", "int f(void) { return 1; }")
    (site.dir / "library").mkdir()
    succeed(site.plain("R CMD INSTALL --no-test-load -l library purer compiled idle"))
    env = {"R_LIBS": str(site.dir / "library")}
    program = "library(compiled); purer:::f(); geterrmessage(); ls(all = TRUE)"
    program += "; tools::pskill(Sys.getpid(), 9)"
    plain = site.plain(["Rscript", "-e", program], env)
    assert site.tracked(["Rscript", "-e", program], env) == plain
    site.collect()
    used = "libraries --all-versions --package "
    assert site.report(used + "compiled", "version linkage") == [("0.9", "dlopen")]
    assert site.report(used + "purer") == []

    env["R_PROFILE_USER"] = str(site.prefix / "share/libcensus/R/libcensus.R")
    assert site.tracked(["Rscript", "-e", program], env) == plain
    assert ("purer", "1.2-3") in imports(site)
    site.catalog("scan", ".")
    assert site.report("unused", "package version seen_by") == [("idle", "1.0", "import")]


@pytest.mark.needs_packages
def test_r_is_not_misled_by_the_users_functions_and_its_script_is_named(site):
    site.write("mine.R", "dyn.load <- paste0 <- function(...) cat('called'); library(splines)")
    env = {"R_PROFILE_USER": str(site.prefix / "share/libcensus/R/libcensus.R")}
    assert site.same(["Rscript", "mine.R"], env) == ""
    assert site.starts("R")[-1]["script"] == str(site.dir / "mine.R")


def test_python_is_not_misled_by_a_module_that_imports_on_any_look(site, python):
    site.write("target/odd.py", "def __getattr__(name):\n    print(name)\n    raise AttributeError")
    command = [PYTHON, "-c", "import odd, pure, single"]
    assert site.tracked(command, python[1]) == site.plain(command, python[0])
