-- summary: use by project
-- options: --job --by --by-field
-- screen: account field launches core_hours jobs users last_run_at
-- figure: launches
-- empty: no run in a job has been collected

CREATE OR REPLACE VIEW census_body.report_accounts AS
WITH workload AS (
    SELECT workload_id, CASE WHEN NOT census_asked.has('by_field') THEN workload.account END AS account, field, username,
        launches, processes, core_hours, last_used_at
    FROM census_private.asked_workload AS workload
    LEFT JOIN census_private.account_field AS project ON project.account = lower(workload.account)
    WHERE in_job AND NOT is_excluded
),
summed AS (
    SELECT
        account, field, count(DISTINCT username) AS users, sum(launches)::bigint AS launches, sum(processes)::bigint AS processes,
        sum(core_hours) AS core_hours, max(last_used_at) AS last_run_at
    FROM workload
    WHERE last_used_at IS NOT NULL
    GROUP BY 1, 2
),
job_counts AS (
    SELECT ARRAY[account, field] AS name, sum(jobs)::bigint AS jobs
    FROM (SELECT DISTINCT mix_id, jobs, account, field FROM census_private.period_jobs JOIN workload USING (workload_id)) AS mix
    GROUP BY 1
)
SELECT account, field, users, coalesce(jobs, 0) AS jobs, launches, processes,
    census_private.rounded(core_hours) AS core_hours, last_run_at
FROM summed LEFT JOIN job_counts ON name = ARRAY[account, field]
ORDER BY
    census_private.measure(census_asked.text('order_by'), 0, launches, jobs, users, core_hours) DESC,
    launches DESC, account, field;

CALL census_private.publish(
    'report_accounts',
    'libcensus report accounts: the use in jobs, by project.', $$
    account  The account that the jobs were charged to; NULL with --by-field, and for jobs without one.
    field    Its field of science, from libcensus catalog accounts.
    users    How many users ran its jobs.
    jobs     How many jobs it had.
$$);
