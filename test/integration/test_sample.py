"""libcensus db sample; and on its data, the roll-ups against the runs, and the cookbook."""

import re

import pytest
from harness import REPORTS, SOURCE, query, succeed

SAMPLE = ["db", "sample", "--runs", "3000", "--until", "2026-06-30"]
RUNS = "SELECT md5(string_agg(r::text, '' ORDER BY run_id)), count(*) FROM census.runs r"


def test_a_sample_is_seeded_labelled_and_fills_every_report(site):
    succeed(site.with_database(*SAMPLE))
    for name in REPORTS:
        outcome = site.with_database("report", name, "--top", "1")
        assert outcome.stdout.count("\n") == 2 and "made-up" in outcome.stderr, name
    assert '"is_sample":true' in succeed(site.with_database("report", "--html", "-"))
    assert "holds data already" in site.with_database(*SAMPLE).stderr

    again = site.server.new_database("template0")
    succeed(site.libcensus(*SAMPLE, env={"LIBCENSUS_DB": again}))
    assert query(again, RUNS) == site.query(RUNS) and query(again, RUNS)[0].count == 3000


def test_reports_equal_sums_over_the_runs_and_the_cookbook_works(site):
    succeed(site.with_database(*SAMPLE, "--seed", "7"))
    expected = site.query(
        """SELECT package, version, sum(launches) AS launches, sum(processes) AS processes,
                  count(DISTINCT (cluster, job_id)) FILTER (WHERE job_id IS NOT NULL),
                  coalesce(sum(core_hours), 0) AS hours
           FROM (SELECT run_id, package, version FROM census.run_libraries
                 UNION SELECT run_id, package, version FROM census.runs
                 WHERE package IS NOT NULL) AS used
           JOIN (SELECT run_id, launches, processes, username, cluster, job_id, core_hours
                 FROM census.runs WHERE started_at >= '2026-05-01 00:00Z') AS run USING (run_id)
           GROUP BY 1, 2"""
    )
    rows = site.report(
        "packages --since 2026-05", "package version launches processes jobs core_hours"
    )
    actual = {row[:2]: row[2:5] + (row[5] or 0,) for row in rows if row[3]}
    assert len(actual) == len(expected) > 40
    for row in expected:
        assert actual[row[:2]] == pytest.approx([float(value) for value in row[2:]], abs=0.01)

    recipes = re.findall(
        r"```(sql|sh)\n(.*?)```", (SOURCE / "docs/cookbook.md").read_text(), re.DOTALL
    )
    assert len(recipes) >= 10
    for language, text in recipes:
        env = {"LIBCENSUS_DB": site.address, "PATH": f"{site.prefix}/bin:/usr/bin"}
        assert (
            site.query(text)
            if language == "sql"
            else succeed(site.plain(["sh", "-ec", text], env)).count("\n") > 1
        ), text


@pytest.mark.parametrize("size, runs", [("--runs=730", 730), ("--users=6", 750)])
def test_a_sample_holds_no_time_later_than_now(site, size, runs):
    assert f"holds {runs} runs" in succeed(site.with_database("db", "sample", size, "--until=2999"))
    assert site.query("SELECT count(*) FROM census.runs WHERE last_started_at <= now()") == [
        (runs,)
    ]
    assert site.query("SELECT bool_and(linked_at <= now()) FROM census.links") == [(True,)]
    assert site.query("SELECT is_sample FROM census.site") == [(True,)]


def test_the_sums_of_a_varied_sample_equal_sums_over_its_runs(site):
    succeed(site.with_database("db", "sample", "--users=4", "--until=2025-06-15"))
    for key, report in [("package", "packages --all-versions"), ("library", "libraries")]:
        for since in ("", "2025-02-10"):
            expected = site.query(
                f"""SELECT key, sum(launches), count(DISTINCT job_id)
                    FROM (SELECT DISTINCT run_id, {key} AS key FROM census.run_libraries) AS used
                    JOIN census.runs USING (run_id)
                    WHERE key IS NOT NULL AND day >= %s GROUP BY key""",
                since or "-infinity",
            )
            line = report + (f" --since {since}" if since else "")
            rows = [row for row in site.report(line, f"{key} launches jobs") if row[1]]
            assert len(rows) > 100 and sorted(rows) == sorted(map(tuple, expected)), line
