"""Nodes that cannot reach the database."""

import os
import shutil

import pytest
import spool_format as spool
from harness import JOB, NOBODY, as_user, succeed, wait_until
from programs import OPENS_PLUGIN
from services import processes, service

pytestmark = pytest.mark.of_the_command


def folder(site, name):
    path = site.root / name
    succeed(site.libcensus("spool", "create", env={"LIBCENSUS_SPOOL": str(path)}))
    return path


def forward(site, source, target):
    env = {"LIBCENSUS_SPOOL": str(source), "LIBCENSUS_DB": "host=/nonexistent"}
    return site.libcensus("collect", "--once", "--forward", target, env=env)


def load(site, source):
    return site.with_database("collect", "--once", env={"LIBCENSUS_SPOOL": str(source)})


def large_batches(site, target):
    """Of one segment, in their order."""
    filler = spool.field(spool.ARGUMENT, "x" * 3000)
    spool.append(site, spool.start("/apps/program", filler) * 2000)
    succeed(forward(site, site.spool, target))
    batches = sorted(target.iterdir())
    assert len(batches) == 3
    return batches


def test_two_hops_give_what_a_direct_load_gives(site):
    site.configure("cluster = edge")
    site.library("plugin")
    site.program(OPENS_PLUGIN, tracked=True)
    succeed(site.tracked("./program; ./program; /bin/true", JOB))
    spool.append(site, b"junk")
    direct = site.server.new_database()
    copy = shutil.copytree(site.spool, site.root / "copy")
    env = {"LIBCENSUS_DB": direct, "LIBCENSUS_SPOOL": str(copy)}
    tally = succeed(site.libcensus("collect", "--once", env=env))

    first, second = folder(site, "first"), folder(site, "second")
    assert succeed(forward(site, site.spool, first)) == tally.replace("Loaded", "Forwarded")
    site.configure("cluster = hub")
    succeed(forward(site, first, second))
    assert succeed(load(site, second)) == tally
    assert [list(path.iterdir()) for path in (site.spool, first, second)] == [[]] * 3
    for report in ("packages", "libraries", "executables", "binaries", "job 77"):
        assert site.report(report) == site.report(report, env={"LIBCENSUS_DB": direct}) != []
    assert [run.cluster for run in site.runs()] == ["edge"]


def test_batches_are_merged_and_count_once_in_any_order(site):
    hub = folder(site, "hub")
    batches = large_batches(site, folder(site, "carried"))
    assert sum(path.stat().st_size for path in batches) < 3000
    shutil.copy(batches[2], hub)
    assert "before it has not arrived" in load(site, hub).stderr
    for _ in range(2):
        for number, path in enumerate(reversed(batches)):
            shutil.copy(path, hub / f"batch-{number}.census")
        succeed(load(site, hub))
        assert (processes(site), list(hub.iterdir())) == (2000, [])


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda data: data[:-5], "damaged"),
        (lambda data: data[:40], "damaged"),
        (lambda data: data[:70] + b"\xff" + data[71:], "damaged"),
        (lambda data: data[:8] + b"\3" + data[9:], "newer collector"),
    ],
)
def test_a_bad_batch_stays_and_holds_up_no_other(site, damage, cause):
    hub = folder(site, "hub")
    for key in range(2):
        spool.append(site, spool.start(key=key))
        succeed(forward(site, site.spool, hub))
    path = min(hub.iterdir())
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    status, _, stderr = load(site, hub)
    assert (status, processes(site)) == (1, 1) and path.name in stderr and cause in stderr
    path.write_bytes(whole)
    succeed(load(site, hub))
    assert processes(site) == 2


@pytest.mark.needs_root
def test_a_user_cannot_pass_off_a_batch_or_a_record(site):
    hub = folder(site, "hub")
    spool.append(site, spool.start(), uid=7001)
    succeed(forward(site, site.spool, folder(site, "made")))
    (batch,) = (site.root / "made").iterdir()
    shutil.copy(batch, site.dir / batch.name).chmod(0o644)
    site.write("record", "").write_bytes(spool.start())
    line = f"cp {batch.name} {hub}; cp record {hub}/7001-0.records"
    succeed(site.plain(line, **as_user(NOBODY)))
    assert "must belong to the spool's owner" in load(site, hub).stderr
    assert "must belong" in forward(site, hub, folder(site, "next")).stderr
    assert [run.uid for run in site.runs()] == [NOBODY]


def test_a_folder_that_cannot_take_batches_loses_nothing(site):
    spool.append(site, spool.start())
    for target, cause in [("missing", "No such"), (site.spool, "itself"), (site.config, "Not a")]:
        status, _, stderr = forward(site, site.spool, target)
        assert status == 1 and cause in stderr
    site.collect()
    assert processes(site) == 1


def test_a_service_forwards_times_and_its_sign_of_life(site):
    hub = folder(site, "hub")
    with service(site, "--forward", hub):
        wait_until(lambda: any(name.startswith("batch") for name in os.listdir(hub)))
        succeed(site.tracked(["/bin/sleep", "1.5"]))
    site.configure("cluster = hub")
    succeed(load(site, hub))
    assert site.runs("sleep")[0].seconds > 1
    assert len(site.query("SELECT * FROM census.collectors")) == 2
