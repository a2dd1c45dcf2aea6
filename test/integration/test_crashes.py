"""How runs ended, from the service and from Slurm's accounting, and the reports on that."""

import os
import platform
import re
import signal
import subprocess

import pytest
from harness import NOBODY, as_user, succeed, wait_until
from services import service

pytestmark = pytest.mark.of_the_command

KERNEL_TELLS = tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (6, 15)

# It ends once its input does: with a status, or with a negative one by that signal.
ENDER = """#include <signal.h>
int main(int count, char **words) { getchar(); int end = atoi(words[1]);
    if (end < 0) raise(-end); return end; }"""

HEADINGS = "JobIDRaw|State|ExitCode|AllocCPUS|ElapsedRaw\n"


def watched_pids(collector):
    directory = f"/proc/{collector.pid}/fdinfo"
    pids = set()
    for name in os.listdir(directory):
        try:
            with open(f"{directory}/{name}") as file:
                pids.update(map(int, re.findall(r"^Pid:\t(\d+)", file.read(), re.M)))
        except OSError:
            pass  # it was closed meanwhile
    return pids


def run_watched(site, launches, reaps_late=False, **options):
    """Each launch is a program, its job, and the end of each of its ranks."""
    with service(site) as collector:
        processes = [
            subprocess.Popen(
                [program, str(end)],
                env=site.env | {"SLURM_JOB_ID": str(job), "PMI_RANK": str(rank)},
                cwd=site.dir,
                stdin=subprocess.PIPE,
                **options,
            )
            for program, job, ends in launches
            for rank, end in enumerate(ends)
        ]
        pids = {process.pid for process in processes}
        wait_until(lambda: pids <= watched_pids(collector))
        for process in processes:
            process.stdin.close()
        if reaps_late:
            wait_until(lambda: site.query("SELECT 1 FROM census.runs WHERE seconds IS NOT NULL"))
        for process in processes:
            process.wait()
        wait_until(lambda: not watched_pids(collector) and not (site.spool / "watched").exists())
    site.collect()


def ends(site):
    rows = site.query("SELECT job_id, exit_status, signal, exits FROM census.runs ORDER BY job_id")
    return [tuple(row) for row in rows]


@pytest.mark.needs_root
@pytest.mark.parametrize("reaps_late", [False, True])
def test_the_service_records_the_end_of_another_users_process(site, reaps_late):
    program = site.program(ENDER)
    cases = [[0], [3], [-signal.SIGSEGV], [-signal.SIGTERM], [0, -signal.SIGKILL, -signal.SIGABRT]]
    launches = [(program, job, ranks) for job, ranks in enumerate(cases, 1)]
    run_watched(site, launches, reaps_late, **as_user(NOBODY))
    if not KERNEL_TELLS:
        assert ends(site) == [(str(job), None, None, None) for job in range(1, 6)]
        return
    assert ends(site) == [
        ("1", 0, None, 1),
        ("2", 3, None, 1),
        ("3", None, 11, 0),
        ("4", None, 15, 0),
        ("5", 0, 6, 1),
    ]
    assert sorted(site.report("jobs", "job_id outcome")) == [
        ("1", "ok"),
        ("2", "failed: status 3"),
        ("3", "crashed: SIGSEGV"),
        ("4", "killed: SIGTERM"),
        ("5", "crashed: SIGABRT"),
    ]
    assert site.report("job 3", "signal crashes") == [(11, 1)]
    assert "SIGSEGV" in succeed(site.with_database("diff", "1", "3"))
    assert ("program", 5, 2, 40) in site.report("crashes", "kind launches crashes percent_crashed")


def test_level_exit_and_the_service_count_a_process_once(site):
    site.configure("level = exit\n")
    program = site.program(ENDER)
    run_watched(site, [(program, 1, [4, -signal.SIGBUS])])
    assert ends(site) == [("1", 4, 7 if KERNEL_TELLS else None, 1)]


def run_step(site, program, job, step="0", ranks=1):
    for rank in range(ranks):
        variables = {"SLURM_JOB_ID": str(job), "SLURM_STEP_ID": step, "SLURM_PROCID": str(rank)}
        succeed(site.tracked([program, "0"], variables if step else {"SLURM_JOB_ID": str(job)}))


def import_sacct(site, lines):
    site.write("accounting", lines)
    return site.with_database("import", "sacct", "accounting")


