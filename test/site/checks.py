"""Compares what libcensus says of the week with the truth. Each check gives a Score."""

import os
from datetime import timedelta

import week
from node import jobs_failing_without
from plain_reports import PlainReports
from scores import COLUMNS, Score, compare

# Which processes live long enough to be timed differs from one week to the next.
UNTIMED = "launches without core-hours"

FILTERS = [
    {},
    {"since": 3},
    {"user": "alice"},
    {"package": "hdf5/1.12.2"},
    {"in_jobs": True, "exclude_system": True},
]


def rows_of(site, report, plain, jobs):
    if report != "job":
        return [
            row
            for row in site.report(f"{report} {plain.options()}")
            if row.get("finding") != UNTIMED and row.get("evidence") != "inferred"  # see answers.py
        ]
    asked = {key[0] for key in plain.job()}
    assert asked <= set(jobs)
    return [row for job in sorted(asked) for row in site.report(f"job {job} {plain.options()}")]


def check_reports(site, facts, first_noon, jobs):
    """For each report: its score without filters, and its score summed over the filters."""

    def date(day):
        return (first_noon + timedelta(day)).date().isoformat()

    # See test_apptainer.py for the one, and decisions.py for the other.
    for report in (name for name in COLUMNS if name not in ("containers", "applications")):
        scores = []
        for filters in FILTERS:
            dates = {"until": date(week.DAYS - 1)}
            dates |= {"since": date(filters["since"])} if "since" in filters else {}
            plain = PlainReports(facts, **filters | dates)
            expected = {
                key: row for key, row in getattr(plain, report)().items() if UNTIMED not in key
            }
            scores.append(
                compare(report, expected, rows_of(site, report, plain, jobs), ["core_hours"])
            )
        yield report, scores[0]
        yield report + ", filtered", Score(*(sum(part, []) for part in zip(*scores[1:])))


def judged(claims):
    return Score(
        [claim for claim, holds in claims.items() if holds],
        [],
        [claim for claim, holds in claims.items() if not holds],
    )


def check_hours(site, jobs):
    seconds = "SELECT coalesce(sum(core_hours), 0) * 3600 AS n FROM census.runs WHERE "
    claims = {}
    for job in jobs.values():
        ((counted,),) = site.query(seconds + "job_id = %s", job.id)
        # Slurm counts whole seconds.
        claims[f"{job.name} counts {counted:.1f} s"] = counted <= (job.seconds + 1) * job.cpus
    ((omp,),), ((tee,),) = (
        site.query(seconds + "executable LIKE %s", "%/" + n) for n in ("omp", "tee")
    )
    claims[f"omp counts {omp:.1f} s"] = omp > 0.75 * 2 * week.BUSY_SECONDS
    claims[f"tee counts {tee:.1f} s"] = tee < 0.1 * omp
    array = min(int(job.id) for job in jobs.values() if job.name == "array")
    rows = site.report(f"job {array}_4 --exclude-system", "executable")
    claims["a task is found by its array's id"] = ("/srv/home/carol/saxpy",) in rows
    return judged(claims)


def check_removal(site, work, jobs, prefixes):
    """Hides each installation. A job that used only copies may or may not have needed it."""
    score = Score([], [], [])
    for prefix in prefixes:
        rows = site.query(
            """SELECT DISTINCT job_id, is_copy FROM census.runs
               JOIN census.run_installations USING (run_id)
               JOIN census.installations USING (installation_id)
               WHERE prefix = %s AND job_id IS NOT NULL""",
            prefix,
        )
        named = {jobs[row.job_id].name for row in rows}
        surely = {jobs[row.job_id].name for row in rows if not row.is_copy}
        failed = jobs_failing_without(site, work, [prefix])
        score.right.extend((prefix, name) for name in failed & named)
        score.missing.extend((prefix, name) for name in failed - named)
        score.wrong.extend((prefix, name) for name in surely - failed)
    return score


def check_advice(site, work, software):
    """Hides at once all that `report unused` offers. No job may fail."""
    offered = [row for row in site.report("unused") if not row["needed_by"]]
    hidden = [row["prefix"] for row in offered if row["source"] != "conda"]
    in_conda = {(row["package"], row["prefix"]) for row in offered if row["source"] == "conda"}
    hidden += [
        path
        for package, paths in software.conda.items()
        if (package.package, package.prefix) in in_conda and package.prefix not in hidden
        for path in paths
        if os.path.isfile(path) and not os.path.islink(path) and ("/bin/" in path or ".so" in path)
    ]
    failed = jobs_failing_without(site, work, hidden)
    return Score([] if failed else offered, [], sorted(failed))
