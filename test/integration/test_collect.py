"""The collector: each record is loaded once, or stays."""

import fcntl
import os
import random
import shutil
import subprocess

import pytest
import spool_format as spool
from harness import NOBODY, as_user, succeed, wait_until
from services import collector, processes
from spool_format import NOON, SECOND

pytestmark = pytest.mark.of_the_command

STAMP = b"sixteen byte id!"


def test_collecting_twice_counts_once(site):
    succeed(site.tracked("/bin/true; /bin/true; exec /bin/true"))
    assert site.collect() == "Loaded 4 records: 4 processes and 0 links.\n"
    assert site.collect() == "Loaded 0 records: 0 processes and 0 links.\n"
    assert [run.processes for run in site.runs("true")] == [3]
    assert list(site.spool.iterdir()) == []


def test_a_segment_that_outlives_its_commit_is_not_loaded_again(site):
    with open(spool.append(site, spool.start()), "ab", buffering=0) as writer:
        fcntl.flock(writer, fcntl.LOCK_SH)  # a writer that was stopped in the middle
        second = spool.start()
        writer.write(second[:30])
        site.collect()
        site.collect()
        assert processes(site) == 1
        writer.write(second[30:])
    (segment,) = site.spool.iterdir()
    shutil.copy(segment, site.dir)
    site.collect()
    shutil.copy(site.dir / segment.name, segment)
    site.collect()
    assert processes(site) == 2
    assert list(site.spool.iterdir()) == site.query("SELECT * FROM census.set_aside") == []


@pytest.mark.parametrize("database", [None, "host={root} dbname=census"])
def test_with_the_database_down_it_says_so_and_keeps_every_record(site, database):
    succeed(site.tracked(["/bin/true"]))
    before = site.records()
    env = {"LIBCENSUS_DB": database.format(root=site.root)} if database else {}
    status, stdout, stderr = site.libcensus("collect", "--once", env=env)
    assert (status, stdout, stderr.count("\n")) == (1, "", 1)
    assert "cannot reach" in stderr and ("LIBCENSUS_DB" if database else "db start") in stderr
    assert site.records() == before
    site.collect()
    assert processes(site) == 1


def test_a_load_that_fails_midway_keeps_every_record(site):
    spool.append(site, spool.start(), spool.link(STAMP, "/a.a"))
    site.query("ALTER TABLE census_private.link ADD CONSTRAINT refuses CHECK (false)")
    status, _, stderr = site.with_database("collect", "--once")
    assert (status, stderr.count("\n"), processes(site)) == (1, 1, 0)
    site.query("ALTER TABLE census_private.link DROP CONSTRAINT refuses")
    assert site.collect() == "Loaded 2 records: 1 process and 1 link.\n"


def test_kills_and_rival_collectors_under_a_stream_of_processes(site):
    site.address
    stream = "for i in $(seq 1500); do /bin/true; done"
    writers = [subprocess.Popen(["sh", "-c", stream], env=site.env) for _ in range(2)]
    pauses = random.Random(1)
    while any(writer.poll() is None for writer in writers):
        rivals = [collector(site, "--once") for _ in range(2)]
        try:
            rivals[0].wait(pauses.uniform(0.01, 0.12))
        except subprocess.TimeoutExpired:
            rivals[0].kill()
        for rival in rivals:
            rival.communicate()
    wait_until(lambda: site.with_database("collect", "--once").status == 0)
    assert sum(run.processes for run in site.runs("true")) == 3000
    assert list(site.spool.iterdir()) == site.query("SELECT * FROM census.set_aside") == []


def test_a_backlog_of_several_batches_and_many_files(site):
    filler = spool.field(spool.ARGUMENT, "x" * 3000)
    spool.append(site, *(spool.start("/apps/program", filler, key=key) for key in range(6000)))
    for number in range(1, 150):
        (site.spool / f"0-{number}.records").write_bytes(spool.start(key=0))
    site.collect()
    assert (len(site.runs()), processes(site)) == (6000, 6149)


def test_bad_records_are_set_aside_and_the_rest_load(site):
    good = spool.start("/apps/program", spool.field(250, "a tag from the future"))
    newer = spool.start(version=2)
    bad = [
        b"junk\xc5LC",
        good[:-9],
        newer,
        spool.record(99),
        spool.record(spool.START, spool.field(spool.TIME, NOON)),
        spool.start("/apps/program", b"\x0c\xff\xff\x00"),
        spool.start(stamp=b"short"),
    ]
    spool.append(site, *(part for item in bad for part in (item, good)), good[:20])
    assert len(site.records("unreadable")) == 8
    assert "Set aside 8" in site.collect()
    assert processes(site) == 7
    rows = site.query("SELECT * FROM census_private.set_aside ORDER BY at_byte")
    assert [bytes(row.content) for row in rows] == [*bad, good[:20]]
    assert "version" in rows[2].reason and "damaged" in rows[0].reason


