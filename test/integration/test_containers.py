"""Containers and chroots: silent without the auditor's file, tracked and marked with it."""

import shutil
import subprocess

import pytest
from harness import succeed
from programs import HELLO, tls_library

pytestmark = pytest.mark.needs_root


@pytest.fixture
def site(site):
    """With programs that would die of a missing auditor."""
    site.program(HELLO, tls_library(site, "large", 4096), f"-Wl,-rpath,{site.dir}")
    site.compile("static", HELLO, "-static", tracked=True)
    site.empty_spool()
    return site


def bwrap(site, *options):
    system = "--ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc"
    work = ["--bind", site.dir, site.dir, "--chdir", site.dir]
    return ["bwrap", *system.split(), *options, *work, "sh", "-c", "./program && ./static"]


def documented_mounts(site):
    pairs = [("--ro-bind", site.prefix), ("--ro-bind", site.config), ("--bind", site.spool)]
    return [word for option, path in pairs for word in (option, path, path)]


def chroot(site, *mounted, launcher="chroot"):
    """A line that makes a root with just these folders, and runs the programs in it."""
    root = site.root / "root"
    steps = [
        f"mkdir -p {root}{path} && mount --rbind {path} {root}{path}"
        for path in ("/usr", "/proc", site.dir, *mounted)
    ]
    steps += [
        f"ln -sf usr/lib usr/lib64 {root}",
        f"{launcher} {root} sh -c 'cd {site.dir} && ./program && ./static'",
    ]
    return ["unshare", "--mount", "sh", "-c", " && ".join(steps)]


def assert_tracked_as_contained(site):
    site.same(["./program"])
    site.collect()
    assert sorted(run.in_container for run in site.runs()) == [False, True]
    assert [run.in_container for run in site.runs("static")] == [True]


@pytest.mark.needs_packages
def test_bubblewrap_without_the_auditor_is_silent(site):
    assert site.same(bwrap(site)) == "hello\nhello\n"
    assert not site.start("bwrap")["in_container"]
    assert site.starts() == site.starts("static") == []


@pytest.mark.parametrize("namespaces", [[], ["--unshare-all", "--uid", "1234"]])
@pytest.mark.needs_packages
def test_bubblewrap_with_the_documented_mounts(site, namespaces):
    site.same(bwrap(site, *namespaces, *documented_mounts(site)))
    assert_tracked_as_contained(site)
    assert {run.username for run in site.runs()} == {"root"}


@pytest.mark.needs_packages
def test_bubblewrap_with_a_mount_that_a_later_one_covers(site):
    site.same(bwrap(site, *documented_mounts(site), "--tmpfs", "/tmp"))
    assert site.starts() == []


def test_chroot_without_the_auditor_is_silent(site):
    assert site.same(chroot(site)) == "hello\nhello\n"
    assert site.starts("chroot") and site.starts() == []


def test_chroot_with_the_documented_mounts(site):
    site.same(chroot(site, site.prefix, site.spool))
    assert_tracked_as_contained(site)


@pytest.mark.parametrize("options", ["--root", "-R", "-fR", "--wd / --roo", "-S 0 -R"])
def test_unshare_into_a_root_without_the_auditor_is_silent(site, options):
    site.configure("launchers = apptainer")
    assert site.same(chroot(site, launcher=f"unshare {options}")) == "hello\nhello\n"
    assert site.starts() == []


def test_unshare_into_a_root_with_the_documented_mounts(site):
    site.same(chroot(site, site.prefix, site.spool, launcher="unshare --root"))
    assert_tracked_as_contained(site)


@pytest.mark.parametrize("line", ["unshare -rn ./program -R", "nsenter -t $$ -n ./program -m"])
def test_namespaces_that_keep_the_root_stay_tracked(site, line):
    site.same(line)
    assert not site.start()["in_container"]


@pytest.mark.parametrize("option", ["-m", "--mount", "-a"])
def test_nsenter_into_mounts_without_the_auditor_is_silent(site, option):
    hide = f"mount -t tmpfs none {site.prefix} && echo ready && read line"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", hide], **pipes) as holder:
        holder.stdout.readline()
        site.same(f"nsenter -t {holder.pid} {option} {site.dir}/program")


@pytest.mark.needs_packages
def test_a_launcher_that_the_site_names(site):
    shutil.copy("/usr/bin/bwrap", site.dir / "enter")
    command = ["./enter", *bwrap(site)[1:]]
    assert "cannot be loaded as audit interface" in site.tracked(command).stderr
    site.configure("tracking = off\nlaunchers = ent*")
    site.same(command)


@pytest.mark.needs_packages
def test_a_runtime_that_is_given_the_auditor_by_its_own_option(site):
    """As docs/containers.md has it for Apptainer and the like."""
    shutil.copy("/usr/bin/bwrap", site.dir / "apptainer")
    auditor = ["--setenv", "LD_AUDIT", site.env["LD_AUDIT"]]
    succeed(site.tracked(["./apptainer", *bwrap(site, *documented_mounts(site), *auditor)[1:]]))
    assert_tracked_as_contained(site)


@pytest.mark.needs_packages
def test_another_auditor_stays_in_a_launchers_environment(site):
    site.library("other", "unsigned la_version(unsigned v) { return v; }", "-nostdlib")
    other = str(site.dir / "libother.so")
    command = ["bwrap", "--dev-bind", "/", "/", "printenv", "LD_AUDIT"]
    assert (
        succeed(site.tracked(command, {"LD_AUDIT": f"{site.env['LD_AUDIT']}:{other}"}))
        == other + "\n"
    )


@pytest.mark.parametrize(
    "options, image",
    [
        ("-n 2 --container-image=example.org#base:12", "example.org#base:12"),
        ("--container-image debian -n 2", "debian"),
        ("--container-name=earlier", None),
    ],
)
def test_srun_is_a_launcher_where_it_is_asked_for_a_container(site, options, image):
    site.compile("srun", 'int main(void) { puts(getenv("LD_AUDIT") ?: "unset"); }')
    assert site.same(f"./srun {options} program") == "unset\n"
    assert site.start("srun")["image"] == image
    assert "libcensus-audit" in succeed(site.tracked("./srun -n 2 program"))
