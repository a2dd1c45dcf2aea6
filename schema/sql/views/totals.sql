CREATE OR REPLACE VIEW census_body.totals AS
SELECT *
FROM (
    SELECT count(DISTINCT username COLLATE "C") AS users, count(DISTINCT package COLLATE "C") AS packages
    FROM census_private.package_use WHERE last_used_at IS NOT NULL
) AS by_package, (
    SELECT count(account) AS accounts, census_private.rounded(sum(core_hours)) AS core_hours
    FROM (
        SELECT account, sum(core_hours) AS core_hours FROM census_private.asked_figures WHERE in_job GROUP BY account
    ) AS each_account
) AS by_account;

CALL census_private.publish(
    'totals',
    'One row with the figures at the top of libcensus report --html. It takes the filters of reports.', $$
    users       How many users linked or ran anything.
    packages    How many packages they used.
    accounts    How many accounts their jobs were charged to.
    core_hours  The sum over the runs in jobs for which that is known; NULL if there is none.
$$);
