-- summary: one row for each job, the latest first
-- options: --job --application
-- screen: job_id username started_at executable script core_hours nodes exit_status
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
        coalesce(max(exit_status) FILTER (WHERE place = 1), nullif(max(exit_status), 0)) AS exit_status
    FROM run
    GROUP BY job_id, cluster, username
    HAVING max(day) >= (SELECT since FROM census_private.listed_days)
        AND (NOT census_asked.has_package() OR bool_or(workload_id IN (SELECT unnest(ids) FROM census_private.asked_workload_ids)))
        AND (census_asked.text('program') IS NULL OR bool_or(census_asked.text('program') IN (executable, census_private.script_without_job(script))))
        AND (census_asked.text('application') IS NULL OR bool_or(workload_id IN (TABLE census_private.asked_application_workload)))
)
SELECT * FROM job ORDER BY started_at DESC, job_id DESC, cluster, username;

CALL census_private.publish(
    'report_jobs',
    'libcensus report jobs: each job whose runs are still kept, the latest first. Without a first day, only the latest days are listed, with about 5,000 jobs.', $$
    job_id       The scheduler's job.
    account      The account that it is charged to.
    queue        Its queue or partition.
    started_at   Its first start of a process.
    executable   Its main program: the one with the most core-hours, else processes. Shells, launchers and the system's short commands come last.
    nodes        On how many nodes it ran.
    exit_status  At level exit: the highest status of its main program. Where that has none, as after a signal, the highest failure of any other.
$$);
