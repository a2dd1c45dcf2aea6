"""However records are ordered and split into loads, each report agrees with the runs and links."""

import random
import re
from contextlib import closing
from datetime import timedelta

import psycopg2
import pytest
from harness import REPORTS, SOURCE
from plain_reports import PlainReports, grouped
from random_centre import DAYS, FIRST_DAY, RandomCentre
from scores import COLUMNS, compare

pytestmark = pytest.mark.needs_root

CHOICES = {
    "cluster": ["alpha", "beta", "beta,alpha"],
    "user": ["7001", "7002,7003"],
    "package": ["fft", "FFT/3.3", "fft/3.3.8", "mesh/2", "mpi", "idea", "rare"],
    "origin": ["site", "user", "vendor"],
    "in_jobs": [True],
    "exclude_staff": [True],
    "exclude_system": [True],
    "exclude_runtimes": [True],
    "all_versions": [True],
}


def random_filters(chance, report):
    text = (SOURCE / f"schema/sql/reports/{report}.sql").read_text()
    own_options = "".join(re.findall("-- options: (.*)", text)).replace("-", "_")
    first, last = sorted(chance.randrange(-1, DAYS + 6) for _ in range(2))
    filters = {}
    if chance.random() < 0.4 or report == "coverage":  # whose silent days go on until today
        filters["until"] = FIRST_DAY + timedelta(last if chance.random() < 0.5 else DAYS + 6)
    if chance.random() < 0.4:
        filters["since"] = FIRST_DAY + timedelta(first)
    return {name: time.date().isoformat() for name, time in filters.items()} | {
        name: chance.choice(values)
        for name, values in CHOICES.items()
        if chance.random() < 0.25
        and (name not in ("origin", "all_versions") or name in own_options)
    }


def query_with_filters(site, plain, query):
    settings = {"username" if name == "user" else name: its for name, its in vars(plain).items()}
    del settings["facts"]
    lines = "".join(f"SET census.{name} = '{value}';" for name, value in settings.items() if value)
    return site.query(lines + query)


def rows_of(site, report, plain):
    if report != "job":
        return site.report(f"{report} {plain.options()}")
    return [row._asdict() for row in query_with_filters(site, plain, "TABLE census.report_job")]


def test_no_report_is_left_out():
    # test_impact.py really removes things, and in test_crashes.py processes really crash.
    # In test_hours.py they are really sampled.
    assert {*COLUMNS, "impact", "crashes", "hours", "hardware"} == {*REPORTS, "job"}


@pytest.mark.parametrize("seed, sums", enumerate(["whole", "behind", "stale"]))
def test_random_filters(site, seed, sums):
    chance = random.Random(seed)
    centre = RandomCentre(chance)
    with closing(psycopg2.connect(site.address)) as other:
        lock = "SELECT" if sums == "whole" else "LOCK census_private.sums_lock"
        centre.load(site, before_last_load=lambda: other.cursor().execute(lock))
    assert bool(site.query("TABLE census_private.unsummed_use")) == (sums != "whole")
    if sums == "stale":
        site.query("INSERT INTO census_private.sum_change (username) VALUES ('7002')")
        site.query("UPDATE census_private.package_sum SET launches = 99 WHERE username = '7002'")
    for report in COLUMNS:
        right = 0
        no_filter = {"until": "2024-03-01"} if report == "coverage" else {}
        for filters in [no_filter] + [random_filters(chance, report) for _ in range(6)]:
            plain = PlainReports(centre.facts, **filters)
            score = compare(report, getattr(plain, report)(), rows_of(site, report, plain))
            assert (score.missing, score.wrong) == ([], []), f"{report} {plain.options()}"
            right += len(score.right)
        assert right, report


def test_one_job(site):
    centre = RandomCentre(random.Random(4))
    centre.load(site)
    runs = grouped(centre.facts.runs, lambda run: [run.job] if run.job else [])
    linking = [link.job for link in centre.facts.links if link.job]
    jobs = [*sorted(runs, key=lambda job: -len(runs[job]))[:3], linking[0]]
    for report in set(COLUMNS) - {"unused", "coverage", "functions", "job"}:
        right = 0
        for job, filters in zip(jobs, [{}, {"package": "fft"}, {"exclude_system": True}, {}]):
            plain = PlainReports(centre.facts, job_id=job, **filters)
            score = compare(report, getattr(plain, report)(), rows_of(site, report, plain))
            assert (score.missing, score.wrong) == ([], []), f"{report} {plain.options()}"
            right += len(score.right)
        assert right or report in ("gpu", "containers", "drift"), report


def test_the_totals_are_those_of_the_reports(site):
    chance = random.Random(3)
    centre = RandomCentre(chance)
    centre.load(site)
    for filters in [{}] + [random_filters(chance, "accounts") for _ in range(10)]:
        plain = PlainReports(centre.facts, **filters)
        uses = site.report(f"users {plain.options()}", "username package")
        accounts = site.report(f"accounts {plain.options()}", "account core_hours")
        (totals,) = query_with_filters(site, plain, "TABLE census.totals")
        assert totals.users == len({username for username, _ in uses}), filters
        assert totals.packages == len({package for _, package in uses}), filters
        assert totals.accounts == sum(account is not None for account, _ in accounts), filters
        core_hours = sum(hours or 0 for _, hours in accounts)
        assert (totals.core_hours or 0) == pytest.approx(core_hours, abs=0.05), filters
        assert filters or (totals.users and totals.accounts and totals.core_hours)
