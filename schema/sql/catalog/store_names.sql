-- The files that a file with this content may be a copy of. A wheel may lie in a thousand homes, so it takes only
-- some of the best rank: the site's, its owner's, and both ends of the others, which differ if any of them do.
CREATE OR REPLACE FUNCTION census_private.originals_of(its_content bytea, its_id uuid, its_uid bigint, kinds text[])
RETURNS SETOF census_private.file_name
LANGUAGE sql STABLE AS $$
    SELECT twin.*
    FROM (
        SELECT kind, best.rank, rank() OVER (ORDER BY best.rank) AS place
        FROM unnest(kinds) AS kind, LATERAL (
            SELECT rank FROM census_private.file_name
            WHERE content = its_content AND named_by = kind AND rank IS NOT NULL AND file_id <> its_id
            ORDER BY rank LIMIT 1
        ) AS best
    ) AS best
    CROSS JOIN LATERAL (
        WITH alike AS NOT MATERIALIZED (
            SELECT * FROM census_private.file_name
            WHERE content = its_content AND named_by = kind AND rank = best.rank AND file_id <> its_id
        )
        (SELECT * FROM alike WHERE user_uid = -2 LIMIT 100)
        UNION ALL (SELECT * FROM alike WHERE user_uid = its_uid LIMIT 20)
        UNION ALL (SELECT * FROM alike ORDER BY label_id, user_uid LIMIT 4)
        UNION ALL (SELECT * FROM alike ORDER BY label_id DESC, user_uid DESC LIMIT 4)
    ) AS twin
    WHERE place = 1
$$;

-- What such a file takes from its originals. Where they disagree, nothing is said.
CREATE OR REPLACE FUNCTION census_private.name_as_copy(id uuid, kinds text[]) RETURNS census_private.file_name
LANGUAGE plpgsql STABLE AS $$
DECLARE
    file census_private.file := (SELECT its FROM census_private.file AS its WHERE file_id = id);
    name census_private.file_name;
BEGIN
    SELECT
        CASE WHEN count(DISTINCT census_private.name_key(its.package)) = 1 THEN min(its.package) END,
        CASE WHEN count(DISTINCT (census_private.name_key(its.package), its.version)) = 1 THEN min(its.version) END,
        CASE WHEN count(DISTINCT census_private.name_key(its.package)) = 1 THEN min(its.project) END,
        array_agg(DISTINCT holder_id) FILTER (WHERE holder_id = ANY (its.own_ids)),
        array_agg(DISTINCT holder_id) FILTER (
            WHERE NOT file.is_in_image OR file.path = (SELECT path FROM census_private.file AS twin WHERE twin.file_id = its.file_id))
    INTO name.package, name.version, name.project, name.own_ids, name.original_ids
    FROM (
        SELECT *, rank() OVER (ORDER BY user_uid NOT IN (-2, coalesce(file.owner_uid, -1))) AS place
        FROM census_private.originals_of(
            coalesce(file.build_id, uuid_send(file.stamp_id)), file.file_id, coalesce(file.owner_uid, -1), kinds)
    ) AS its, unnest(holder_ids) AS holder_id
    WHERE place = 1;
    RETURN name;
END
$$;

-- The package of a file that these installations claim. `depths` are those of the claims.
CREATE OR REPLACE FUNCTION census_private.package_of(ids uuid[], depths smallint[])
RETURNS TABLE (source text, package text, version text, project text, is_by_site boolean, holder_ids uuid[], own_ids uuid[])
LANGUAGE sql STABLE AS $$
    SELECT (best).source, (best).package, (best).version, (best).project, is_by_site, ARRAY(SELECT unnest(ids) ORDER BY 1),
        ARRAY(SELECT installation_id FROM unnest(holders) AS holder WHERE census_private.is_same_package(holder, best) ORDER BY 1)
    FROM (
        SELECT holders, holders[1] AS best, is_by_site
        FROM (
            SELECT
                array_agg(installation ORDER BY
                    census_private.specificity(source), depth * (source = 'lmod')::integer DESC NULLS FIRST,
                    length(prefix) * (census_private.specificity(source) = 2)::integer DESC,
                    census_private.precedence(source), version IS NULL, installation_id) AS holders,
                bool_or(source IN ('lmod', 'site')) AS is_by_site
            FROM unnest(ids, depths) AS claim (installation_id, depth) JOIN census_private.installation USING (installation_id)
        ) AS ranked
    ) AS held
    WHERE ids IS NOT NULL
$$;

