"""A file server that hangs: here a FUSE file system whose process is stopped."""

import json
import os
import signal
import subprocess

import pytest
import spool_format as spool
from harness import succeed, wait_until
from services import service

pytestmark = [pytest.mark.of_the_command, pytest.mark.needs_root]


@pytest.fixture
def file_server(site):
    """It serves a conda environment, and the spool holds a run from there and a local one."""
    site.compile("disk/env/lib/libremote.so.1.2", "", "-shared", "-Wl,-soname,libremote.so.1")
    (site.dir / "disk/env/lib/libremote.so.1").symlink_to("libremote.so.1.2")
    package = {"name": "remote", "version": "1.2", "files": ["lib/libremote.so.1.2", "bin/script"]}
    site.write("disk/env/conda-meta/remote-1.2-0.json", json.dumps(package))
    site.write("disk/env/bin/script", "#!/bin/sh\n", 0o755)
    mount = site.dir / "nfs"
    mount.mkdir()
    no_cache = "-oattr_timeout=0,entry_timeout=0"
    with subprocess.Popen(["bindfs", "-f", no_cache, site.dir / "disk", mount]) as server:
        try:
            wait_until(mount.is_mount)
            site.program(
                "int main(void) {}", f"{mount}/env/lib/libremote.so.1", "-Wl,-rpath,nfs/env/lib"
            )
            for line in (["./program"], [mount / "env/bin/script"], ["/bin/true"]):
                succeed(site.tracked(line))
            server.send_signal(signal.SIGSTOP)
            yield server
        finally:
            server.send_signal(signal.SIGCONT)
            server.terminate()


def unnamed(site):
    return dict(site.report("coverage", "finding amount")).get("files not yet named", 0)


def assert_loaded_by_path(site):
    assert site.packages()["libremote.so.1"] == (None, None)
    assert (
        site.packages()["libc.so.6"][0] == "libc6" and site.runs("true")[0].package == "coreutils"
    )
    assert unnamed(site) == 2


def assert_named(site):
    assert site.packages()["libremote.so.1.2"] == ("remote", "1.2")
    assert site.report("packages --package remote", "version launches") == [("1.2", 2)]
    assert unnamed(site) == 0
    wait_until(lambda: not (site.spool / "postponed").exists())


@pytest.mark.needs_packages
def test_one_pass_loads_by_path_and_a_later_one_names(site, file_server):
    (site.spool / "postponed/in the way").mkdir(parents=True)
    for _ in range(2):
        status, _, note = site.with_database("collect", "--once")
        assert status == 0 and f"{site.dir}/nfs does not answer" in note
        assert_loaded_by_path(site)
    file_server.send_signal(signal.SIGCONT)
    site.collect()
    assert_named(site)


@pytest.mark.needs_packages
def test_the_service_goes_on_and_names_them_when_the_server_is_back(site, file_server):
    with service(site) as running:
        wait_until(lambda: site.runs("true"))
        assert_loaded_by_path(site)
        spool.append(site, spool.start("/apps/later"))
        wait_until(lambda: site.runs("later"))
        file_server.send_signal(signal.SIGCONT)
        wait_until(lambda: not unnamed(site))
    assert running.log.count("does not answer") == 1
    assert_named(site)


@pytest.mark.needs_packages
def test_names_are_forwarded_later_too(site, file_server):
    hub = site.root / "hub"
    hub.mkdir()

    def forward_and_load():
        succeed(site.libcensus("collect", "--once", "--forward", hub))
        succeed(site.with_database("collect", "--once", env={"LIBCENSUS_SPOOL": str(hub)}))

    forward_and_load()
    assert_loaded_by_path(site)
    file_server.send_signal(signal.SIGCONT)
    forward_and_load()
    assert_named(site)


def test_a_list_that_a_user_has_written_is_not_read(site):
    use = spool.file(spool.OBJECT, "/home/7002/planted")
    (site.spool / "postponed").write_bytes(spool.field(spool.OBJECT, use))
    os.chown(site.spool / "postponed", 7001, -1)
    site.collect()
    assert site.query("TABLE census_private.file") == []


@pytest.mark.needs_packages
def test_what_is_forgotten_meanwhile_is_not_named_later(site, file_server):
    succeed(site.with_database("collect", "--once"))
    succeed(site.with_database("db", "forget", "root", "--directories", site.dir / "nfs", "--yes"))
    file_server.send_signal(signal.SIGCONT)
    site.collect()
    assert unnamed(site) == 0
    assert "nfs/env" not in succeed(site.plain(["pg_dump", "--data-only", site.address]))


@pytest.mark.needs_packages
def test_a_retry_names_the_directory_and_keeps_the_record(site, file_server):
    spool.append(site, spool.start(version=2))
    succeed(site.with_database("collect", "--once"))
    record = spool.start(f"{site.dir}/nfs/env/bin/other")
    site.query("UPDATE census_private.set_aside SET content = %s, size = %s", record, len(record))
    status, _, message = site.with_database("collect", "--retry")
    assert status == 1 and f"{site.dir}/nfs does not answer" in message
    file_server.send_signal(signal.SIGCONT)
    assert "Loaded 1 record" in succeed(site.with_database("collect", "--retry"))
