CREATE OR REPLACE VIEW census_body.package_usage AS
WITH fact AS (
    SELECT
        row_number() OVER () AS fact_number, month, cluster, username, sets, sum(links)::bigint AS links,
        sum(processes)::bigint AS processes, sum(launches)::bigint AS launches, sum(core_hours) AS core_hours
    FROM (
        SELECT month, cluster, username, sets, 0 AS links, processes, launches, core_hours
        FROM (
            SELECT
                date_trunc('month', day::timestamp)::date AS month, workload_id,
                sum(processes)::bigint AS processes, sum(launches)::bigint AS launches,
                sum(core_hours) FILTER (WHERE timed_launches > 0 OR core_hours <> 0) AS core_hours
            FROM census_private.asked_day
            GROUP BY 1, 2
        ) AS usage
        JOIN census_private.asked_workload USING (workload_id)
        UNION ALL
        SELECT date_trunc('month', day::timestamp)::date, cluster, username, sets, 1, 0, 0, NULL
        FROM census_private.asked_link
    ) AS every_use
    GROUP BY month, cluster, username, sets
),
member AS (
    SELECT set_id, package, version,
        dense_rank() OVER (ORDER BY package COLLATE "C", version COLLATE "C") AS number
    FROM census_private.set_file
    JOIN census_private.asked_file USING (file_id)
    WHERE package IS NOT NULL
    GROUP BY set_id, package, version
)
SELECT
    month, cluster, package, version, username, sum(links)::bigint AS links,
    sum(processes)::bigint AS processes, sum(launches)::bigint AS launches, sum(core_hours) AS core_hours
FROM (
    SELECT DISTINCT fact_number, number
    FROM (SELECT fact_number, unnest(sets) AS set_id FROM fact) AS part
    JOIN member USING (set_id)
) AS used
JOIN fact USING (fact_number)
JOIN (SELECT DISTINCT number, package, version FROM member) AS named USING (number)
GROUP BY month, cluster, package, version, username;

CALL census_private.publish(
    'package_usage',
    'One row for each month, cluster, package, version and user.', $$
    month  Its first day, in UTC.
$$);