-- Stores the package of each of these files, and returns their labels.
CREATE OR REPLACE FUNCTION census_private.store_names(ids uuid[]) RETURNS census_private.label[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    labels census_private.label[];
BEGIN
    -- Files with the same directory, owner and claims have the same package and origin.
    WITH alike AS (
        SELECT
            installation_ids, depths, owner_uid, is_in_image, array_agg(file_id) AS file_ids, array_agg(path) AS paths,
            array_agg(census_private.stem_of(coalesce(soname, path))) AS stems,
            array_agg(coalesce(build_id, uuid_send(stamp_id))) AS contents
        FROM census_private.file, LATERAL (
            SELECT array_agg(installation_id) AS installation_ids, array_agg(depth) AS depths
            FROM census_private.claim WHERE file_id = file.file_id
        ) AS claims
        WHERE file_id = ANY (ids)
        GROUP BY census_private.directory_of(path) COLLATE "C", installation_ids, depths, owner_uid, is_in_image
    ),
    -- Each MATERIALIZED has its columns worked out once, and not at each of their uses.
    placed AS MATERIALIZED (
        SELECT
            file_ids, paths, stems, contents, owner_uid, is_in_image, held.*, census_private.known_as(own_ids), is_system,
            CASE
                WHEN is_in_image THEN 'user'
                WHEN census_private.kind_of_source(source) = 'system' THEN 'vendor'
                ELSE census_private.origin_of(
                    paths[1], is_system, is_by_site,
                    census_private.is_system_account(owner_uid) OR owner_uid IN (SELECT uid FROM census_private.staff))
            END AS origin,
            -- The kinds of name that its files would take from an original.
            CASE WHEN is_system THEN NULL WHEN source IS NULL THEN '{listed, guess}' WHEN source = 'path' THEN '{listed}' END::text[]
                AS kinds
        FROM alike
        LEFT JOIN census_private.package_of(installation_ids, depths) AS held ON true
        CROSS JOIN LATERAL (SELECT census_private.is_system(paths[1]) AND NOT is_in_image) AS place (is_system)
    ),
    compared AS MATERIALIZED (
        SELECT
            file_id, stem, content, owner_uid, source, package, version, project, holder_ids, own_ids, known_as, is_system, origin,
            is_in_image, census_private.is_basic(is_system, path),
            strpos(path, '.libs/') > 0 AND path ~ '\.libs/[^/]*-[0-9a-f]{8}[.-][^/]*$' AS is_bundled,
            CASE WHEN kinds IS NOT NULL AND EXISTS (
                SELECT FROM census_private.file_name
                WHERE content = file.content AND named_by = ANY (kinds) AND rank IS NOT NULL AND file_id <> file.file_id
                OFFSET 0
            ) THEN census_private.name_as_copy(file_id, kinds) END AS copy
        FROM (
            SELECT unnest(file_ids) AS file_id, unnest(paths) AS path, unnest(stems) AS stem, unnest(contents) AS content, * FROM placed
        ) AS file
    ),
    named AS MATERIALIZED (
        SELECT
            file_id, is_system, census_private.is_runtime(stem, census_private.name_key(name.package)), is_bundled, origin,
            stem, name.*, content, holder_ids, owner_uid, is_basic
        FROM compared
        LEFT JOIN LATERAL (
            SELECT (copy).package, (copy).version, (copy).project, (copy).own_ids, (copy).original_ids,
                'copy' AS named_by, NULL::integer AS rank, census_private.known_as((copy).own_ids)
            WHERE (copy).own_ids IS NOT NULL
            UNION ALL
            SELECT package, version, project, own_ids, NULL, CASE source WHEN 'path' THEN 'guess' ELSE 'listed' END,
                CASE WHEN content IS NOT NULL THEN census_private.rank_of(source, package, stem, is_bundled OR is_in_image) END, known_as
            WHERE (copy).own_ids IS NULL AND source IS NOT NULL
        ) AS name ON true
    ),
    stored AS (
        INSERT INTO census_private.file_name AS old
        SELECT
            file_id, is_system, is_runtime, is_bundled, origin, stem, package, version, project,
            census_private.gpu_runtime_of(stem), named_by, content, rank, own_ids, original_ids, label_id, holder_ids,
            CASE WHEN origin = 'user' THEN coalesce(owner_uid, -1) ELSE -2 END
        FROM named, LATERAL (
            SELECT label_id FROM census_private.label_of(is_system, is_runtime, is_basic, origin, package, version, project, known_as)
        ) AS label
        ON CONFLICT (file_id) DO UPDATE
        SET (is_system, is_runtime, is_bundled, origin, stem, package, version, project, gpu_runtime, named_by, content,
             rank, own_ids, original_ids, label_id, holder_ids, user_uid) = (
            excluded.is_system, excluded.is_runtime, excluded.is_bundled, excluded.origin, excluded.stem,
            excluded.package, excluded.version, excluded.project, excluded.gpu_runtime, excluded.named_by,
            excluded.content, excluded.rank, excluded.own_ids, excluded.original_ids, excluded.label_id, excluded.holder_ids,
            excluded.user_uid)
        WHERE old IS DISTINCT FROM excluded
    )
    SELECT array_agg(label) INTO labels
    FROM (SELECT DISTINCT is_system, is_runtime, is_basic, origin, package, version, project, known_as FROM named) AS once,
        census_private.label_of(is_system, is_runtime, is_basic, origin, package, version, project, known_as) AS label;
    RETURN labels;
END
$$;
