CREATE OR REPLACE FUNCTION census_private.file_row_key(scope_key bigint, linkage text, other_ids uuid[]) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT hash_array_extended(
            coalesce(other_ids, '{}'),
            hashint4extended(array_position('{shared, dlopen, import, symlink, program, static}', linkage), scope_key))
        # hashint4extended(array_position('{shared, dlopen, import, symlink, program, static}', linkage), scope_key)
$$;

-- What these facts add to file_sum.
--
-- A user's facts share most of their files. So each fact gets a bit, in blocks of 64, and each file a mask of the facts
-- that have it. A fact thus counts once for a file, however many of its sets hold that; and equal masks are summed once.
CREATE OR REPLACE FUNCTION census_private.file_sums(
    facts census_private.fact[], contents census_private.contents[], files census_private.file_traits[]
) RETURNS SETOF census_private.file_sum
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH fact AS MATERIALIZED (
        SELECT *, scope + number / 64 AS block, 1::bigint << number % 64 AS bit
        FROM (
            SELECT
                (dense_rank() OVER by_scope)::integer AS scope, (row_number() OVER by_scope)::integer AS number,
                username, cluster, in_job, is_libcensus, sets,
                census_private.total(links) AS links, census_private.total(processes) AS processes,
                census_private.total(launches) AS launches,
                census_private.total(jobs) AS jobs, sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
            FROM unnest(facts)
            GROUP BY username, cluster, in_job, is_libcensus, sets
            WINDOW by_scope AS (ORDER BY username, cluster, in_job, is_libcensus)
        ) AS numbered
    ),
    held AS (
        SELECT block, file_id, census_private.linkage_of(evidence) AS linkage, bit_or(mask) AS mask
        FROM (
            SELECT block, mask, unnest(file_ids) AS file_id, unnest(evidence) AS evidence
            FROM (SELECT block, bit_or(bit) AS mask, set_id FROM fact, unnest(sets) AS set_id GROUP BY block, set_id) AS used
            JOIN unnest(contents) USING (set_id)
        ) AS member
        GROUP BY 1, 2, 3
    ),
    -- `shared` has the facts with several files of its stem.
    file AS MATERIALIZED (
        SELECT *, coalesce(bit_or(mask & earlier) OVER (PARTITION BY stem_id, block, linkage), 0) AS shared
        FROM (
            SELECT held.*, path_id, stem_id,
                bit_or(mask) OVER (PARTITION BY stem_id, block, linkage ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS earlier
            FROM held JOIN unnest(files) AS traits USING (file_id)
        ) AS in_turn
    ),
    -- Those count in the row of the first such file. The rows of all get their time.
    together AS (
        SELECT block, bit, stem_id, linkage,
            array_agg(file_id ORDER BY file_id) AS file_ids, array_agg(path_id ORDER BY file_id) AS path_ids
        FROM file JOIN fact USING (block)
        WHERE mask & shared <> 0 AND mask & shared & bit <> 0
        GROUP BY block, bit, stem_id, linkage
    ),
    part AS MATERIALIZED (
        SELECT block, mask & ~shared AS counted, mask, stem_id, linkage, file_id, path_id,
            NULL::uuid[] AS other_ids, NULL::bigint[] AS other_path_ids
        FROM file
        UNION ALL
        SELECT block, bit, bit, stem_id, linkage, file_ids[1], path_ids[1], file_ids[2:], path_ids[2:] FROM together
    ),
    figures AS (
        SELECT block, counted, mask, min(scope) AS scope,
            census_private.total(links * is_counted) AS links, census_private.total(processes * is_counted) AS processes,
            census_private.total(launches * is_counted) AS launches, census_private.total(jobs * is_counted) AS jobs,
            sum(core_hours) FILTER (WHERE is_counted = 1) AS core_hours, max(last_used_at) AS last_used_at
        FROM (SELECT DISTINCT block, counted, mask FROM part) AS once
        JOIN fact USING (block)
        CROSS JOIN LATERAL (SELECT (counted & bit <> 0)::integer) AS its (is_counted)
        WHERE mask & bit <> 0
        GROUP BY block, counted, mask
    ),
    summed AS (
        SELECT scope, file_id, linkage, other_ids, min(path_id) AS path_id, min(stem_id) AS stem_id, min(other_path_ids) AS other_path_ids,
            census_private.total(links) AS links, census_private.total(processes) AS processes,
            census_private.total(launches) AS launches,
            census_private.total(jobs) AS jobs, sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
        FROM part JOIN figures USING (block, counted, mask)
        GROUP BY scope, file_id, linkage, other_ids
    )
    SELECT links, processes, launches, jobs, core_hours, last_used_at, census_private.file_row_key(scope_key, linkage, other_ids),
        path_id, stem_id, file_id, in_job, is_libcensus, cluster, username, linkage, other_ids, other_path_ids
    FROM summed
    JOIN (
        SELECT DISTINCT scope, username, cluster, in_job, is_libcensus, census_private.scope_key(cluster, in_job, is_libcensus)
        FROM fact
    ) AS scopes USING (scope)
    UNION ALL -- a program without a package is in no set
    SELECT 0, 0, 0, 0, NULL, max(last_used_at), census_private.scope_key(cluster, in_job, is_libcensus),
        NULL, NULL, file_id, in_job, is_libcensus, cluster, username, 'program', NULL, NULL
    FROM (SELECT username, cluster, in_job, is_libcensus, last_used_at, sets, unnest(programs) AS file_id FROM unnest(facts)) AS run
    WHERE file_id <> ALL (sets)
    GROUP BY file_id, username, cluster, in_job, is_libcensus;
END
$$;