def test_a_bad_upgrade_stands_first_beside_the_version_before(site):
    lines = HEADINGS
    versions = {"1.0": ["0:0"] * 5 + ["0:11"], "2.0": ["0:11"] * 3 + ["0:0", "0:15", "0:9", "1:0"]}
    job = 0
    for version, codes in versions.items():
        flags = site.install(
            f"apps/fluid/{version}/lib", "fluid", f"char version[] = {{{version}}};"
        )
        program = site.compile(f"solver{version}", ENDER, *flags)
        for code in [*codes, None]:
            job += 1
            run_step(site, program, job, ranks=2)
            # Slurm kills the other ranks when one fails, and that tells nothing of the one.
            state = "CANCELLED" if code in ("0:15", "0:9") else "FAILED"
            lines += f"{job}|{state}|0:0|2|60\n{job}.0|FAILED|{code or '0:15'}|2|60\n"
    site.collect()
    site.catalog("patterns", site.write("patterns", f"{site.dir}/apps/{{name}}/{{version}}\n"))
    assert site.report("crashes") == []
    succeed(import_sacct(site, lines))

    columns = "version launches crashes unknown previous_version previous_launches previous_crashes"
    rows = site.report("crashes --package fluid", "kind " + columns)
    assert [row[1:] for row in rows if row[0] == "package"] == [
        ("2.0", 7, 3, 1, "1.0", 6, 1),
        ("1.0", 6, 1, 1, None, None, None),
    ]
    assert site.report("crashes", "percent_crashed signal")[0] == (42.86, 11)
    assert set(site.report("crashes --job 6", "launches crashes")) == {(1, 1)}
    hidden = succeed(site.with_database("report", "crashes", "--anonymize"))
    assert "solver" not in hidden
    for name, sees_them in (("stranger", False), ("analyst", True)):
        address = site.login(name, "census_analyst" if sees_them else "census_user")
        assert bool(site.report("crashes", env={"LIBCENSUS_DB": address})) == sees_them


def test_accounting_gives_states_cores_and_hours_once(site):
    program, other = site.program(ENDER), site.compile("other", ENDER + "int more;")
    run_step(site, program, 1, ranks=2)
    run_step(site, program, 2, step=None)
    run_step(site, program, 3)
    run_step(site, other, 3, ranks=2)
    run_step(site, program, 4)
    site.collect()
    lines = """1|TIMEOUT|0:0|8|3700
        1.batch|CANCELLED|0:15|8|3700
        1.0|CANCELLED|0:15|4|3600
        2|CANCELLED by 1000|0:0|2|1800
        3|FAILED|139:0|1|10
        3.0|CANCELLED|0:11|1|3600
        4|RUNNING|0:0|1|10
        5|COMPLETED|0:0|1|10"""
    for _ in range(2):
        assert "ended: 4. Stored" in succeed(import_sacct(site, HEADINGS + lines))
        assert sorted(site.report("jobs", "job_id state cores core_hours signal outcome")) == [
            ("1", "TIMEOUT", 8, 4, 15, "time limit"),
            ("2", "CANCELLED", 2, 1, None, "cancelled"),
            ("3", "FAILED", 1, 1, None, "failed: status 139"),  # which program crashed is unknown
            ("4", None, None, None, None, None),
        ]
        assert sum(hours for (hours,) in site.report("accounts", "core_hours")) == 6
    assert site.report("crashes") == []

    succeed(site.with_database("db", "forget", "--yes", site.runs()[0].username))
    assert site.query("SELECT 1 FROM census_private.job_state") == []


def test_a_node_with_the_service_gets_no_hours_from_accounting(site):
    run_step(site, site.program(ENDER), 1)
    with service(site):
        wait_until(site.runs)
    succeed(import_sacct(site, HEADINGS + "1|COMPLETED|0:0|8|3600\n1.0|COMPLETED|0:0|8|3600\n"))
    assert site.report("jobs", "core_hours cores outcome") == [(None, 8, "ok")]


def test_sacct_is_asked_and_an_earlier_job_of_the_same_id_is_passed_over(site):
    run_step(site, site.program(ENDER), 1)
    site.collect()
    day = site.runs()[0].day
    script = f"""#!/bin/sh
        echo 'JobID|State|ExitCode|NCPUS|Elapsed|Start|End|'
        echo '1|COMPLETED|0:0|2|1-00:30:00|{day}T00:00:00|{day}T01:00:00|'
        echo '1|NODE_FAIL|0:0|9|00:01|2001-01-01T00:00:00|2001-01-01T00:00:01|'
        echo '7_1|FAILED|1:0|1|00:01|None|Unknown|'"""
    path = f"{site.write('bin/sacct', script, 0o755).parent}:/usr/bin"
    outcome = site.with_database("import", "sacct", env={"PATH": path})
    assert outcome.status == 0 and "JobIDRaw" in outcome.stderr
    assert site.report("jobs", "state cores") == [("COMPLETED", 2)]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "is empty"),
        ("JobID    State\n", "has no column JobIDRaw"),
        (HEADINGS + "1|FAILED|0:0|1|1\n2|FAILED\n", "line 3, has 2 columns"),
        (HEADINGS + "1|FAILED|0:0|1|1\n2|FAILED|bad|1|1\n", "line 3: 'bad' is no ExitCode"),
        ("Cluster|JobID|State|ExitCode\na|1|FAILED|1:0\nb|1|FAILED|1:0\n", "several clusters"),
    ],
)
def test_bad_accounting_is_named_and_changes_nothing(site, text, message):
    run_step(site, site.program(ENDER), 1)
    site.collect()
    outcome = import_sacct(site, text)
    assert outcome.status == 1 and message in outcome.stderr
    assert site.report("jobs", "state") == [(None,)]
