"""A spool that is missing, full, read-only or tampered with harms no program and no link."""

import fcntl
import os
import subprocess

import pytest
from harness import NOBODY, as_user, succeed
from programs import HELLO, OPENS_PLUGIN

pytestmark = pytest.mark.uses_libc

WORK = "./program && ./static && gcc program.c -o linked && cksum linked >/dev/null"
FILE_SIZE_MAX = 128 << 20


@pytest.fixture
def site(site):
    site.library("plugin")
    site.program(OPENS_PLUGIN)
    site.compile("static", HELLO, "-static", tracked=True)
    site.empty_spool()
    return site


def own_files(site):
    return [site.spool / f"{os.geteuid()}-{number}.records" for number in range(8)]


def test_missing(site):
    site.spool.rmdir()
    site.same(WORK)
    assert not site.spool.exists()
    assert site.stamp("linked")["stamp_id"]


@pytest.mark.parametrize("value", ["/etc/passwd", "/dev/null/x", "x" * 5000, "/proc"])
def test_no_folder(site, value):
    site.same(WORK, {"LIBCENSUS_SPOOL": value})
    assert site.records() == []


@pytest.mark.needs_root
@pytest.mark.parametrize(
    "setup",
    [
        "mount -t tmpfs -o ro none $S",
        "mount -t tmpfs -o size=4k none $S && LD_AUDIT= head -c 4096 /dev/zero >$S/filler",
        "mount -t tmpfs -o nr_inodes=1 none $S",
    ],
    ids=["read-only", "full", "no inodes"],
)
def test_file_system_that_takes_nothing(site, setup):
    line = f"{setup} && {WORK} && find $S -name '*.records' -size +0"
    assert site.same(["unshare", "--mount", "sh", "-c", line], {"S": str(site.spool)}) == "hello\n"


@pytest.mark.needs_root
def test_a_folder_closed_to_the_user(site):
    site.spool.chmod(0o755)
    site.same(WORK, **as_user(NOBODY))
    assert site.records() == []


def test_a_user_at_the_limit_writes_no_more(site):
    for path in own_files(site):
        path.touch()
        os.truncate(path, FILE_SIZE_MAX - 10)
    site.same(WORK)
    assert [path.stat().st_size for path in site.spool.iterdir()] == [FILE_SIZE_MAX - 10] * 8


def test_traps_at_the_writers_names_are_passed_over_and_cleared(site):
    victim = site.write("victim", "")
    fifo, link, folder, hard_link, locked = own_files(site)[:5]
    os.mkfifo(fifo)
    link.symlink_to(victim)
    folder.mkdir()
    os.link(victim, hard_link)
    with open(locked, "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        site.same(["./program"])
    assert victim.read_text() == ""
    site.collect()
    assert site.run_libraries()["libplugin.so"] == "dlopen"
    assert list(site.spool.iterdir()) == [] and victim.exists()


@pytest.mark.needs_root
def test_each_user_has_their_own_file_and_cannot_use_anothers(site):
    squatted = site.spool / f"{NOBODY}-0.records"
    squatted.touch()
    squatted.chmod(0o666)
    succeed(site.tracked(["./program"], **as_user(NOBODY)))
    succeed(site.tracked(["./program"], **as_user(54321)))
    assert squatted.stat().st_size == 0
    assert site.plain(["ls", site.spool], **as_user(NOBODY)).status != 0
    site.collect()
    assert {(run.uid, run.username) for run in site.runs()} == {
        (NOBODY, "nobody"),
        (54321, "54321"),
    }


def test_a_relative_spool_holds_after_a_change_of_folder(site):
    site.program('int main(void) { chdir("/"); return !dlopen("libplugin.so", RTLD_NOW); }')
    site.same(["./program"], {"LIBCENSUS_SPOOL": "../spool"})
    assert site.dlopened() == ["libplugin.so"]


def test_the_switch_stops_every_writer_at_once(site):
    site.compile(
        "waits", 'int main(void) { write(1, "", 1); getchar(); dlopen("libplugin.so", 2); }'
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["./waits"], cwd=site.dir, env=site.env, **pipes) as process:
        process.stdout.read(1)
        succeed(site.libcensus("spool", "off"))
    site.same(WORK)
    assert len(site.records()) == 1
    assert site.stamp("linked")["stamp_id"] is None

    site.collect()
    succeed(site.libcensus("spool", "on"))
    site.same(WORK)
    assert {"start", "dlopen", "static", "link"} == {record["record"] for record in site.records()}


@pytest.mark.needs_root
@pytest.mark.parametrize("maker", ["touch", "mkdir"])
def test_a_user_can_neither_throw_the_switch_nor_block_it(site, maker):
    succeed(site.plain([maker, site.spool / "tracking-off"], **as_user(NOBODY)))
    assert "owner" in site.libcensus("spool", "off", **as_user(NOBODY)).stderr
    site.same(["./program"])
    succeed(site.libcensus("spool", "off"))
    site.same(["./program"])
    assert len(site.starts()) == 1
