-- summary: one row for each job, the latest first
-- options: --job --application
-- screen: job_id username started_at executable script core_hours outcome nodes
-- empty: no run in a job is kept; older ones are summed in 'libcensus report accounts'

CREATE OR REPLACE VIEW census_body.report_jobs AS
WITH run AS (
    SELECT *
    FROM census_source.job_runs(
        census_asked.text('job_id'), census_asked.text('step'), (TABLE census_private.asked_users),
        (SELECT first_day FROM census_private.listed_days), census_asked.until())
    WHERE census_asked.admits(username, cluster, true, is_libcensus) AND username NOT IN (TABLE census_private.left_out_user)
        AND NOT (is_system AND census_asked.has('exclude_system'))
),
job AS (
    SELECT
        job_id, cluster, username, min(account) AS account, min(queue) AS queue,
        min(started_at) AS started_at, max(last_started_at) AS last_run_at,
        (array_agg(executable ORDER BY place))[1] AS executable, (array_agg(script ORDER BY place))[1] AS script,
        nullif(count(DISTINCT host), 0) AS nodes, census_private.total(processes) AS processes,
        census_private.total(launches) AS launches, census_private.rounded(sum(core_hours)) AS core_hours,
        coalesce(max(exit_status) FILTER (WHERE place = 1), nullif(max(exit_status), 0)) AS exit_status,
        census_private.worst_signal(signal) FILTER (WHERE place = 1 OR census_private.is_crash(signal)) AS signal, max(day) AS day
    FROM run
    GROUP BY job_id, cluster, username
    HAVING max(day) >= (SELECT since FROM census_private.listed_days)
        AND (NOT census_asked.has_package() OR bool_or(workload_id IN (SELECT unnest(ids) FROM census_private.asked_workload_ids)))
        AND (census_asked.text('program') IS NULL OR bool_or(census_asked.text('program') IN (executable, census_private.script_without_job(script))))
        AND (census_asked.text('application') IS NULL OR bool_or(workload_id IN (TABLE census_private.asked_application_workload)))
)
SELECT
    job_id, cluster, username, account, queue, started_at, last_run_at, executable, script, nodes, processes, launches, core_hours,
    coalesce(job.exit_status, accounted.exit_status) AS exit_status, signal, state, cores,
    census_private.outcome(signal, coalesce(job.exit_status, accounted.exit_status), state) AS outcome
FROM job LEFT JOIN census_source.state_of_job(job_id, cluster, username, day) AS accounted ON true
ORDER BY started_at DESC, job_id DESC, cluster, username;

CALL census_private.publish(
    'report_jobs',
    'libcensus report jobs: each job whose runs are still kept, the latest first. Without a first day, only the latest days are listed, with about 5,000 jobs.', $$
    job_id       The scheduler's job.
    account      The account that it is charged to.
    queue        Its queue or partition.
    started_at   Its first start of a process.
    executable   Its main program: the one with the most core-hours, else processes. Shells, launchers and the system's short commands come last.
    nodes        On how many nodes it ran.
    exit_status  The highest status of its main program. Where that has none, the highest failure of any other; else the scheduler's figure.
    signal       The signal that ended a process of its main program, or with which any program crashed.
    state        The scheduler's word for its end, from libcensus import sacct.
    cores        The cores that it was given, from libcensus import sacct.
    outcome      Those in short: ok, failed, crashed, killed, time limit, cancelled and the like. NULL if nothing is known.
$$);
