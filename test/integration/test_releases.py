"""What each release has stored, as test/fixtures/make kept it, opens whole."""

import json
import lzma
import re
import shutil
from collections import Counter

import pytest
from harness import SOURCE, query, succeed

pytestmark = pytest.mark.of_the_command

RELEASES = sorted((SOURCE / "test/fixtures").glob("schema-*"))
LAST_RELEASE = "f1b8597"
RUNS = "SELECT executable, command, processes, exits, link_id FROM census.runs"

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def unpacked(release, name):
    return lzma.decompress((release / f"{name}.xz").read_bytes()).decode()


def views_of(release):
    lines = (line.split("|", 1) for line in unpacked(release, "views").splitlines())
    return {view: json.loads(rows) for view, rows in lines}


def run_script(site, address, text):
    succeed(
        site.plain(["psql", "-X", "-vON_ERROR_STOP=1", "-1f", site.write("sql", text), address])
    )


def restored(site, release):
    address = site.server.new_database("template0")
    run_script(site, address, unpacked(release, "database.sql"))
    return address


def assert_same_rows(address, view, then):
    """In the release's columns. What was unknown then may be known now."""
    ((now,),) = query(address, f"SELECT coalesce(json_agg(v), '[]') FROM census.{view} v")
    assert len(now) == len(then), view
    for row in then:
        assert list(now[0])[: len(row)] == list(row)
        known = {name: value for name, value in row.items() if value is not None}
        assert any(known.items() <= other.items() for other in now), f"{view}: {row} in {now}"


def assert_has_its_runs(site, release):
    now = site.query(RUNS)
    then = [tuple(row[name] for name in now[0]._fields) for row in views_of(release)["runs"]]
    assert Counter(now) == Counter(then)


def test_this_version_has_its_fixtures():
    migrations = len(list((SOURCE / "schema/sql/migrations").iterdir()))
    assert f"schema-{migrations}" in [folder.name for folder in RELEASES]


@each_release
def test_its_database_migrates_whole_under_an_analysts_view(site, release):
    address = restored(site, release)
    query(address, "CREATE VIEW mine AS SELECT run_id, processes, link_id FROM census.runs")
    mine = query(address, "TABLE mine ORDER BY 1")
    succeed(site.libcensus("db", "migrate", env={"LIBCENSUS_DB": address}))
    assert query(address, "TABLE mine ORDER BY 1") == mine != []
    views = views_of(release)
    day = views["runs"][0]["started_at"][:10]  # report_coverage counts the days up to today
    for view, rows in views.items():
        assert_same_rows(f"{address} options='-c census.until={day} -c timezone=UTC'", view, rows)


@each_release
def test_its_spool_loads(site, release):
    site.configure("cluster = alpha")
    shutil.copy(release / "spool.records", site.spool / "0-0.records")
    assert "aside" not in site.collect()
    assert_has_its_runs(site, release)


@pytest.mark.parametrize(
    "batch", sorted(RELEASES[0].parent.glob("*/batch-*")), ids=lambda path: path.parent.name
)
def test_its_batch_loads(site, batch):
    shutil.copy(batch, site.spool)
    site.collect()
    assert_has_its_runs(site, batch.parent)


@each_release
def test_what_its_collector_sends_still_loads(site, release):
    copies = re.findall(
        r"^COPY .*\n(?:[^\\].*\n|\\[^.].*\n)+\\\.\n", unpacked(release, "load.sql"), re.M
    )
    month = views_of(release)["runs"][0]["started_at"][:8] + "01"
    script = f"SELECT census_load.prepare_month('{month}');\n{''.join(copies)}"
    run_script(
        site, site.login("node", "census_collector"), script + "SELECT census_load.take_staged()"
    )
    assert_has_its_runs(site, release)
    assert site.report("executables --exclude-system", "processes") == [(2,), (1,)]


@each_release
def test_its_binaries_show_their_stamps_and_record_their_runs(site, release):
    stamps = {
        link["output"].split("/")[-1]: link["stamp_id"] for link in views_of(release)["links"]
    }
    for name in ("static", "dynamic"):
        shutil.copy(release / name, site.dir / name).chmod(0o755)
        assert site.tracked(["./" + name]) == (3, "", "")
    site.catalog("scan", ".")
    site.collect()
    for name in ("static", "dynamic"):
        assert site.runs(name)[0].stamp_id == stamps[name]
        assert site.run_libraries(name)["libpart.a"] == "static"


@pytest.mark.slow
def test_the_last_releases_own_collector_loads_after_a_migration(site):
    build = f"""git -C {SOURCE} archive {LAST_RELEASE} | tar x
        meson setup build --prefix $PWD/old -Dtests=disabled && meson install -C build"""
    succeed(site.plain(build))
    env = {"LIBCENSUS_DB": site.server.new_database("template0")}
    site.program("int main(void) {}", tracked=True)
    for migrator in ("old", site.prefix):
        succeed(site.tracked(["./program"]))
        line = f"{migrator}/bin/libcensus db migrate && old/bin/libcensus collect --once"
        succeed(site.plain(line, env))
    assert site.report("executables --exclude-system", "processes linked_on", env=env) == [
        (2, "default")
    ]


@pytest.mark.parametrize(
    "release", [r for r in RELEASES if (r / "crash.txt").exists()], ids=lambda folder: folder.name
)
def test_what_a_crash_has_left_is_read(site, release):
    for name in ("crash.txt", "stacks.json"):
        assert (
            succeed(site.libcensus("stacks", release / name, "--format=folded")) == "crash;main 1\n"
        )
    shutil.copy(release / "crash.records", site.spool / "0-0.records")
    site.collect()
    assert [(run.signal, run.frames[0]) for run in site.runs("crash")] == [(11, "main (crash)")]


@pytest.mark.parametrize(
    "release", [r for r in RELEASES if (r / "samples.records").exists()], ids=lambda r: r.name
)
def test_its_samples_are_read(site, release):
    shutil.copy(release / "samples.records", site.spool / "0-0.records")
    site.collect()
    assert site.report("hours", "name")[0] == ("/opt/work/busy",)


@pytest.mark.parametrize(
    "release", [r for r in RELEASES if (r / "times.records").exists()], ids=lambda path: path.name
)
def test_its_times_load(site, release):
    shutil.copy(release / "times.records", site.spool / "0-0.records")
    assert "aside" not in site.collect()
    (row,) = site.query("SELECT * FROM census.run_functions")
    assert (row.function, row.calls, row.timed_calls) == ("usleep", 2, 2)
    assert row.seconds == row.own_seconds == pytest.approx(0.05, rel=0.1)
