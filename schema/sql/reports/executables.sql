-- summary: the most run, and who built them
-- options: --by

CREATE OR REPLACE VIEW census_body.report_executables AS
WITH workload AS MATERIALIZED (
    SELECT workload_id, username, executable, script, linked_by, linked_on, package, version,
        dense_rank() OVER (ORDER BY executable COLLATE "C", script COLLATE "C") AS number
    FROM census_private.asked_workload
    WHERE NOT is_excluded
),
job_counts AS (
    SELECT number, sum(jobs)::bigint AS jobs
    FROM (
        SELECT DISTINCT mix_id, jobs, number FROM census_private.period_jobs JOIN workload USING (workload_id)
    ) AS mix
    GROUP BY number
)
SELECT
    executable, script, processes, launches, coalesce(jobs, 0) AS jobs, users, linked_by, last_run_at,
    census_private.rounded(core_hours) AS core_hours, linked_on, package, version
FROM (
    SELECT
        number, min(executable) AS executable, min(script) AS script, sum(processes)::bigint AS processes,
        sum(launches)::bigint AS launches, count(DISTINCT username) AS users,
        string_agg(DISTINCT linked_by, ', ') AS linked_by, max(last_used_at) AS last_run_at,
        sum(core_hours) AS core_hours,
        string_agg(DISTINCT linked_on, ', ') AS linked_on,
        string_agg(DISTINCT package, ', ') AS package, string_agg(DISTINCT version, ', ') AS version
    FROM census_private.period_usage JOIN workload USING (workload_id)
    GROUP BY number
) AS report
LEFT JOIN job_counts USING (number)
ORDER BY
    census_private.measure(
        (SELECT order_by FROM census_private.asked), 0, launches, jobs, users, core_hours) DESC,
    launches DESC, executable, script;

CALL census_private.publish(
    'report_executables',
    'libcensus report executables: each program and script, the most run first.', $$
    script     The script that it interpreted. In a scheduler's copy of a job's script, * stands for the job.
    users      How many users ran it.
    linked_by  The users who linked it, where a link is known.
    linked_on  The clusters on which they did.
    package    The script's package if it has one, else the program's.
$$);
