"""Work and storage grow with what is new. Each test counts rows or pages, and none takes a time."""

from contextlib import closing

import psycopg2
import pytest
import spool_format as spool
from centre import DAY
from harness import REPORTS, succeed

pytestmark = pytest.mark.needs_root

PRUNE = ["db", "prune", "--before", "2024", "--arguments-before", "2024", "--yes"]
PAGES_READ = """SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class
                WHERE relnamespace = %s::regnamespace AND relname ~ %s"""
SUMS = ["package_sum", "file_sum", "module_sum"]


def count(site, table):
    return site.query(f"SELECT count(*) FROM census_private.{table}")[0][0]


def pages_read(site, statement, schema, tables=""):
    with closing(psycopg2.connect(site.address)) as connection:
        cursor = connection.cursor()
        cursor.execute(statement)
        cursor.execute(PAGES_READ, (schema, tables))
        return cursor.fetchone()[0]


def load_map(site, *modules):
    folders = ", ".join(f'"/sw/{module}/lib": "{module}"' for module in modules)
    site.catalog("lmod", site.write("map", '{"reverseMapT": {' + folders + "}}"))


def in_job(number):
    return spool.variables(SLURM_JOB_ID=number)


@pytest.mark.parametrize("name", ["kernel{}.so", "{}/launcher.so"])
def test_a_process_that_keeps_loading_libraries_stores_each_a_few_times(site, name):
    paths = ["/home/u/cache/" + name.format(number) for number in range(300)]
    spool.append(site, spool.start("/apps/jit", in_job(1)))
    for first in range(0, len(paths), 10):
        spool.append(site, *map(spool.dlopen, paths[first : first + 10]))
        site.collect()
    assert count(site, "set_member") < 4 * len(paths)
    assert count(site, "file_sum") < 2 * len(paths)
    assert count(site, "run_dlopen") <= 13
    assert len(site.query("TABLE census.run_libraries")) == len(paths)
    rows = site.report("libraries", "library launches jobs")
    assert sorted(rows) == sorted((path, 1, 1) for path in paths)
    assert {*site.report("libraries --all-versions", "launches jobs")} == {(1, 1)}


def test_libraries_that_a_run_has_already_add_nothing(site):
    spool.append(site, spool.start(), spool.dlopen("/sw/a.so"), spool.dlopen("/sw/b.so"))
    site.collect()
    spool.append(site, spool.start(), spool.dlopen("/sw/b.so"))
    site.collect()
    assert (count(site, "run_dlopen"), count(site, "workload")) == (1, 1)
    assert site.report("libraries", "launches") == [(2,), (2,)]


def test_a_load_reads_no_staged_rows_that_an_open_snapshot_keeps(site):
    def pages_of_an_empty_load():
        return pages_read(site, "SELECT census_load.take_staged()", "census_load")

    with closing(psycopg2.connect(site.address)) as dump:
        dump.set_session(isolation_level="REPEATABLE READ")
        dump.cursor().execute("SELECT 1")
        spool.append(site, spool.start())
        site.collect()
        before = pages_of_an_empty_load()
        spool.append(site, *(spool.start(f"/apps/{key}", key=key) for key in range(5000)))
        site.collect()
        assert pages_of_an_empty_load() < before + 30


@pytest.mark.parametrize("condition", ["started_at >= '2024-03-10'", "day >= '2024-03-10'"])
def test_a_filter_on_time_reads_only_those_months(site, condition):
    spool.append(site, *(spool.start(time=spool.NOON + days * DAY) for days in range(0, 130, 10)))
    site.collect()
    query = f"SELECT run_id FROM census.runs WHERE {condition}"
    plan = [line for (line,) in site.query("EXPLAIN " + query) if " on run_row_" in line]
    assert plan and all("run_row_2024_03" in line for line in plan)
    assert len(site.query(query)) == 1


@pytest.mark.parametrize("place", ["venv/site-packages/numpy", "software/numpy/2.0", "copies"])
def test_naming_a_file_reads_few_of_its_like_in_other_homes(site, place):
    def pages_after(homes):
        paths = [f"/home/{home}/{place}/core.so" for home in homes]
        paths += [f"/home/{home}/venv/site-packages/numpy/other.so" for home in homes]
        files = (spool.file(spool.OBJECT, path, build_id=b"one") for path in paths)
        spool.append(site, spool.start("/apps/python", *files, key=homes[0]))
        site.collect()
        staging = f"""INSERT INTO census_load.file (file_id, path, build_id)
                      VALUES (md5('')::uuid, '/home/new/{place}/core.so', 'one');
                      SELECT census_load.take_staged()"""
        return pages_read(site, staging, "census_private", "^(file|claim|installation)")

    few = pages_after(range(50))
    assert pages_after(range(50, 1000)) < 2 * few


def test_a_change_of_the_catalogue_touches_only_its_files_and_their_users(site):
    def versions(table, key):
        return set(site.query(f"SELECT {key} AS key, xmin::text FROM census_private.{table}"))

    for uid, package in [(7001, "fft"), (7002, "mesh")]:
        libraries = spool.objects(f"/sw/{package}/1/lib/lib{package}.so")
        spool.append(site, spool.start(f"/home/{uid}/solver", libraries), uid=uid)
    site.collect()
    load_map(site, "fft/1")
    names, sums = versions("file_name", "stem"), versions("file_sum", "username")
    claims = versions("claim", "file_id")
    load_map(site, "fft/1", "mesh/1")
    assert {row.key for row in versions("file_name", "stem") - names} == {"libmesh"}
    assert {row.key for row in versions("file_sum", "username") - sums} == {"7002"}
    assert claims < versions("claim", "file_id")
    assert site.report("users", "username package") == [("7001", "fft"), ("7002", "mesh")]
    assert count(site, "unsummed_use") == count(site, "sum_change") == 0


