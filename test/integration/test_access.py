"""The three roles, each tested by logging in."""

import pytest
import spool_format as spool
from harness import query, succeed

pytestmark = [pytest.mark.uses_libc, pytest.mark.needs_root]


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
    for statement in ("DELETE FROM census_load.run", "SELECT census_private.name_all_files()"):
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
