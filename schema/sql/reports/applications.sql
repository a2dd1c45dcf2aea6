-- summary: which applications use the machine
-- options: --job --by --by-field --by-month
-- screen: month application core_hours percent_of_core_hours users jobs launches evidence field
-- figure: core_hours
-- empty: no run has been collected

CREATE OR REPLACE VIEW census_body.report_applications AS
WITH workload AS MATERIALIZED (
    SELECT
        workload_id, coalesce(workload.application, 'not recognised') AS application, evidence, username, executable, script,
        CASE WHEN census_asked.has('by_field') THEN coalesce(project.field, usual.field) ELSE usual.field END AS field,
        launches, core_hours, last_used_at
    FROM census_private.recognised_workload AS workload
    LEFT JOIN census_private.application AS usual USING (application)
    LEFT JOIN census_private.account_field AS project ON census_asked.has('by_field') AND project.account = lower(workload.account)
),
by_month (is_asked) AS (SELECT census_asked.has('by_month') AND NOT census_asked.has_job()),
use AS MATERIALIZED (
    SELECT NULL::date AS month, application, field, evidence, username, executable, script, launches, core_hours, last_used_at
    FROM workload
    WHERE last_used_at IS NOT NULL AND NOT (TABLE by_month)
    UNION ALL
    SELECT month, application, field, evidence, username, executable, script, monthly.launches, monthly.core_hours, last_started_at
    FROM (
        SELECT
            workload_id, date_trunc('month', day::timestamp)::date AS month, census_private.total(launches) AS launches,
            sum(core_hours) FILTER (WHERE core_hours <> 0 OR timed_launches > 0) AS core_hours, max(last_started_at) AS last_started_at
        FROM census_source.usage_day
        WHERE census_asked.covers(day) AND (NOT census_asked.is_narrow() OR workload_id = ANY (ARRAY(SELECT workload_id FROM workload)))
        GROUP BY 1, 2
    ) AS monthly
    JOIN workload USING (workload_id)
    WHERE (TABLE by_month)
),
-- A job counts in the month in which it started, or the period did.
job AS (
    SELECT NULL::date AS month, mix_id, jobs, workload_id FROM census_private.period_jobs WHERE NOT (TABLE by_month)
    UNION ALL
    SELECT date_trunc('month', greatest(first_day, census_asked.since())::timestamp)::date, mix_id, census_private.total(jobs), unnest(min(mix))
    FROM census_source.job_group
    WHERE (TABLE by_month) AND last_day >= census_asked.since() AND first_day <= census_asked.until()
        AND (NOT census_asked.is_narrow() OR username = ANY ((TABLE census_private.asked_users)::text[]))
    GROUP BY 1, 2
),
job_counts AS (
    SELECT ARRAY[month::text, application, field] AS name, census_private.total(jobs) AS jobs
    FROM (
        SELECT DISTINCT month, mix_id, jobs, application, field
        FROM job JOIN workload USING (workload_id)
        -- A job's mix keeps the workload that a run had before it loaded more.
        WHERE last_used_at IS NOT NULL OR workload_id IN (
            SELECT workload_id FROM census_source.usage_day
            WHERE workload_id = ANY (ARRAY(SELECT workload_id FROM job JOIN workload USING (workload_id) WHERE last_used_at IS NULL)))
    ) AS mix
    GROUP BY month, application, field
),
largest AS (
    SELECT ARRAY[month::text, application, field] AS name,
        array_to_string((array_agg(program ORDER BY core_hours DESC NULLS LAST, launches DESC, program))[:5], ', ') AS largest
    FROM (
        SELECT month, application, field, coalesce(script, executable) AS program, sum(core_hours) AS core_hours,
            census_private.total(launches) AS launches
        FROM use WHERE evidence IS NULL GROUP BY 1, 2, 3, 4
    ) AS each_program
    GROUP BY month, application, field
),
summed AS (
    SELECT
        month, application, field, ARRAY[month::text, application, field] AS name, count(DISTINCT username COLLATE "C") AS users,
        census_private.total(launches) AS launches, sum(core_hours) AS core_hours, max(last_used_at) AS last_run_at,
        string_agg(DISTINCT evidence COLLATE "C", ', ') COLLATE "default" AS evidence
    FROM use
    GROUP BY 1, 2, 3
)
SELECT
    application, users, coalesce(jobs, 0) AS jobs, launches, census_private.rounded(core_hours) AS core_hours, evidence,
    census_private.rounded(100 * coalesce(core_hours, 0) / nullif(sum(core_hours) OVER (PARTITION BY month), 0)) AS percent_of_core_hours,
    field, month, last_run_at, largest
FROM summed LEFT JOIN job_counts USING (name) LEFT JOIN largest USING (name)
ORDER BY
    month, CASE WHEN census_asked.has('by_field') THEN field END,
    census_private.measure(coalesce(census_asked.text('order_by'), 'core-hours'), 0, launches, jobs, users, core_hours) DESC,
    launches DESC, application, field;

CALL census_private.publish(
    'report_applications',
    'libcensus report applications: the use of each application, the most core-hours first. Each run counts for one.', $$
    application            Its name in the rules, or "not recognised".
    users                  How many users ran it.
    jobs                   How many jobs ran it. A job may run several.
    evidence               By what its runs were recognised: package, build-id, library, symbol, string or name.
    percent_of_core_hours  Its share of all in the report, or with --by-month in the month.
    field                  Its usual field of science. With --by-field, that of the job's account, where libcensus catalog accounts gives one.
    month                  With --by-month: the first day of the month.
    largest                For "not recognised": the five programs or scripts with the most core-hours.
$$);
