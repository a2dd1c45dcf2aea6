"""Nobody stops the collectors: no user, no record, and no upkeep."""

import signal
import subprocess
from contextlib import closing, contextmanager

import psycopg2
import pytest
import spool_format as spool
from centre import DAY
from harness import succeed, wait_until
from services import collector
from turmoil import Turmoil

pytestmark = [pytest.mark.of_the_command, pytest.mark.needs_root]

PRUNE = ["db", "prune", "--before", "2024", "--arguments-before", "2024", "--yes"]
LATER = spool.NOON + 100 * DAY
WAITING = """SELECT 1 FROM pg_stat_activity
             WHERE datname = current_database() AND wait_event_type = 'Lock'"""
POLLING = """SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
             AND application_name = 'libcensus' AND query LIKE '%%virtualtransaction = ANY%%'"""
HOLD_EARLY_TIMES = """
    CREATE TABLE hold ();
    CREATE FUNCTION held() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN LOCK public.hold IN SHARE MODE; RETURN NEW; END';
    CREATE TRIGGER held BEFORE INSERT ON census_private.early_time
    FOR EACH ROW EXECUTE FUNCTION held()"""


@contextmanager
def open_transaction(address, *statements):
    """Yields its cursor."""
    with closing(psycopg2.connect(address)) as connection:
        cursor = connection.cursor()
        for statement in statements:
            cursor.execute(statement)
        yield cursor


