"""Build tools, shells and security policies that see tracking's variables."""

import pytest
from harness import succeed
from programs import HELLO

CROSS = ["aarch64-linux-gnu-gcc", "clang --target=aarch64-linux-gnu"]
PART = "int part(void) { return 1; }"


@pytest.mark.parametrize("compiler", [*CROSS, "gcc", "gfortran", "clang", "mpicc.mpich"])
@pytest.mark.parametrize("linker", ["ld", "ld.gold", "ld.lld", "ld.mold"])
@pytest.mark.needs_packages
def test_a_compiler_names_the_linker_that_it_names_untracked(site, compiler, linker):
    site.same(f"{compiler} -print-prog-name={linker}")


def test_the_users_own_compiler_path_still_counts(site):
    site.write("own/ld", "#!/bin/sh\n", 0o755)
    line = "COMPILER_PATH=${COMPILER_PATH:+$COMPILER_PATH:}own gcc -print-prog-name=ld"
    assert site.same(line) == "own/ld\n"


@pytest.mark.parametrize("reach", ["", "LD_AUDIT="], ids=["dynamic", "out of the auditor's reach"])
@pytest.mark.parametrize("compiler", CROSS)
@pytest.mark.needs_packages
def test_the_named_linker_joins_a_cross_compilers_objects(site, compiler, reach):
    site.write("part.c", PART)
    site.same(
        f"""{compiler} -c part.c && linker=$({reach} {compiler} -print-prog-name=ld) &&
            rm -f part.a && ar rc part.a part.o && cp part.o part.obj &&
            for input in part.o part.obj "--whole-archive part.a"; do
                $linker -r $input -o joined.o && cksum joined.o
            done"""
    )


@pytest.mark.needs_packages
def test_libtool_joins_a_cross_compilers_objects(site):
    site.write("part.c", PART)
    site.write("configure.ac", "AC_INIT([p], [1])\nAC_CONFIG_MACRO_DIRS([m4])\nLT_INIT\nAC_OUTPUT")
    succeed(site.plain("libtoolize -i && aclocal && autoconf"))
    build = """./configure --host=aarch64-linux-gnu --disable-shared &&
        ./libtool --mode=compile --tag=CC aarch64-linux-gnu-gcc -c part.c &&
        ./libtool --mode=link --tag=CC aarch64-linux-gnu-gcc part.lo -o joined.o"""
    assert "/ld -r -o joined.o" in succeed(site.tracked(build))
    assert "lib/libcensus" not in succeed(site.plain("grep ^LD= libtool"))


def test_a_shell_that_reads_the_variable_back_in_double_quotes(site):
    save = """printf 'export LD_AUDIT="%s"' "$LD_AUDIT" >saved; . ./saved"""
    site.same(f"{save}; {site.program(HELLO)}")
    assert site.start()


@pytest.mark.parametrize("compiler", ["ccache gcc", "/usr/lib/ccache/gcc", "ccache clang"])
@pytest.mark.parametrize("own", ["", "COMPILER_PATH=${COMPILER_PATH:+$COMPILER_PATH:}/own"])
@pytest.mark.needs_packages
def test_ccache_finds_what_it_cached_untracked_and_its_links_are_stamped(site, compiler, own):
    site.write("main.c", "int main(void) {}")
    env = {"CCACHE_DIR": str(site.dir / "cache")}
    site.same(f"{own} {compiler} -c main.c && {compiler} main.o", env)
    assert "\ncache_miss\t1\n" in succeed(site.plain("ccache --print-stats", env))
    assert site.stamp("a.out")["has_provenance"]


def verdicts(output):
    return {line[6:21].strip(): (line[:4].strip(), line[23:]) for line in output.splitlines()}


@pytest.mark.needs_packages
def test_doctor_finds_a_ccache_that_the_auditor_does_not_reach(site):
    assert verdicts(site.libcensus("doctor").stdout)["ccache"][0] == "ok"
    site.write("bin/ccache", '#!/bin/sh\nLD_AUDIT= exec /usr/bin/ccache "$@"', 0o755)
    path = {"PATH": f"{site.dir}/bin:{site.plain_env['PATH']}"}
    verdict, advice = verdicts(succeed(site.with_database("doctor", env=path)))["ccache"]
    assert verdict == "note" and "dynamically linked" in advice


def with_mounts(site, mounts, line):
    path = {"PATH": f"{site.prefix}/bin:{site.plain_env['PATH']}"}
    return site.plain(["unshare", "--mount", "sh", "-ec", f"{mounts}\n{line}"], path)


@pytest.mark.needs_root
def test_where_the_auditor_may_not_be_mapped_tracking_is_silent_and_doctor_says_why(site):
    folder = site.prefix / "lib/libcensus"
    noexec = f"mount --bind {folder} {folder}; mount -o remount,bind,noexec {folder}"
    site.write("main.c", "int main(void) {}")
    line = 'eval "$(libcensus env)"; gcc main.c; ./a.out'
    assert with_mounts(site, noexec, line) == (0, "", "")
    found = verdicts(with_mounts(site, noexec, "libcensus doctor").stdout)
    assert found["security policy"][0] == "FAIL" and "noexec" in found["security policy"][1]


@pytest.mark.needs_root
def test_doctor_asks_for_apparmors_rule(site):
    """With stand-ins for the kernel's switch and the rules' folder."""
    rules = "/etc/apparmor.d/abstractions/base.d"
    mounts = f"""mount -t tmpfs none /sys/module; mkdir -p /sys/module/apparmor/parameters
        echo Y >/sys/module/apparmor/parameters/enabled
        mkdir -p etc; mount --bind etc /etc; mkdir -p {rules}"""
    for step, verdict in [("", "note"), (f"cp {site.prefix}/share/*/apparmor/* {rules}", "ok")]:
        found = verdicts(with_mounts(site, mounts, f"{step}\nlibcensus doctor").stdout)
        assert found["security policy"][0] == verdict
