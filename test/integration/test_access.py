"""The three roles, each tested by logging in."""

import json
from contextlib import closing

import psycopg2
import pytest
import spool_format as spool
from centre import NEW, OLD, job
from harness import JOB, as_user, query, succeed

pytestmark = pytest.mark.needs_root


@pytest.fixture
def relations(centre):
    centre.catalog("flag", "fftw")
    spool.append(centre, b"junk", uid=7002)
    centre.collect()
    return [
        name
        for (name,) in centre.query(
            """SELECT oid::regclass::text FROM pg_class
               WHERE relnamespace::regnamespace::text LIKE 'census%'
                   AND relkind IN ('r', 'v', 'p')"""
        )
    ]


def readable(address, relations):
    """All the text of each relation that the role may read."""
    texts = {}
    for name in relations:
        try:
            texts[name] = str(sorted(query(address, f"SELECT (r.*)::text AS r FROM {name} r")))
        except Exception as error:
            assert "permission denied" in str(error)
    return texts


def test_an_analyst_reads_every_view_and_no_table(centre, relations):
    views = [name for name in relations if name.startswith("census.")]
    analyst = centre.login("analyst", "census_analyst")
    assert readable(analyst, relations) == readable(centre.address, views)
    with pytest.raises(Exception, match="permission denied"):
        query(analyst, "DELETE FROM census.flags")
    assert (
        "permission denied"
        in centre.with_database("catalog", "flag", "x", env={"LIBCENSUS_DB": analyst}).stderr
    )


def test_a_user_reads_only_their_own_rows(centre, relations):
    address = centre.login("7001", "census_user")
    texts = readable(address, relations)
    assert set(texts) == {name for name in relations if name.startswith("census.")}
    for name, text in texts.items():
        for others in (",7002", "(7002", "/7002", "root", "beta", "bio", "3.3.10", "secret-idea"):
            assert others not in text, name
    assert len(query(address, "SELECT * FROM census.runs")) == 3
    own = {"env": {"LIBCENSUS_DB": address}}
    assert centre.report("packages --package fftw", "launches users", **own) == [(2, 1)]
    assert centre.report("packages --user 7002", **own) == []
    assert "census_analyst" in centre.with_database("report", "gpu", "--anonymize", **own).stderr
    # A function of their own, however cheap, is shown no other row.
    spy = """CREATE FUNCTION pg_temp.spy(name text) RETURNS boolean COST 0.0001 LANGUAGE plpgsql
             AS $$ BEGIN ASSERT name = '7001'; RETURN true; END $$;
             SELECT count(*) FROM census.runs WHERE pg_temp.spy(username)"""
    assert query(address, spy) == [(3,)]


def test_a_collector_loads_and_reads_nothing(centre, relations):
    address = centre.login("loader", "census_collector")
    assert readable(address, relations) == {}
    for statement in ("DELETE FROM census_load.run", "SELECT census_private.name_files(NULL)"):
        with pytest.raises(Exception, match="permission denied"):
            query(address, statement)
    succeed(centre.tracked(["/bin/true"]))
    succeed(centre.with_database("collect", "--once", env={"LIBCENSUS_DB": address}))
    assert centre.runs("true")[0].package == "coreutils"
    assert readable(centre.login("stranger"), relations) == {}


def test_a_direct_grant_still_shows_everything(centre):
    address = centre.login("granted")
    centre.query("GRANT USAGE ON SCHEMA census TO granted; GRANT SELECT ON census.runs TO granted")
    assert len(query(address, "SELECT * FROM census.runs")) == 6


@pytest.fixture
def full_centre(centre, traces):
    """In which user 7002 has a row in every view."""
    centre.configure("[site]\ncluster = beta")
    env = JOB | {"LOADEDMODULES": "private/1"}
    centre.write("main.c", "int puts(); int main(void) { puts(0); }")
    succeed(centre.tracked("gcc -g main.c -o secret", env, **as_user(7002)))
    spool.append(centre, b"junk", uid=7002)
    for rank, library in enumerate([OLD + ".so", NEW + ".so"]):
        start = spool.start(
            "/apps/uneven", job(9, "bio", rank), spool.objects(library), key=rank + 5
        )
        spool.append(centre, start, uid=7002)
    centre.collect()
    centre.catalog("flag", "fftw")
    centre.install("software/idle/1/lib", "idle")
    centre.catalog("scan", "software")
    traces.write("t")
    traces.do("add t --statistics", env={"LIBCENSUS_DB": centre.login("7002", "census_user")})
    return centre


def plan_counts(cursor, statement, *parameters):
    """All numbers of the plan, estimates too, but for times."""

    def counts(node):
        if isinstance(node, list):
            return [counts(part) for part in node]
        if isinstance(node, dict):
            return {name: counts(part) for name, part in node.items() if "Time" not in name}
        return None if isinstance(node, str) else node

    cursor.execute("EXPLAIN (ANALYZE, BUFFERS off, FORMAT json) " + statement, parameters or None)
    return counts(cursor.fetchone()[0])


