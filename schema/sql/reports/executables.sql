-- summary: the most run, and who built them
-- options: --job --application --by
-- screen: executable script launches users jobs core_hours last_run_at
-- figure: launches
-- empty: no run has been collected

CREATE OR REPLACE VIEW census_body.report_executables AS
WITH workload AS (
    SELECT workload_id, executable, script, username, link_id, executable_id, script_id, processes, launches, core_hours, last_used_at
    FROM census_private.asked_workload
    WHERE NOT is_excluded
        AND (census_asked.text('application') IS NULL OR workload_id IN (TABLE census_private.asked_application_workload))
),
job_counts AS (
    SELECT name, census_private.total(jobs) AS jobs
    FROM (
        SELECT DISTINCT mix_id, jobs, ARRAY[executable, script] AS name FROM census_private.period_jobs JOIN workload USING (workload_id)
    ) AS mix
    GROUP BY name
)
-- They are sorted first, so that only the rows that are read get their links and packages.
SELECT
    executable, script, processes, launches, jobs, users, linked_by, last_run_at,
    census_private.rounded(core_hours) AS core_hours, linked_on, package, version
FROM (
    SELECT summed.*, coalesce(jobs, 0) AS jobs,
        census_private.measure(census_asked.text('order_by'), 0, launches, jobs, users, core_hours)
    FROM (
        SELECT
            executable, script, census_private.total(processes) AS processes, census_private.total(launches) AS launches,
            count(DISTINCT username) AS users, max(last_used_at) AS last_run_at, sum(core_hours) AS core_hours,
            array_agg(link_id) FILTER (WHERE link_id IS NOT NULL) AS link_ids, array_agg(ARRAY[executable_id, script_id]) AS file_ids
        FROM workload
        WHERE last_used_at IS NOT NULL
        GROUP BY 1, 2
    ) AS summed
    LEFT JOIN job_counts ON name = ARRAY[executable, script]
    ORDER BY measure DESC, launches DESC
) AS report
CROSS JOIN LATERAL (
    SELECT string_agg(DISTINCT username, ', ') AS linked_by, string_agg(DISTINCT cluster, ', ') AS linked_on
    FROM census_source.link
    WHERE link_ids IS NOT NULL AND link_id = ANY (link_ids) AND NOT is_scanned AND census_access.may_see(username)
) AS linked
-- The script's package, else the program's.
CROSS JOIN LATERAL (
    SELECT string_agg(DISTINCT package, ', ') AS package, string_agg(DISTINCT version, ', ') AS version
    FROM (
        SELECT DISTINCT ON (place) package, version
        FROM generate_subscripts(file_ids, 1) AS place
        CROSS JOIN generate_series(1, 2) AS part
        JOIN (SELECT * FROM census_source.file_name WHERE file_id = ANY (ARRAY(SELECT unnest(file_ids)))) AS name
            ON file_id = file_ids[place][part]
        WHERE package IS NOT NULL
        ORDER BY place, part DESC
    ) AS each_workload
) AS described
ORDER BY measure DESC, launches DESC, executable, script;

CALL census_private.publish(
    'report_executables',
    'libcensus report executables: each program and script, the most run first.', $$
    script     The script that it interpreted. In a scheduler's copy of a job's script, * stands for the job.
    users      How many users ran it.
    linked_by  The users who linked it, where a link is known.
    linked_on  The clusters on which they did.
    package    The script's package if it has one, else the program's.
$$);
