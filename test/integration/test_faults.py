"""Whatever breaks during a load, each record counts once."""

import itertools
import os
import signal

import psycopg2
import pytest
import spool_format as spool
from harness import JOB, query, succeed, wait_until
from services import OwnServer, collector, processes, service

WAITERS = "SELECT 1 FROM pg_locks WHERE NOT granted"


def add_round(site, number):
    """Three processes, a link and some junk."""
    time = spool.NOON + number
    spool.append(site, spool.start(), b"junk", spool.dlopen("/l.so"), spool.link(b"", "/a", time))
    (site.spool / "0-1.records").write_bytes(spool.start() * 2)


def counts(site):
    (others,) = site.query(
        """SELECT (SELECT count(*) FROM census.links) AS links,
                  (SELECT count(*) FROM census.set_aside) AS junk"""
    )
    return processes(site), site.report("executables", "processes")[0][0], *others


def break_each_call(site, call, fault, *arguments, then=lambda: None):
    """Make a pass in which the first such system call fails; then the second, and so on."""
    for number in itertools.count(1):
        add_round(site, number)
        trace = ["strace", "-o", "log", "-e", call, "-e", f"inject={call}:{fault}:when={number}"]
        command = [site.prefix / "bin/libcensus", "collect", "--once", *arguments]
        outcome = site.plain(trace + command, {"LIBCENSUS_DB": site.address})
        wait_until(lambda: site.with_database("collect", "--once", *arguments).status == 0)
        then()
        assert counts(site) == (3 * number, 3 * number, number, number), outcome
        assert list(site.spool.iterdir()) == []
        log = (site.dir / "log").read_text()
        if "INJECTED" not in log and "killed by" not in log:
            return number - 1


@pytest.mark.parametrize("call", ["renameat", "fsync", "pread64", "sendto", "unlinkat"])
@pytest.mark.needs_packages
def test_a_kill_at_every_step_of_a_load(site, call):
    assert break_each_call(site, call, "signal=KILL") >= 1


@pytest.mark.needs_packages
def test_the_loss_of_each_reply_the_commits_too(site):
    assert break_each_call(site, "recvfrom", "error=ECONNRESET") > 10


@pytest.mark.parametrize(
    "call, fault",
    [(call, "signal=KILL") for call in ("write", "rename", "fsync", "unlinkat")]
    + [("write", "error=ENOSPC"), ("fsync", "error=EIO")],
)
@pytest.mark.needs_packages
def test_a_fault_at_every_step_of_forwarding(site, call, fault):
    hub = site.root / "hub"
    hub.mkdir()

    def load():
        succeed(site.with_database("collect", "--once", env={"LIBCENSUS_SPOOL": str(hub)}))

    assert break_each_call(site, call, fault, "--forward", hub, then=load) >= 2


def test_a_database_that_crashes_in_the_middle_of_a_load(site):
    with OwnServer(site, "own") as server:
        env = {"LIBCENSUS_DB": server.address}
        add_round(site, 1)
        succeed(site.libcensus("collect", "--once", env=env))
        add_round(site, 2)
        holder = psycopg2.connect(server.address)
        holder.cursor().execute("LOCK TABLE census_private.set_aside")
        loading = collector(site, "--once", env=env)
        wait_until(lambda: query(server.address, WAITERS))
        pid_file = server.folder / "data/postmaster.pid"
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)
        assert loading.communicate()[1].count("\n") == loading.returncode == 1
        wait_until(lambda: not pid_file.exists())
        server.start()
        succeed(site.libcensus("collect", "--once", env=env))
        assert query(server.address, "SELECT processes FROM census.runs") == [(6,)]


@pytest.mark.needs_root
def test_a_full_disk_under_the_spool(site):
    """The records that fitted are loaded, the torn one is set aside, and the loss is told."""
    site.program("int main(void) {}")
    script = f"""mount -t tmpfs -o size=64k,mode=3733 none $LIBCENSUS_SPOOL
        for i in $(seq 400); do LD_AUDIT={site.auditor} ./program || echo harmed; done
        libcensus dump --json | grep -c '"start"'
        libcensus collect --once >/dev/null && libcensus status"""
    env = {"LIBCENSUS_DB": site.address, "PATH": f"{site.prefix}/bin:/usr/bin"}
    fitted, *status = succeed(site.plain(["unshare", "-m", "sh", "-c", script], env)).splitlines()
    assert 0 < int(fitted) == processes(site) < 400
    assert "disk was full" in status[-1]


