"""The profile scripts, modulefiles and systemd files, with the real tools."""

import shutil

import pytest
from harness import SOURCE, installed_tool, succeed

pytestmark = pytest.mark.needs_packages

BUILT_FOR = "/usr/local"
WORK = "/bin/true; gcc -static main.c; ./a.out"


@pytest.fixture
def contrib(site):
    """The installed files, pointed at a prefix of this test's."""
    site.write("main.c", "int main(void) {}")
    (site.root / "current").symlink_to(site.prefix)
    folder = shutil.copytree(site.prefix / "share/libcensus", site.root / "contrib")
    for path in filter(lambda path: path.is_file() and path.suffix != ".pyc", folder.rglob("*")):
        path.write_text(path.read_text().replace(BUILT_FOR, str(site.root / "current")))
    return folder


def assert_all_was_tracked(site):
    assert site.start("true") and site.start("a.out") and len(site.records("link")) == 1


@pytest.mark.parametrize("shell, source", [("dash", "."), ("bash", "."), ("tcsh", "source")])
def test_profile_scripts(site, contrib, shell, source):
    load = f"{source} {contrib}/profile.d/libcensus.{'csh' if shell == 'tcsh' else 'sh'}\n"
    show = "printenv PATH; printenv LD_AUDIT\n"
    site.write("login", load + show + load + show + WORK + "\nlinkstamp show a.out >/dev/null\n")
    site.write("foreign/libpq.so.5", "not a library")
    outcome = site.plain([shell, "-f", "login"], {"LD_LIBRARY_PATH": str(site.dir / "foreign")})
    lines = succeed(outcome).splitlines()
    assert outcome.stderr == "" and lines[:2] == lines[2:]
    assert lines[1] == f"{site.root}/current/lib/libcensus/$LIB/libcensus-audit.so"
    assert_all_was_tracked(site)

    (site.root / "current").unlink()
    site.write("login", load + "echo fine\n")
    assert site.plain([shell, "-f", "login"]) == (0, "fine\n", "")


def test_env_off_in_csh(site):
    line = f'eval "`{site.prefix}/bin/libcensus env --off --shell csh`"; rm ../spool/*; /bin/true'
    assert site.tracked(["tcsh", "-fc", line]) == (0, "", "")
    assert site.records() == []


@pytest.mark.parametrize(
    "tool, init, kind",
    [("lmod", "lmod/lmod/init/bash", "lmod"), ("environment-modules", "init/bash", "tcl")],
)
def test_modulefiles_are_sticky_and_unload_cleanly(site, contrib, tool, init, kind):
    site.write("modules/other/1", "#%Module\nsetenv OTHER 1\n")
    show = (
        "printenv PATH LD_AUDIT COMPILER_PATH LIBCENSUS_HOOK_1 LIBCENSUS_SPOOL | tr '\\n' ' '; echo"
    )
    script = f""". {installed_tool(tool) / init}
        module use {contrib}/modulefiles/{kind} modules
        {show}
        module load libcensus other && /bin/false
        module purge
        {WORK}
        module --force unload libcensus
        {show}"""
    before, after = succeed(
        site.plain(["bash", "-c", script], {"HOME": str(site.dir)})
    ).splitlines()
    assert before == after
    assert_all_was_tracked(site)
    assert site.start("false")["modules"] == ["libcensus", "other/1"]
    assert site.start("true")["modules"] == site.start("a.out")["modules"] == ["libcensus"]


def test_the_service_file_is_valid(site, contrib):
    unit = contrib / "systemd/libcensus-collect.service"
    assert site.plain(["systemd-analyze", "verify", "--man=no", unit]) == (0, "", "")


@pytest.mark.parametrize(
    "options, named",
    [
        ("--prefix /opt/libcensus/7", "/opt/libcensus/current"),
        ("--prefix /sw/census/7 -Dstable_prefix=/sw/census/now", "/sw/census/now"),
    ],
)
def test_the_files_name_the_link_that_upgrades_switch(site, options, named):
    succeed(site.plain(f"meson setup build {SOURCE} -Dtests=disabled {options}"))
    for name in ("profile_d_libcensus_sh", "systemd_libcensus_collect_service", "libcensus-setup"):
        assert f"{named}/bin" in (site.dir / "build/contrib" / name).read_text()
    assert (
        f'"{named.rpartition("/")[0]}/*/'
        in (site.dir / "build/contrib/apparmor_libcensus").read_text()
    )
