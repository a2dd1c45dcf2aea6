-- Stores the package of each of these files.
CREATE OR REPLACE FUNCTION census_private.store_names(ids uuid[]) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO census_private.file_name AS old
    SELECT
        file.file_id,
        file.is_system,
        census_private.is_runtime(file.stem, census_private.name_key(name.package)),
        file.is_bundled,
        CASE
            WHEN is_in_image THEN 'user'
            WHEN census_private.kind_of_source(source) = 'system' THEN 'vendor'
            ELSE census_private.origin_of(
                path, file.is_system, held.is_by_site,
                census_private.is_system_account(owner_uid) OR owner_uid IN (SELECT uid FROM census_private.staff))
        END,
        file.stem,
        name.package,
        name.version,
        name.project,
        census_private.gpu_runtime_of(file.stem),
        name.named_by,
        file.content,
        name.rank,
        name.own_ids,
        name.original_ids
    FROM (
        SELECT
            file_id, path, owner_uid, is_in_image, census_private.stem_of(coalesce(soname, path)) AS stem,
            census_private.is_system(path) AND NOT is_in_image AS is_system,
            path ~ '\.libs/[^/]*-[0-9a-f]{8}[.-][^/]*$' AS is_bundled,
            coalesce(build_id, uuid_send(stamp_id)) AS content
        FROM census_private.file
        WHERE file_id = ANY (ids)
        OFFSET 0 -- these are worked out once, and not at each of their uses
    ) AS file
    CROSS JOIN LATERAL (
        SELECT
            array_agg(installation ORDER BY
                census_private.specificity(source), depth * (source = 'lmod')::integer DESC NULLS FIRST,
                length(prefix) * (census_private.specificity(source) = 2)::integer DESC,
                census_private.precedence(source), version IS NULL, installation_id) AS holders,
            bool_or(source IN ('lmod', 'site')) AS is_by_site
        FROM census_private.claim
        JOIN census_private.installation USING (installation_id)
        WHERE claim.file_id = file.file_id
    ) AS held
    CROSS JOIN LATERAL (SELECT (holders[1]).source, (holders[1]).package, (holders[1]).version, (holders[1]).project) AS best
    LEFT JOIN LATERAL (
        SELECT *
        FROM (
            -- Where the originals disagree, nothing is said.
            SELECT
                'copy' AS named_by,
                CASE WHEN count(DISTINCT census_private.name_key(package)) = 1 THEN min(package) END AS package,
                CASE WHEN count(DISTINCT (census_private.name_key(package), version)) = 1 THEN min(version) END AS version,
                CASE WHEN count(DISTINCT census_private.name_key(package)) = 1 THEN min(project) END AS project,
                NULL::integer AS rank,
                array_agg(DISTINCT installation_id) FILTER (WHERE installation_id = ANY (own_ids)) AS own_ids,
                array_agg(DISTINCT installation_id) FILTER (WHERE NOT file.is_in_image OR path = file.path) AS original_ids
            FROM (
                SELECT twin.*, its.path, rank() OVER (
                    ORDER BY twin.rank, twin.origin = 'user' AND its.owner_uid IS DISTINCT FROM file.owner_uid) AS place
                FROM census_private.file_name AS twin
                JOIN census_private.file AS its USING (file_id)
                WHERE twin.content = file.content AND twin.rank IS NOT NULL AND twin.file_id <> file.file_id
                    AND NOT file.is_system AND coalesce(best.source, 'path') = 'path'
                    AND (best.source IS NULL OR twin.named_by = 'listed')
            ) AS original
            JOIN census_private.claim USING (file_id)
            WHERE place = 1
            HAVING count(*) > 0
            UNION ALL
            SELECT
                CASE best.source WHEN 'path' THEN 'guess' ELSE 'listed' END, best.package, best.version, best.project,
                CASE WHEN file.content IS NOT NULL
                    THEN census_private.rank_of(best.source, best.package, file.stem, file.is_bundled) END,
                ARRAY(SELECT installation_id FROM unnest(holders) AS holder
                      WHERE census_private.is_same_package(holder, holders[1]) ORDER BY 1),
                NULL
            WHERE best.source IS NOT NULL
        ) AS candidate
        ORDER BY named_by <> 'copy'
        LIMIT 1
    ) AS name ON true
    ON CONFLICT (file_id) DO UPDATE
    SET (is_system, is_runtime, is_bundled, origin, stem, package, version, project, gpu_runtime, named_by, content,
         rank, own_ids, original_ids) = (
        excluded.is_system, excluded.is_runtime, excluded.is_bundled, excluded.origin, excluded.stem,
        excluded.package, excluded.version, excluded.project, excluded.gpu_runtime, excluded.named_by,
        excluded.content, excluded.rank, excluded.own_ids, excluded.original_ids)
    WHERE old IS DISTINCT FROM excluded;
END
$$;