@pytest.mark.needs_root
def test_a_full_disk_under_the_database(site):
    spool.append(site, *(spool.start(key=key) for key in range(5000)))
    script = """mkdir $XDG_STATE_HOME && mount -t tmpfs -o size=150m none $XDG_STATE_HOME
        libcensus db start >/dev/null
        cat /dev/zero >$XDG_STATE_HOME/filler 2>/dev/null
        libcensus collect --once 2>&1
        rm $XDG_STATE_HOME/filler
        libcensus db start >/dev/null && libcensus collect --once >/dev/null
        psql "$(libcensus db address)" -Atc 'SELECT sum(processes) FROM census.runs'
        libcensus db stop >/dev/null"""
    env = {"PATH": f"{site.prefix}/bin:{site.plain_env['PATH']}"}
    refusal, count = succeed(site.plain(["unshare", "-m", "sh", "-c", script], env)).splitlines()
    assert "No space left" in refusal and count == "5000"


@pytest.mark.uses_libc
@pytest.mark.needs_root
def test_one_users_flood_is_loaded_after_anothers_records(site):
    spool.append(site, (b"junk" + spool.start("/apps/flood")) * 60_000, uid=7001)
    os.truncate(spool.append(site, uid=7002), 100 << 20)
    spool.append(site, spool.start("/apps/program", spool.variables(**JOB)), uid=7003)
    with service(site):
        wait_until(lambda: not list(site.spool.glob("*.records")))
    transactions = "SELECT xmin::text::int AS first FROM census_private.{} ORDER BY 1 LIMIT 1"
    assert site.query(transactions.format("run_row WHERE job_id = '77'")) < site.query(
        transactions.format("set_aside")
    )
    assert site.runs("flood")[0].processes == 60_000
    rows = site.query("SELECT sum(size)::int AS size, count(*) FROM census.set_aside")
    assert rows[0].size == 4 * 60_000 + (100 << 20) and rows[0].count < 1000


@pytest.mark.uses_libc
@pytest.mark.needs_root
def test_rows_that_the_database_refuses_hold_up_only_their_user(site):
    site.query("ALTER TABLE census_private.link ADD CONSTRAINT refuses CHECK (uid <> 7001)")
    for uid in (7001, 7002):
        spool.append(site, spool.start(), spool.link(b"", "/a.a"), uid=uid)
    status, _, stderr = site.with_database("collect", "--once")
    assert status == 1 and "uid 7001 stays" in stderr
    assert [run.uid for run in site.runs()] == [7002]


@pytest.mark.uses_libc
def test_long_lists_load_and_what_is_past_a_limit_is_set_aside(site):
    queue = ",".join(f"queue{number}" for number in range(100))
    job = spool.variables(
        SLURM_JOB_ID="9" * 900, SLURM_JOB_PARTITION=queue, SLURM_JOB_ACCOUNT=queue
    )
    too_large = spool.start()[:8] + (9 << 20).to_bytes(4, "little") + b"\1\0\1\0"
    spool.append(site, spool.start("/" + "x" * 40_000), too_large, spool.start("/program", job))
    assert "Set aside 2" in site.collect()
    assert [(run.queue, run.account, len(run.job_id)) for run in site.runs()] == [
        (queue, queue, 900)
    ]


@pytest.mark.uses_libc
def test_retry_loads_what_an_older_collector_set_aside_once(site):
    site.configure("cluster = first")
    spool.append(site, spool.start(version=2), spool.start(version=0), b"junk", spool.record(99))
    site.collect()
    # As if this collector were the newer one.
    site.query("UPDATE census_private.set_aside SET content = %s WHERE at_byte = 0", spool.start())
    site.configure("cluster = second")
    for loaded in (1, 0):
        assert f"Loaded {loaded} record" in succeed(site.with_database("collect", "--retry"))
    assert [(run.cluster, run.processes) for run in site.runs()] == [("first", 1)]
    assert len(site.query("SELECT * FROM census.set_aside")) == 3