def test_a_link_that_arrives_after_its_run_is_summed_with_it(site):
    stamp = b"s" * 16
    load_map(site, "fft/1")
    spool.append(site, spool.start(stamp=stamp), uid=7001)
    site.collect()
    spool.append(site, spool.link(stamp, "/sw/fft/1/lib/libfft.a"), uid=7002)
    with closing(psycopg2.connect(site.address)) as other:
        other.cursor().execute("LOCK census_private.sums_lock")
        site.collect()
        assert site.report("packages", "links static_launches users") == [(1, 1, 2)]
    site.collect()
    assert count(site, "sum_change") == 0
    assert site.report("packages", "links static_launches users") == [(1, 1, 2)]


def test_a_job_that_also_ran_libcensus_counts_once(site):
    load_map(site, "fft/1", "pq/1")
    fft, pq = (f"/sw/{name}/1/lib/lib{name}.so" for name in ("fft", "pq"))
    spool.append(site, spool.start("/apps/solver", in_job(1), spool.objects(fft)))
    spool.append(site, spool.start("/bin/libcensus", in_job(1), spool.objects(fft, pq), key=2))
    site.collect()
    assert site.report("packages", "package launches jobs") == [("fft", 1, 1)]
    included = site.report("packages --include-libcensus", "package launches jobs")
    assert included == [("fft", 2, 1), ("pq", 1, 1)]


def test_a_prepared_report_follows_the_filters(centre):
    with closing(psycopg2.connect(centre.address)) as connection:
        cursor = connection.cursor()
        cursor.execute("PREPARE users AS SELECT DISTINCT username FROM census.report_users")
        for user in ("7001", "7002"):
            cursor.execute(f"SET census.username = '{user}'; EXECUTE users")
            assert cursor.fetchall() == [(user,)]


@pytest.mark.parametrize(
    "program, script, folded",
    [
        ("/apps/shell", "/tmp/task.{}", ("/apps/shell", "/tmp/*")),
        ("/apps/shell", "/p/work/3f/{}/.command.sh", ("/apps/shell", "/p/work/3f/*")),
        ("/home/u/.snakemake/{}/a.out", "", ("/home/u/.snakemake/*", None)),
    ],
)
def test_prune_folds_temporary_programs_and_keeps_the_totals(site, program, script, folded):
    def task(key, time=spool.NOON):
        own = spool.field(spool.SCRIPT, script.format(key)), in_job(key // 10), library
        start = spool.start(program.format(key), *own, key=key, time=time)
        return start + spool.watched(0, 3600, key=key, time=time)

    def totals():
        by_program = {"executables", "binaries", "jobs"}
        rows = {name: site.report(name) for name in set(REPORTS) - by_program}
        return rows | {"applications": site.report("applications", "jobs launches core_hours")}

    load_map(site, "fft/1")
    library = spool.objects("/sw/fft/1/lib/libfft.so")
    spool.append(site, *map(task, range(600)), task(9999, time=spool.NOON + 100 * DAY))
    site.collect()
    before = totals()
    succeed(site.with_database(*PRUNE))
    assert totals() == before
    old, kept = site.report("executables", "executable script launches jobs core_hours")
    assert old == (*folded, 600, 60, 600) and kept[2:] == (1, 1, 1)
    assert all(count(site, table) < 9 for table in ["workload", "job_group", "file", *SUMS])


def test_prune_keeps_one_program_however_it_ran_and_copies_of_one_build(site):
    for key in range(25):
        modules = spool.variables(LOADEDMODULES=f"m/{key}")
        copy = spool.file(spool.EXECUTABLE, f"/tmp/job{key}/solver", build_id=b"one")
        same_run = spool.field(spool.RUN_KEY, 100 + key), spool.field(spool.TIME, spool.NOON)
        spool.append(site, spool.start("/lustre/tmp/gmx", modules, key=key))
        spool.append(site, spool.record(spool.START, copy, *same_run))
    site.collect()
    before = site.report("executables")
    succeed(site.with_database(*PRUNE))
    assert site.report("executables") == before and len(before) == 26


def test_a_folded_program_keeps_its_owner_for_forget(site):
    programs = [site.write(f".snakemake/{key}/a.out", "") for key in range(25)]
    succeed(site.plain(["chown", "7001", *programs]))
    spool.append(site, *(spool.start(str(p), key=k) for k, p in enumerate(programs)), uid=7001)
    site.collect()
    succeed(site.with_database(*PRUNE))
    succeed(site.with_database("db", "forget", "7001", "--yes"))
    ((path, launches),) = site.report("executables", "executable launches")
    assert path.startswith("/home/forgotten-") and launches == 25


def test_labels_that_postgresql_hashes_alike_stay_apart(site):
    names = ["pkg57708", "pkg99746"]
    load_map(site, *(f"{name}/1" for name in names))
    for key, name in enumerate([names[0], names[1], names[1]]):
        spool.append(site, spool.start("/p", spool.objects(f"/sw/{name}/1/lib/liba.so"), key=key))
    site.collect()
    assert site.report("packages", "package launches") == [(names[1], 2), (names[0], 1)]
