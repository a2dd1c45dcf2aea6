-- summary: use by project
-- options: --by --by-field

CREATE OR REPLACE VIEW census_body.report_accounts AS
WITH workload AS MATERIALIZED (
    SELECT workload_id, username, account, field, dense_rank() OVER (ORDER BY account, field) AS number
    FROM (
        SELECT workload_id, username, field,
            CASE WHEN NOT (SELECT by_field FROM census_private.asked) THEN workload.account END AS account
        FROM census_private.asked_workload AS workload
        LEFT JOIN census_private.account_field AS known ON known.account = lower(workload.account)
        WHERE in_job AND NOT is_excluded
    ) AS named
)
SELECT account, field, users, coalesce(jobs, 0) AS jobs, launches, processes,
    census_private.rounded(core_hours) AS core_hours, last_run_at
FROM (
    SELECT
        number, account, field, count(DISTINCT username) AS users, sum(launches)::bigint AS launches,
        sum(processes)::bigint AS processes, sum(core_hours) AS core_hours,
        max(last_used_at) AS last_run_at
    FROM census_private.period_usage JOIN workload USING (workload_id)
    GROUP BY number, account, field
) AS summed
LEFT JOIN (
    SELECT number, sum(jobs)::bigint AS jobs
    FROM (
        SELECT DISTINCT mix_id, jobs, number FROM census_private.period_jobs JOIN workload USING (workload_id)
    ) AS mix
    GROUP BY number
) AS job_counts USING (number)
ORDER BY
    census_private.measure(
        (SELECT order_by FROM census_private.asked), 0, launches, jobs, users, core_hours) DESC,
    launches DESC, account, field;

CALL census_private.publish(
    'report_accounts',
    'libcensus report accounts: the use in jobs, by project.', $$
    account  The account that the jobs were charged to; NULL with --by-field, and for jobs without one.
    field    Its field of science, from libcensus catalog accounts.
    users    How many users ran its jobs.
    jobs     How many jobs it had.
$$);
