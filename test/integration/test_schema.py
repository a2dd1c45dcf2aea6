"""Migrations, and the views as an interface."""

import re
import subprocess

import pytest
import spool_format as spool
from harness import SOURCE, query, succeed

pytestmark = pytest.mark.of_the_command

MIGRATIONS = sorted((SOURCE / "schema/sql/migrations").iterdir())

PROMISED_COLUMNS = {
    "runs": """run_id started_at cluster host username job_id account queue executable script
               command directory processes launches seconds core_hours link_id""",
    "run_libraries": "run_id library linkage package version",
    "run_functions": "run_id library function calls",
    "links": "link_id linked_at cluster username output linker compiler exit_status",
    "link_libraries": "link_id library linkage package version",
    "link_functions": "link_id library function caller",
    "package_usage": "month cluster package version username links processes launches core_hours",
    "packages": "package version source last_used_at",
}


@pytest.fixture
def empty(site):
    return {"LIBCENSUS_DB": site.server.new_database("template0")}


def test_every_view_and_column_has_a_comment_and_is_in_the_manual(site):
    columns = site.query(
        """SELECT relname, attname, obj_description(c.oid, 'pg_class') AS on_view,
                  col_description(c.oid, attnum) AS on_column
           FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
           WHERE relnamespace = 'census'::regnamespace ORDER BY attnum"""
    )
    manual = "".join((SOURCE / f"docs/{page}.md").read_text() for page in ("views", "reports"))
    sections = dict(re.findall(r"^## `census.(\w+)`\n(.*?)(?=^## |\Z)", manual, re.M | re.S))
    for column in columns:
        assert column.on_view and column.on_column, column
        assert f"`{column.attname}`" in sections[column.relname], column
    for view, promised in PROMISED_COLUMNS.items():
        actual = [column.attname for column in columns if column.relname == view]
        assert actual[: len(promised.split())] == promised.split()


def test_commands_name_the_missing_migration(site, empty):
    spool.append(site, spool.start())
    for command in (["collect", "--once"], ["report", "libraries"]):
        status, _, stderr = site.libcensus(*command, env=empty)
        assert (status, stderr.count("\n")) == (1, 1) and "libcensus db migrate" in stderr
    assert [path.name for path in site.spool.iterdir()] == ["0-0.records"]


def test_migrating_at_once_and_again_keeps_data_and_analysts_views(site, empty):
    command = [site.prefix / "bin/libcensus", "db", "migrate"]
    rivals = [
        subprocess.Popen(command, env=site.plain_env | empty, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    assert sum(b"created" in rival.communicate()[0] for rival in rivals) == 1
    assert [rival.returncode for rival in rivals] == [0, 0, 0]

    spool.append(site, spool.start())
    succeed(site.libcensus("collect", "--once", env=empty))
    query(empty["LIBCENSUS_DB"], "CREATE VIEW mine AS SELECT * FROM census.runs")
    assert "up to date" in succeed(site.libcensus("db", "migrate", env=empty))
    assert len(query(empty["LIBCENSUS_DB"], "SELECT * FROM mine")) == 1


def test_only_the_missing_migrations_are_applied(site, empty):
    query(
        empty["LIBCENSUS_DB"],
        """CREATE SCHEMA census_private;
           CREATE TABLE census_private.migration (version integer PRIMARY KEY, name text);
           INSERT INTO census_private.migration VALUES (1, 'first');"""
        + MIGRATIONS[0].read_text(),
    )
    assert f"upgraded to version {len(MIGRATIONS)}" in succeed(
        site.libcensus("db", "migrate", env=empty)
    )
    succeed(site.libcensus("report", "executables", env=empty))


def test_a_failed_migration_changes_nothing(site, empty):
    query(empty["LIBCENSUS_DB"], "CREATE SCHEMA census_load")
    assert "nothing was changed" in site.libcensus("db", "migrate", env=empty).stderr
    assert query(empty["LIBCENSUS_DB"], "SELECT 1 FROM pg_namespace WHERE nspname = 'census'") == []


def test_a_newer_schema_is_not_migrated_back_and_still_takes_records(site):
    site.query("INSERT INTO census_private.migration (version, name) VALUES (999, 'later')")
    assert "version 999" in site.with_database("db", "migrate").stderr
    spool.append(site, spool.start())
    site.collect()
    assert len(site.runs()) == 1


def test_an_encoding_that_cannot_hold_every_path_is_refused(site):
    latin = site.server.new_database("template0", "ENCODING 'LATIN1'")
    assert "UTF8" in site.libcensus("db", "migrate", env={"LIBCENSUS_DB": latin}).stderr
