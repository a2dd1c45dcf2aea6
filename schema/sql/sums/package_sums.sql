-- What each of these sets has of which packages.
CREATE OR REPLACE FUNCTION census_private.parts_of(contents census_private.contents[], files census_private.file_traits[])
RETURNS census_private.set_parts[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT ROW(set_id, NULL, array_agg(package_key) FILTER (WHERE package_key IS NOT NULL),
                   array_agg(part) FILTER (WHERE package_key IS NOT NULL))::census_private.set_parts
        FROM (
            SELECT set_id, package_key,
                label_id + CASE census_private.linkage_of(evidence)
                    WHEN 'static' THEN 1
                    WHEN 'shared' THEN 2
                    WHEN 'dlopen' THEN 2
                    ELSE 0
                END AS part
            FROM (SELECT set_id, unnest(file_ids) AS file_id, unnest(evidence) AS evidence FROM unnest(contents)) AS member
            JOIN unnest(files) AS file USING (file_id)
            WHERE evidence IS DISTINCT FROM 'symlink'
            GROUP BY 1, 2, 3
        ) AS part
        GROUP BY set_id
    );
END
$$;

-- What these facts add to package_sum.
CREATE OR REPLACE FUNCTION census_private.package_sums(facts census_private.fact[], held census_private.set_parts[])
RETURNS SETOF census_private.package_sum
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH fact AS (
        SELECT
            dense_rank() OVER (ORDER BY sets)::integer AS list,
            dense_rank() OVER (ORDER BY username, cluster, in_job, is_libcensus)::integer AS scope,
            username, cluster, in_job, is_libcensus, sets, month,
            census_private.total(links) AS links, census_private.total(processes) AS processes,
            census_private.total(launches) AS launches,
            census_private.total(jobs) AS jobs, sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
        FROM unnest(facts)
        GROUP BY username, cluster, in_job, is_libcensus, sets, month
    ),
    -- A fact counts once for a package, however many of its sets hold that.
    used AS MATERIALIZED (
        SELECT list, package_key, parts, census_private.parts_key(parts)
        FROM (
            SELECT list, package_key, census_private.sorted(array_agg(part)) AS parts
            FROM (
                SELECT list, unnest(package_keys) AS package_key, unnest(parts) AS part
                FROM (SELECT DISTINCT list, unnest(sets) AS set_id FROM fact) AS each_set JOIN unnest(held) USING (set_id)
            ) AS each_part
            GROUP BY list, package_key
        ) AS listed
    ),
    monthly AS (
        SELECT scope, parts_key, month, min(package_key) AS package_key, min(parts) AS parts,
            census_private.total(links) AS links, census_private.total(processes) AS processes,
            census_private.total(launches) AS launches,
            census_private.total(jobs) AS jobs, sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
        FROM used JOIN fact USING (list)
        GROUP BY scope, parts_key, month
    ),
    summed AS (
        TABLE monthly
        UNION ALL
        SELECT scope, parts_key, '-infinity', min(package_key), min(parts),
            census_private.total(links) AS links, census_private.total(processes) AS processes,
            census_private.total(launches) AS launches,
            census_private.total(jobs) AS jobs, sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
        FROM monthly
        GROUP BY scope, parts_key
    )
    SELECT links, processes, launches, jobs, core_hours, last_used_at, parts_key # scope_key, package_key, month,
        in_job, is_libcensus, cluster, username, parts
    FROM summed
    JOIN (
        SELECT DISTINCT scope, username, cluster, in_job, is_libcensus, census_private.scope_key(cluster, in_job, is_libcensus)
        FROM fact
    ) AS scopes USING (scope);
END
$$;