def begin(site, *arguments):
    return subprocess.Popen(
        [site.prefix / "bin/libcensus", *arguments],
        env=site.plain_env | {"LIBCENSUS_DB": site.address},
        cwd=site.dir,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_until_it_has_met_a_lock(site):
    wait_until(lambda: site.query(POLLING))


def assert_a_load_goes_through(site):
    spool.append(site, spool.start("/apps/meanwhile", key=99, time=LATER))
    site.collect()
    assert len(site.runs("meanwhile")) == 1


def test_a_user_can_take_no_lock_that_loads_or_upkeep_need(centre):
    user = centre.login("7001", "census_user")
    names = ("load", "traces", "migration")
    held = [f"SELECT pg_advisory_lock(hashtext('libcensus {name}'))" for name in names]
    with open_transaction(user, *held) as cursor:
        assert_a_load_goes_through(centre)
        centre.catalog("staff", centre.write("staff", "root"))
        for command in (["db", "migrate"], ["db", "forget", "7002", "--yes"], PRUNE):
            succeed(centre.with_database(*command))
        with pytest.raises(Exception, match="permission denied"):
            cursor.execute("LOCK census_private.load_lock")


@pytest.mark.parametrize("command", [PRUNE, ["db", "migrate"]], ids=["prune", "migrate"])
def test_upkeep_behind_a_reader_holds_nobody_up_and_names_it(centre, command):
    with open_transaction(centre.login("7001", "census_user"), "TABLE census.runs") as reader:
        upkeep = begin(centre, *command, "--wait", "600")
        wait_until_it_has_met_a_lock(centre)
        assert_a_load_goes_through(centre)
        status, _, message = centre.with_database(*command, "--wait", "1")
        assert status == 1 and "gave way" in message
        assert f"session {reader.connection.get_backend_pid()} of 7001" in message
        assert upkeep.poll() is None
    assert upkeep.communicate()[1] == "" and upkeep.returncode == 0
    assert len(centre.query("TABLE census.runs")) == (1 if command is PRUNE else 7)


def test_forget_names_the_user_who_holds_a_trace(traces):
    site = traces.site
    traces.write("t")
    owner = {"env": {"LIBCENSUS_DB": site.login("7001", "census_user")}}
    traces.do("add t", **owner)
    traces.do("share 1 --everyone", **owner)
    with open_transaction(site.login("7002", "census_user"), "SELECT census.use_trace(1)"):
        traces.do("show 1", **owner)
        assert "of 7002" in site.with_database("db", "forget", "7001", "--yes", "--wait=1").stderr
        assert_a_load_goes_through(site)
    succeed(site.with_database("db", "forget", "7001", "--yes"))
    assert site.query("TABLE census.traces") == site.query("TABLE census_private.forgetting") == []


@pytest.mark.parametrize(
    "command",
    [PRUNE, "db forget 7002 --yes", "catalog staff staff", "catalog families families"]
    + ["catalog scan ."],
    ids=["prune", "forget", "staff", "families", "scan"],
)
def test_upkeep_behind_a_slow_load_lets_other_loads_pass(centre, command):
    centre.write("staff", "root")
    centre.write("families", "Solvers: solve_*")
    with open_transaction(centre.address, "SELECT census_load.take_staged()"):
        upkeep = begin(centre, *(command.split() if isinstance(command, str) else command))
        wait_until_it_has_met_a_lock(centre)
        assert_a_load_goes_through(centre)
        assert upkeep.poll() is None
    assert upkeep.communicate()[1] == "" and upkeep.returncode == 0


def test_a_catalogue_change_that_is_cut_short_shows_until_it_is_finished(centre):
    def pending():
        return centre.report("coverage", "finding").count(("catalogue changes not yet applied",))

    patterns = centre.write("patterns", "/opt/{package}")
    with open_transaction(centre.address, "SELECT census_load.take_staged()"):
        upkeep = begin(centre, "catalog", "patterns", patterns)
        wait_until_it_has_met_a_lock(centre)
        upkeep.kill()
        upkeep.communicate()
    assert pending() == 1
    centre.catalog("patterns", patterns)
    assert pending() == 0 and centre.report("packages --package nvidia", "launches") == [(1,)]


def test_a_month_that_is_pruned_under_a_load_is_made_again(centre):
    columns = """run_id, day, started_at, last_started_at, processes, launches, uid, executable_id,
                 is_partial, in_container, cluster, username"""
    centre.query(f"CREATE TABLE kept AS SELECT {columns} FROM census_private.run LIMIT 1")
    staging = f"INSERT INTO census_load.run ({columns}) TABLE kept"
    with open_transaction(centre.address, staging) as load:
        succeed(centre.with_database(*PRUNE))
        load.execute("SELECT census_load.take_staged(); COMMIT")
    assert len(centre.query("TABLE census.runs")) == 1


def test_records_without_a_start_hold_up_only_their_own_run(site):
    """The first load is held just before its end, when it has taken all its locks."""
    site.query(HOLD_EARLY_TIMES)

    def load(node, *records):
        folder = site.root / node
        folder.mkdir()
        (folder / "0-0.records").write_bytes(b"".join(records))
        return collector(site, "--once", env={"LIBCENSUS_SPOOL": str(folder)})

    with open_transaction(site.address, "LOCK hold"):
        first = load("first", spool.dlopen("/sw/plugin.so"), spool.watched(0, 3600))
        wait_until(lambda: site.query(WAITING))
        assert_a_load_goes_through(site)
        start = load("start", spool.start())
        wait_until(lambda: len(site.query(WAITING)) == 2)
    assert [process.communicate()[1] for process in (first, start)] == ["", ""]
    assert site.report("libraries", "library launches core_hours") == [("/sw/plugin.so", 1, 1)]
    assert site.query("TABLE census_private.early_time") == []


def test_a_suspended_prune_loses_its_locks(centre):
    with open_transaction(centre.address, "SELECT census_load.take_staged()"):
        prune = begin(centre, *PRUNE)
        wait_until(lambda: centre.query(f"{WAITING} UNION {POLLING}"))
        prune.send_signal(signal.SIGSTOP)
    try:
        assert_a_load_goes_through(centre)
    finally:
        prune.kill()
        prune.communicate()


def test_a_load_of_very_many_files_does_not_hold_those_that_others_share(site):
    site.query(HOLD_EARLY_TIMES)
    many = [f"/x/site-packages/p/m{number}.so" for number in range(2500)]
    spool.append(site, *map(spool.dlopen, many), spool.watched(0, 3600))
    with open_transaction(site.address, "LOCK hold"):
        first = collector(site, "--once")
        wait_until(lambda: site.query(WAITING))
        node = site.root / "node"
        node.mkdir()
        (node / "0-0.records").write_bytes(spool.start("/apps/b", spool.objects(many[7]), key=9))
        succeed(site.with_database("collect", "--once", env={"LIBCENSUS_SPOOL": str(node)}))
    assert first.communicate()[1] == ""
    assert len(site.query("TABLE census_private.file_name")) == 2501


@pytest.mark.parametrize("seed", [1, 2])
def test_everything_at_once_loses_and_doubles_nothing(site, seed):
    turmoil = Turmoil(site, seed, rounds=12, runs_per_round=60)
    turmoil.run()
    assert turmoil.done["passes"] == 36