def test_records_with_random_damage_never_stop_a_load(site):
    site.compile("program", 'int main(void) { dlopen("libm.so.6", 2); }', tracked=True)
    site.configure("level = exit\nenvironment = LANG")
    succeed(site.tracked(["./program", "x"], {"SLURM_JOB_ID": "1", "LOADEDMODULES": "a:b"}))
    data = next(site.spool.iterdir()).read_bytes()
    samples = []
    while data:
        size = int.from_bytes(data[8:12], "little")
        samples.append(data[:size])
        data = data[size:]
    site.empty_spool()
    choose = random.Random(2)
    for _ in range(3000):
        body = bytearray(choose.choice(samples)[16:])
        for _ in range(choose.randint(1, 3)):
            body[choose.randrange(len(body))] = choose.choice(b'\0\1\t\n\\"{\x0c\x20\x22\xff')
        spool.append(site, spool.record(choose.randint(1, 5), bytes(body)))
    set_aside = len(site.records("unreadable"))
    assert site.collect().startswith(f"Loaded {3000 - set_aside} records")
    assert 0 < set_aside < 3000


def test_a_later_record_loads_before_its_start(site):
    spool.append(site, spool.dlopen("/apps/libplugin.so"))
    site.collect()
    spool.append(site, spool.start())
    site.collect()
    assert site.run_libraries() == {"libplugin.so": "dlopen"}


def test_each_utc_day_has_its_own_run_whatever_the_date(site):
    times = [0, NOON, NOON + 11 * 3600 * SECOND, NOON + 13 * 3600 * SECOND, 2**64 - 1]
    spool.append(site, *(spool.start(time=time) for time in times))
    assert (
        site.with_database(
            "collect", "--once", env={"PGTZ": "Asia/Tokyo", "PGDATESTYLE": "SQL, DMY"}
        ).status
        == 0
    )
    runs = sorted(site.runs(), key=lambda run: run.started_at)
    assert [(run.started_at.year, run.processes) for run in runs] == [
        (1970, 1),
        (2023, 2),
        (2023, 1),
        (2554, 1),
    ]


def test_a_run_joins_a_link_that_arrives_later_from_another_cluster(site):
    spool.append(site, spool.start(stamp=STAMP))
    site.collect()
    assert site.run_libraries() == {}
    site.configure("cluster = other")
    spool.append(site, spool.link(STAMP, "/apps/libused.a"))
    site.collect()
    assert site.run_libraries() == {"libused.a": "static"}


@pytest.mark.needs_root
def test_a_run_prefers_its_users_link_then_the_owners(site):
    site.program("int main(void) {}", tracked=True)
    stamp = bytes.fromhex(site.stamp("program")["stamp_id"])
    os.chown(site.dir / "program", 2002, -1)
    site.empty_spool()
    succeed(site.tracked(["./program"], **as_user(2001)))
    future = 2**62
    steps = [(2003, NOON, True), (2003, NOON - 1000, True), (2002, NOON, True), (2003, 1, False)]
    steps += [
        (2001, future, True),
        (2001, NOON, True),
        (2001, NOON + 1000, True),
        (2001, NOON - 1000, False),
    ]
    for number, (uid, time, wins) in enumerate(steps):
        spool.append(site, spool.link(stamp, f"/lib{number}.a", time), uid=uid)
        site.collect()
        assert (f"lib{number}.a" in site.run_libraries()) == wins, number


@pytest.mark.needs_root
def test_a_user_cannot_add_to_anothers_run(site):
    spool.append(site, spool.start(), uid=2001)
    spool.append(site, spool.dlopen("/forged.so"), spool.start("/apps/other"), uid=NOBODY)
    site.collect()
    assert [(run.uid, run.processes) for run in site.runs()] == [(2001, 1)]
    assert site.run_libraries() == {}


def test_files_that_are_not_records_are_left_alone(site):
    for name in ["notes.txt", "1.0", "segment-plan", "my.records"]:
        (site.spool / name).write_text("mine")
    site.collect()
    assert len(list(site.spool.iterdir())) == 4


def test_dump_consumes_nothing_and_is_safe_for_a_terminal(site):
    spool.append(site, spool.start("/apps/\x1b[2Jprogram"))
    text = succeed(site.libcensus("dump"))
    assert "executable: /apps/\\x1b[2Jprogram" in text and "2023-11-15T12:00:00" in text
    assert text == succeed(site.libcensus("dump", "--format", "text"))
