"""The auditor's own file, and the loaders and processors that centres run."""

import re
import shlex

import pytest
from detail import CALLS_IN_THREADS_AND_FORKS, NEXT, POINTS, counted
from hard_returns import CASES, build_case, check_case, patterns_of
from harness import SOURCE, installed_tool, names, succeed, sysroot
from programs import HEADERS, HELLO, INTROSPECTS, OPENS_PLUGIN, tls_library
from timed_runs import figures, run_line

LOADERS = ["2.28", "2.34", "2.36", "2.39", "2.41"]

CALLS_NEXT = "int next(int); int main(void) { return next(next(-2)); }"

STARTS = INTROSPECTS.replace("int main(", "int show(") + (
    'int main(int c, char **v, char **e) { show(c, v, e); return !dlopen("libplugin.so", 2); }'
)


def assert_needs_nothing(site, auditor):
    symbols = succeed(site.plain(["readelf", "--dyn-syms", "-W", auditor]))
    rows = [line.split() for line in symbols.splitlines() if re.search(r"GLOBAL|WEAK", line)]
    is_64_bits = auditor.parent.name == "lib64"
    assert sorted(row[-1] for row in rows) == [
        "la_activity",
        *(["la_objclose"] if is_64_bits else []),
        "la_objopen",
        "la_objsearch",
        "la_preinit",
        *(["la_symbind64"] if is_64_bits else []),
        "la_version",
    ]
    assert all(row[-2] != "UND" for row in rows)
    headers = succeed(site.plain(["readelf", "-dlW", auditor]))
    assert not re.search(r"NEEDED|TEXTREL|\bTLS\b", headers)
    assert re.search(r"GNU_STACK.* RW  ", headers) and "RWE" not in headers


@pytest.mark.parametrize("folder", ["lib64", "lib32"])
def test_the_auditor_exports_only_its_entry_points_and_needs_nothing(site, folder):
    assert_needs_nothing(site, site.prefix / "lib/libcensus" / folder / "libcensus-audit.so")


def test_the_auditors_state_fits_in_one_page(site):
    """A second one would cost every process a mapping and a fault."""
    headers = succeed(site.plain(["readelf", "-lW", site.auditor]))
    (size,) = re.findall(r"LOAD +(?:\S+ +){4}(\S+) +RW ", headers)
    assert int(size, 16) <= 4096


def flags_for_loader(version):
    flags = ["-ldl"]
    if version == "2.41":
        libraries = installed_tool("debian-13") / "usr/lib/x86_64-linux-gnu"
        flags += [f"-Wl,--dynamic-linker={libraries}/ld-linux-x86-64.so.2"]
        flags += [f"-Wl,--disable-new-dtags,-rpath,{libraries}"]
    elif version != "2.36":  # the system's own
        root = sysroot(version)
        flags += [
            f"--sysroot={root}",
            f"-B{root}/usr/lib64",
            f"-L{root}/lib64",
            f"-L{root}/usr/lib64",
        ]
        flags += [
            f"-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2",
            f"-Wl,--disable-new-dtags,-rpath,{root}/lib64",
        ]
    return flags


@pytest.mark.parametrize("version", LOADERS)
@pytest.mark.needs_packages
def test_each_loader_lets_calls_without_the_plt_be_timed(site, version):
    flags = flags_for_loader(version)
    site.program(CALLS_NEXT, "-fno-plt", site.library("next", NEXT, "-nostdlib"), *flags)
    row = figures(site, "--time next ./program")["next"]
    assert (row["calls"], row["note"]) == (2, None)


@pytest.mark.parametrize("version", LOADERS)
@pytest.mark.needs_packages
def test_one_build_works_under_each_loader(site, version):
    flags = flags_for_loader(version)
    site.configure("level = calls\nfunctions = dlopen")
    site.library("plugin", "", "-nostdlib")
    for size, align, is_partial in [(8, 16, False), (1 << 16, 16, False), (8, 256, True)]:
        library = tls_library(site, "some", size, align, "initial-exec", "-nostdlib")
        site.same([site.program(STARTS, library, *flags), "a b"])
        record = site.start()
        libc = next(file for file in record["libraries"] if file["path"].endswith("/libc.so.6"))
        assert libc["build_id"] and ("libcensus-tests" in libc["path"]) == (version != "2.36")
        assert record["is_partial"] == is_partial
        assert site.dlopened() == ([] if is_partial else ["libplugin.so"])
        assert len(site.records("exit")) == (0 if is_partial else 1)
        assert counted(site) == ([] if is_partial else [{"dlopen": 1}])
        site.empty_spool()


