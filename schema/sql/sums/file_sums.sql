-- What these facts add to file_sum.
CREATE OR REPLACE FUNCTION census_private.file_sums(
    facts census_private.fact[], contents census_private.contents[], files census_private.file_traits[]
) RETURNS SETOF census_private.file_sum
LANGUAGE plpgsql STABLE AS $$
DECLARE
    linkages constant text[] := '{shared, dlopen, import, symlink, program, static}';
BEGIN
    RETURN QUERY
    WITH fact AS (
        SELECT
            row_number() OVER ()::integer AS number,
            dense_rank() OVER (ORDER BY username, cluster, in_job, is_libcensus)::integer AS scope,
            username, cluster, in_job, is_libcensus, sets,
            census_private.total(links) AS links, census_private.total(processes) AS processes,
            census_private.total(launches) AS launches,
            census_private.total(jobs) AS jobs, sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
        FROM unnest(facts)
        GROUP BY username, cluster, in_job, is_libcensus, sets
    ),
    -- Numbers are quicker than ids. An item is 8 times that of a file, plus that of a linkage; a kind is the same for a stem.
    file AS (
        SELECT *, row_number() OVER (ORDER BY stem_id, file_id)::integer AS file_number,
            dense_rank() OVER (ORDER BY stem_id)::integer AS stem_number
        FROM unnest(files)
    ),
    held AS MATERIALIZED (
        SELECT set_id, array_agg(file_number * 8 + coalesce(way, 1)) AS items, array_agg(stem_number * 8 + coalesce(way, 1)) AS kinds
        FROM (
            SELECT set_id, unnest(file_ids) AS file_id, unnest(CASE WHEN evidence IS NOT NULL THEN ARRAY(
                SELECT array_position(linkages, census_private.linkage_of(its)) FROM unnest(evidence) AS its) END) AS way
            FROM unnest(contents)
        ) AS member
        JOIN file USING (file_id)
        GROUP BY set_id
    ),
    each_item AS NOT MATERIALIZED (
        SELECT number, unnest(items) AS item, unnest(kinds) AS kind
        FROM (SELECT number, unnest(sets) AS set_id FROM fact) AS each_set JOIN held USING (set_id)
    ),
    -- A fact counts once for a stem, however many of its sets and files have that.
    used AS (SELECT number, kind, min(item) AS item, min(item) < max(item) AS has_others FROM each_item GROUP BY number, kind),
    together AS (
        SELECT number, array_agg(DISTINCT item) AS items
        FROM each_item
        WHERE EXISTS (SELECT FROM used WHERE has_others) AND (number, kind) IN (SELECT number, kind FROM used WHERE has_others)
        GROUP BY number, kind
    ),
    summed AS (
        SELECT scope, item, NULL::integer[] AS others,
            census_private.total(links) AS links, census_private.total(processes) AS processes,
            census_private.total(launches) AS launches,
            census_private.total(jobs) AS jobs, sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
        FROM (
            SELECT scope, item, links, processes, launches, jobs, core_hours, last_used_at
            FROM used JOIN fact USING (number) WHERE NOT has_others
            UNION ALL
            SELECT scope, unnest(items), 0, 0, 0, 0, NULL, last_used_at FROM together JOIN fact USING (number)
        ) AS alone
        GROUP BY scope, item
        UNION ALL
        SELECT scope, items[1], items[2:],
            census_private.total(links) AS links, census_private.total(processes) AS processes,
            census_private.total(launches) AS launches,
            census_private.total(jobs) AS jobs, sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
        FROM together JOIN fact USING (number)
        GROUP BY scope, items
    ),
    other AS (
        SELECT others, array_agg(file_id ORDER BY file_number) AS other_ids, array_agg(path_id ORDER BY file_number) AS other_path_ids
        FROM (
            SELECT others, unnest(others) AS item FROM (SELECT DISTINCT others FROM summed WHERE others IS NOT NULL) AS alike
        ) AS each_other
        JOIN file ON file_number = item / 8
        GROUP BY others
    )
    SELECT links, processes, launches, jobs, core_hours, last_used_at,
        hash_array_extended(coalesce(other_ids, '{}'), hashint4extended(item % 8, scope_key)) # hashint4extended(item % 8, scope_key),
        path_id, stem_id, file_id, in_job, is_libcensus, cluster, username, linkages[item % 8], other_ids, other_path_ids
    FROM summed
    JOIN file ON file_number = item / 8
    JOIN (
        SELECT DISTINCT scope, username, cluster, in_job, is_libcensus, census_private.scope_key(cluster, in_job, is_libcensus)
        FROM fact
    ) AS scopes USING (scope)
    LEFT JOIN other USING (others)
    UNION ALL -- a program without a package is in no set
    SELECT 0, 0, 0, 0, NULL, max(last_used_at), census_private.scope_key(cluster, in_job, is_libcensus),
        NULL, NULL, file_id, in_job, is_libcensus, cluster, username, 'program', NULL, NULL
    FROM (SELECT username, cluster, in_job, is_libcensus, last_used_at, sets, unnest(programs) AS file_id FROM unnest(facts)) AS run
    WHERE file_id <> ALL (sets)
    GROUP BY file_id, username, cluster, in_job, is_libcensus;
END
$$;
