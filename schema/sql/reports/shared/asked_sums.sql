-- The sums that are asked for: the stored ones, and what those lack; or those of one job.
-- A row's month is -infinity if it is for all months.

CREATE OR REPLACE VIEW census_private.asked_package_sum AS
WITH stale AS (SELECT census_source.stale_users())
SELECT *
FROM (
    SELECT * FROM census_source.package_sum
    WHERE (NOT census_asked.has_period() OR (month >= census_asked.first_month() AND month < census_asked.end_month()))
        AND NOT census_asked.has_job() AND username NOT IN (SELECT unnest((TABLE stale)))
    UNION ALL
    SELECT sums.*
    FROM census_source.unsummed_uses(
        CASE WHEN census_asked.has_period() THEN (TABLE census_private.asked_users) ELSE census_asked.usernames() END, (TABLE stale),
        census_asked.since(), census_asked.until(), census_asked.first_month(), census_asked.end_month()) AS uses,
        census_source.package_sums_of(uses, (TABLE stale)) AS sums
    WHERE NOT census_asked.has_job()
    UNION ALL
    SELECT sums.* FROM census_private.asked_job_uses, census_source.package_sums_of(uses, (TABLE stale)) AS sums
    WHERE census_asked.has_job()
) AS sums
WHERE census_asked.admits(username, cluster, in_job, is_libcensus)
    AND (NOT census_asked.has('exclude_staff') OR username NOT IN (TABLE census_private.left_out_user));

-- Each user's use of each package. `last_used_at` is NULL where that is only by a job that reaches into the period.
CREATE OR REPLACE VIEW census_private.package_use AS
WITH sums AS (
    SELECT census_private.parts_key(parts), parts, username, links, processes, launches, jobs, core_hours, last_used_at
    FROM census_private.asked_package_sum
    WHERE census_asked.admits_month(month)
        AND (NOT census_asked.has_package() OR package_key = ANY (ARRAY(SELECT package_key FROM census_private.asked_label)))
),
shown AS (
    SELECT dense_rank() OVER (ORDER BY package COLLATE "C", version COLLATE "C") AS number, *
    FROM (
        SELECT parts_key, package, CASE WHEN NOT census_asked.has('all_versions') THEN version END AS version,
            bit_or(part & 3 | CASE origin WHEN 'vendor' THEN 4 WHEN 'site' THEN 8 ELSE 16 END) AS traits
        FROM (SELECT parts_key, unnest(parts) AS part FROM sums GROUP BY parts_key, parts) AS each_part
        JOIN census_private.asked_label ON label_id = part & -4
        GROUP BY 1, 2, 3
    ) AS named
)
SELECT package, version, summed.*, traits & 4 > 0 AS is_vendors, traits & 8 > 0 AS is_sites, traits & 16 > 0 AS is_users
FROM (
    SELECT
        number, username, census_private.total(links) AS links, census_private.total(processes) AS processes,
        census_private.total(launches) AS launches,
        census_private.total(jobs) AS jobs, sum(core_hours) AS core_hours,
        census_private.total(links * (traits & 1)) AS static_links,
        census_private.total(launches * (traits & 1)) AS static_launches,
        census_private.total(launches * (traits >> 1 & 1)) AS dynamic_launches,
        max(last_used_at) AS last_used_at, bit_or(traits) AS traits
    FROM sums JOIN shown USING (parts_key)
    GROUP BY number, username
) AS summed
JOIN (SELECT DISTINCT number, package, version FROM shown) AS named USING (number);

-- These are not kept by month, so those of a period are all worked out.
CREATE OR REPLACE VIEW census_private.asked_file_sum AS
WITH stale AS (SELECT census_source.stale_users())
SELECT *
FROM (
    SELECT * FROM census_source.file_sum
    WHERE NOT census_asked.has_period() AND NOT census_asked.has_job() AND username NOT IN (SELECT unnest((TABLE stale)))
    UNION ALL
    SELECT sums.*
    FROM census_source.unsummed_uses(census_asked.usernames(), (TABLE stale), '-infinity', 'infinity', '-infinity', 'infinity') AS uses,
        census_source.file_sums_of(uses) AS sums
    WHERE NOT census_asked.has_period() AND NOT census_asked.has_job()
    UNION ALL
    SELECT sums.*
    FROM census_source.unsummed_uses(
        (TABLE census_private.asked_users), '{}', census_asked.since(), census_asked.until(), 'infinity', 'infinity') AS uses,
        census_source.file_sums_of(uses) AS sums
    WHERE census_asked.has_period() AND NOT census_asked.has_job()
    UNION ALL
    SELECT sums.* FROM census_private.asked_job_uses, census_source.file_sums_of(uses) AS sums WHERE census_asked.has_job()
) AS sums
WHERE census_asked.admits(username, cluster, in_job, is_libcensus)
    AND (NOT census_asked.has('exclude_staff') OR username NOT IN (TABLE census_private.left_out_user));

-- These do not tell packages apart, so those of one package are all worked out, like those of one job.
CREATE OR REPLACE VIEW census_private.asked_module_sum AS
WITH stale AS (SELECT census_source.stale_users())
SELECT *
FROM (
    SELECT * FROM census_source.module_sum
    WHERE NOT census_asked.has_package() AND NOT census_asked.has_job() AND username NOT IN (SELECT unnest((TABLE stale)))
        AND (NOT census_asked.has_period() OR (month >= census_asked.first_month() AND month < census_asked.end_month()))
    UNION ALL
    SELECT sums.*
    FROM census_source.unsummed_uses(
        census_asked.usernames(), (TABLE stale),
        census_asked.since(), census_asked.until(), census_asked.first_month(), census_asked.end_month()) AS uses,
        census_source.module_sums_of(uses) AS sums
    WHERE NOT census_asked.has_package() AND NOT census_asked.has_job()
    UNION ALL
    SELECT sums.*
    FROM (
        SELECT array_agg(
            ROW(last_used_at::date, NULL, links, 0, launches, 0, NULL, last_used_at, username, ARRAY[id])::census_private.use
        )
        FROM (
            SELECT workload_id AS id, 0 AS links, launches, last_used_at, username
            FROM census_private.asked_usage WHERE modules IS NOT NULL
            UNION ALL
            SELECT link_id, 1, 0, linked_at, username FROM census_private.asked_link WHERE environment_id IS NOT NULL
        ) AS every_use
        GROUP BY hashtext(username) & 3
    ) AS list (uses), census_source.module_sums_of(uses) AS sums
    WHERE census_asked.has_package() OR census_asked.has_job()
) AS sums
WHERE census_asked.admits_month(month) AND census_asked.admits(username, cluster, in_job, is_libcensus)
    AND (NOT census_asked.has('exclude_staff') OR username NOT IN (TABLE census_private.left_out_user));

-- Those of all time, of everyone whom the viewer may see. No filter narrows them, so that nothing in use is offered for removal.
CREATE OR REPLACE VIEW census_private.any_module_sum AS
WITH stale AS (SELECT census_source.stale_users())
SELECT *
FROM (
    SELECT * FROM census_source.module_sum WHERE username NOT IN (SELECT unnest((TABLE stale)))
    UNION ALL
    SELECT sums.*
    FROM census_source.unsummed_uses(
        census_access.visible_users(), (TABLE stale), '-infinity', 'infinity', '-infinity', 'infinity'
    ) AS uses,
        census_source.module_sums_of(uses) AS sums
) AS sums
WHERE month = '-infinity' AND census_access.may_see(username);
