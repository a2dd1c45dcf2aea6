-- The period's runs, jobs and links, summed as far as they have the same user and sets. Whatever
-- several sets of a fact share, that fact counts for it once.
CREATE OR REPLACE VIEW census_private.fact AS
WITH workload AS MATERIALIZED (SELECT workload_id, username, sets FROM census_private.asked_workload)
SELECT
    row_number() OVER () AS fact_number, username, sets, sum(links)::bigint AS links,
    sum(processes)::bigint AS processes, sum(launches)::bigint AS launches, sum(jobs)::bigint AS jobs,
    sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
FROM (
    SELECT username, sets, 0 AS links, processes, launches, 0 AS jobs, core_hours, last_used_at
    FROM census_private.period_usage JOIN workload USING (workload_id)
    UNION ALL
    SELECT min(username), array_agg(DISTINCT set_id), 0, 0, 0, min(jobs), NULL, NULL
    FROM census_private.period_jobs JOIN workload USING (workload_id), unnest(sets) AS set_id
    GROUP BY mix_id
    UNION ALL
    SELECT username, sets, 1, 0, 0, 0, NULL, linked_at FROM census_private.asked_link
) AS every_use
GROUP BY username, sets;

-- Each user's use of each package. Names join once for each set and package.
-- `last_used_at` is NULL where that use is only by a job that reaches into the period.
CREATE OR REPLACE VIEW census_private.package_use AS
WITH fact AS MATERIALIZED (SELECT * FROM census_private.fact),
member AS MATERIALIZED (
    SELECT
        dense_rank() OVER (ORDER BY package COLLATE "C", shown_version COLLATE "C")::integer AS number,
        set_id, package, shown_version,
        bit_or(CASE linkage WHEN 'static' THEN 1 WHEN 'shared' THEN 2 WHEN 'dlopen' THEN 2 ELSE 0 END
               | CASE origin WHEN 'vendor' THEN 4 WHEN 'site' THEN 8 ELSE 16 END) AS traits
    FROM census_private.set_file
    JOIN (
        SELECT *, CASE WHEN NOT (SELECT all_versions FROM census_private.asked) THEN version END AS shown_version
        FROM census_private.asked_file
        WHERE package IS NOT NULL
    ) AS file USING (file_id)
    GROUP BY set_id, package, shown_version
),
summed AS (
    SELECT
        number, username, sum(links)::bigint AS links, sum(processes)::bigint AS processes,
        sum(launches)::bigint AS launches, sum(jobs)::bigint AS jobs, sum(core_hours) AS core_hours,
        sum(links * (traits & 1))::bigint AS static_links,
        sum(launches * (traits & 1))::bigint AS static_launches,
        sum(launches * (traits >> 1 & 1))::bigint AS dynamic_launches,
        max(last_used_at) AS last_used_at, bit_or(traits) AS traits
    FROM (
        SELECT fact_number, number, bit_or(traits) AS traits
        FROM (SELECT fact_number, unnest(sets) AS set_id FROM fact) AS part
        JOIN member USING (set_id)
        GROUP BY fact_number, number
    ) AS used
    JOIN fact USING (fact_number)
    GROUP BY number, username
)
SELECT
    package, shown_version AS version, username, links, processes, launches, jobs, core_hours,
    static_links, static_launches, dynamic_launches, last_used_at,
    traits & 4 > 0 AS is_vendors, traits & 8 > 0 AS is_sites, traits & 16 > 0 AS is_users
FROM summed
JOIN (SELECT DISTINCT number, package, shown_version FROM member) AS named USING (number);

-- The period's links and runs, summed as far as they have the same user, compilers and calls.
CREATE OR REPLACE VIEW census_private.build_fact AS
SELECT
    unit_set_id, call_set_id, username, sum(links)::bigint AS links, sum(launches)::bigint AS launches,
    sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
FROM (
    SELECT unit_set_id, call_set_id, username, 0 AS links, launches, core_hours, last_used_at
    FROM census_private.asked_usage
    WHERE link_id IS NOT NULL AND NOT is_excluded
    UNION ALL
    SELECT unit_set_id, call_set_id, username, 1, 0, NULL, linked_at FROM census_private.asked_link
) AS every_use
GROUP BY unit_set_id, call_set_id, username;