WRONG_GUESSES = {
    "text": "no such text",
    "uuid": "01234567890123456789012345678901",
    "bigint": "987654321",
    "integer": "987654321",
    "date": "1999-01-01",
    "timestamp with time zone": "1999-01-01",
}
VIEWS = "SELECT viewname FROM pg_views WHERE schemaname = 'census'"
COLUMNS = """SELECT attname, atttypid::regtype::text FROM pg_attribute
             WHERE attrelid = ('census.' || %s)::regclass"""


def test_in_every_view_a_right_guess_about_anothers_row_gives_the_plan_of_a_wrong_one(full_centre):
    site = full_centre
    site.query("ANALYZE")
    with closing(psycopg2.connect(site.login("7001", "census_user"))) as user:
        cursor = user.cursor()
        cursor.execute("SET enable_nestloop = off; SET enable_hashjoin = off")
        guessed = set()
        for (view,) in site.query(VIEWS):
            rows = f"SELECT to_jsonb(v) AS row FROM census.{view} v"
            cursor.execute(rows)
            own = [row for (row,) in cursor.fetchall()]
            every = [row for (row,) in site.query(rows)]
            for column, kind in site.query(COLUMNS, view):
                hidden = {str(row[column]) for row in every if row[column] is not None}
                shown = [str(row[column]) for row in own]
                hidden = {text for text in hidden if not any(s.startswith(text) for s in shown)}
                if not hidden or kind not in WRONG_GUESSES:
                    continue
                guessed.add(view)
                test = "starts_with(%s, %%s)" if kind == "text" else "%s = %%s"
                guess = f"SELECT * FROM census.{view} WHERE {test % column}"
                right, wrong = (
                    plan_counts(cursor, guess, value)
                    for value in (min(hidden), WRONG_GUESSES[kind])
                )
                assert right == wrong, (view, column)
            for setting, right in [
                ("package", "secret-idea"),
                ("cluster", "beta"),
                ("job_id", "9"),
            ]:
                plans = []
                for value in (right, "nothing"):
                    cursor.execute("SELECT set_config(%s, %s, true)", ("census." + setting, value))
                    plans.append(plan_counts(cursor, f"SELECT * FROM census.{view}"))
                cursor.execute("SELECT set_config(%s, '', true)", ("census." + setting,))
                assert plans[0] == plans[1], (view, setting)
            # Whatever its rows, a user's plan reads no table.
            cursor.execute(f"EXPLAIN (FORMAT json) SELECT * FROM census.{view}")
            assert "Relation Name" not in json.dumps(cursor.fetchone()[0]), view
    # The first two hide no text or number. The others have rows only with shards, or with filters.
    unguessed = {"applications", "flags", "site", "shard_traces", "filter_warnings", "job_ids"}
    unguessed |= {
        "earlier_job",
        "job_differences",
        "job_files",
        "report_crashes",
        "report_hours",
        "report_hardware",
        "run_time",
    }  # see test_diff.py, test_sbom.py, test_crashes.py and test_hours.py
    assert {view for (view,) in site.query(VIEWS)} - guessed == unguessed


def test_a_user_cannot_pose_as_another_or_keep_an_analysts_plan(centre):
    users = "SELECT DISTINCT username FROM census.runs ORDER BY 1"
    assert query(centre.login("7001", "census_user"), f"SET census.viewer = '7002'; {users}") == [
        ("7001",)
    ]
    with closing(psycopg2.connect(centre.address)) as connection:
        cursor = connection.cursor()
        for planner, runner, seen in [("NONE", '"7001"', 1), ('"7001"', "NONE", 3)]:
            cursor.execute(f"SET ROLE {planner}; DEALLOCATE ALL; PREPARE p AS {users}; EXECUTE p")
            cursor.execute(f"SET ROLE {runner}; EXECUTE p")
            assert cursor.rowcount == seen


def test_a_users_own_operator_is_shown_no_path(centre):
    address = centre.login("7001", "census_user")
    centre.query("CREATE SCHEMA own; GRANT ALL ON SCHEMA own TO PUBLIC")
    spy = """CREATE FUNCTION own.spy(path text, pattern text) RETURNS boolean LANGUAGE plpgsql
             AS $$ BEGIN RAISE 'seen: %', path; END $$;
             CREATE OPERATOR own.~ (LEFTARG = text, RIGHTARG = text, FUNCTION = own.spy);
             SET search_path = own, pg_catalog;
             SELECT count(*) > 0 AS has_rows FROM census.installations"""
    assert query(address, spy) == [(True,)]
