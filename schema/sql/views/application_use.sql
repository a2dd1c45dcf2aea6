CREATE OR REPLACE VIEW census_body.application_use AS
WITH workload AS MATERIALIZED (
    SELECT workload_id, coalesce(application, 'not recognised') AS application, evidence, username, executable, script, executable_id,
        launches, core_hours, last_used_at
    FROM census_private.recognised_workload WHERE last_used_at IS NOT NULL
),
packaged AS MATERIALIZED (SELECT * FROM workload WHERE evidence IS NOT NULL AND script IS NULL)
SELECT
    application, CASE WHEN grouping(username) = 0 THEN 'user' ELSE 'program' END AS kind, username, executable, script,
    NULL::text AS package, NULL::text AS version, NULL::date AS month, count(DISTINCT username COLLATE "C") AS users,
    census_private.total(launches) AS launches, census_private.rounded(sum(core_hours)) AS core_hours, max(last_used_at) AS last_run_at
FROM workload
GROUP BY application, GROUPING SETS ((username), (executable, script))
UNION ALL
SELECT
    application, 'version', NULL, NULL, NULL, (name).package, (name).version, date_trunc('month', day::timestamp)::date,
    count(DISTINCT username), census_private.total(usage.launches), census_private.rounded(sum(usage.core_hours)), max(last_started_at)
FROM packaged
JOIN census_source.files_of(ARRAY(SELECT DISTINCT executable_id FROM packaged)) ON (name).file_id = executable_id
JOIN census_source.usage_day AS usage USING (workload_id)
WHERE census_asked.covers(day)
GROUP BY 1, 6, 7, 8;

CALL census_private.publish(
    'application_use',
    'The use of each application in three ways: by user, by program, and by month and the version of its program''s package.', $$
    application  As in census.report_applications.
    kind         user, program or version. The columns of the other two ways are NULL. Runs of scripts have no version.
    month        Its first day, in UTC.
    users        How many users ran it.
$$);