@pytest.mark.parametrize("size, align", [(8, 16), (4096, 16), (8, 256)])
@pytest.mark.needs_packages
def test_a_32_bit_program(site, size, align):
    flags = ["-m32", "-idirafter", "/usr/include/x86_64-linux-gnu"]
    site.library("plugin", "", *flags)
    library = tls_library(site, "some", size, align, "initial-exec", *flags)
    site.same([site.program(STARTS, *flags, library)])
    assert site.start()["libraries"][0]["build_id"]
    assert site.dlopened() == ([] if align > 64 else ["libplugin.so"])


@pytest.mark.needs_packages
def test_it_cross_builds_for_aarch64_and_records_under_qemu(site):
    cross = SOURCE / "contrib/aarch64.cross"
    prefix = site.root / "arm"
    build = f"""meson setup build {SOURCE} --cross-file {cross} --prefix {prefix} \\
                --werror -Dtools=false && meson install -C build"""
    succeed(site.plain(build, timeout=600))
    folder = prefix / "lib/libcensus"
    assert_needs_nothing(site, folder / "lib64/libcensus-audit.so")

    site.write("program.c", HEADERS + OPENS_PLUGIN)
    site.write("static.c", HEADERS + HELLO)
    gcc = "aarch64-linux-gnu-gcc"
    succeed(site.plain(f"{gcc} -shared -xc /dev/null -o libplugin.so"))
    succeed(site.plain(f"{gcc} program.c -o program -Wl,-rpath,{site.dir}"))
    succeed(site.plain(f"{gcc} -static {folder}/start-hook.o static.c -o static"))
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    site.same([*qemu, "./program"])  # with the LD_AUDIT of another processor
    assert site.starts() == []

    site.configure("level = exit")
    audited = [*qemu, "-E", f"LD_AUDIT={folder}/$LIB/libcensus-audit.so"]
    assert site.tracked([*audited, "./program"]) == (0, "", "")
    assert site.tracked([*audited, "./static"]) == (0, "hello\n", "")
    assert "libc.so.6" in names(site.start()["libraries"])
    assert site.start()["executable"]["build_id"] and site.start("static")["executable"]["build_id"]
    assert site.dlopened() == ["libplugin.so"]
    assert site.start()["run_key"] in [record["run_key"] for record in site.records("exit")]

    site.empty_spool()
    site.configure("level = calls\nfunctions = next\nsummarize_points = *")
    site.write("next.c", NEXT)
    site.write("calls.c", HEADERS + CALLS_IN_THREADS_AND_FORKS)
    site.write("points.c", HEADERS + POINTS)
    succeed(site.plain(f"{gcc} -shared next.c -o libnext.so"))
    for name, binding in [("calls", "lazy"), ("calls", "now"), ("points", "lazy")]:
        flags = f"-I{prefix}/include -L. -lnext -Wl,-rpath,{site.dir},-z,{binding}"
        succeed(site.plain(f"{gcc} {name}.c -o {name} {flags}"))
        assert site.tracked([*audited, f"./{name}"]) == (0, "", "")
    site.collect()
    assert site.query("SELECT sum(calls)::int FROM census.run_functions") == [(2 * 800_000,)]
    assert site.query("SELECT mean_number FROM census.run_points WHERE point = 'size'") == [(5.5,)]

    site.configure("")
    emulated = "env -u LD_AUDIT " + shlex.join(audited)
    for case in CASES.values():
        build_case(site, case, gcc + " -mbranch-protection=standard")
        check_case(case, figures(site, f"--time {patterns_of(case)} {emulated} ./program"))

    site.write("direct.c", CALLS_NEXT)
    succeed(site.plain(f"{gcc} -fno-plt direct.c -o direct -L. -lnext -Wl,-rpath,{site.dir}"))
    status, _, stderr = site.plain(run_line(site, f"--time next {emulated} ./direct"))
    assert status == 0 and "pointers to next" in stderr
