-- Stores these installations. One that nothing claims yet is locked, so that upkeep does not drop it meanwhile.
CREATE OR REPLACE FUNCTION census_private.store_installations(installations census_private.installation[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM FROM census_private.installation
    WHERE installation_id = ANY (ARRAY(SELECT installation_id FROM unnest(installations)))
        AND (SELECT true FROM census_private.claim WHERE installation_id = installation.installation_id LIMIT 1) IS NULL
    FOR KEY SHARE;
    INSERT INTO census_private.installation SELECT * FROM unnest(installations) ORDER BY installation_id
    ON CONFLICT DO NOTHING;
END
$$;

-- Replaces the claims on these files that follow from the catalogue, and not from the disk.
CREATE OR REPLACE FUNCTION census_private.claim_files(ids uuid[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pattern record;
    files census_private.file[] := ARRAY(SELECT file FROM census_private.file WHERE file_id = ANY (ids));
    claims census_private.claim[] := '{}';
    installations census_private.installation[] := '{}';
    matching census_private.file[];
BEGIN
    DELETE FROM census_private.claim WHERE file_id = ANY (ids) AND NOT is_fixed;

    -- A file that its collector could not read is known by a twin that could be read: one in the
    -- same folder with the same build-id; or, with no id to go by, a scanned one of its name.
    INSERT INTO census_private.claim
    SELECT DISTINCT file.file_id, twin_claim.installation_id, file.build_id IS NOT NULL
    FROM unnest(files) AS file
    CROSS JOIN LATERAL (
        SELECT twin.file_id
        FROM census_private.twins_of(file) AS twin
        WHERE CASE WHEN census_private.has_versioned_claim(twin.file_id) THEN
            NOT census_private.has_versioned_claim(file.file_id) AND (file.build_id IS NOT NULL OR (
                EXISTS (SELECT FROM census_private.scanned WHERE file_id = twin.file_id)
                AND NOT EXISTS (SELECT FROM census_private.claim WHERE file_id = file.file_id)))
        END
        ORDER BY twin.file_id
        LIMIT 1
    ) AS twin
    CROSS JOIN LATERAL (SELECT * FROM census_private.versioned_claim WHERE file_id = twin.file_id OFFSET 0) AS twin_claim
    WHERE NOT file.is_in_image
    ON CONFLICT DO NOTHING;

    -- Each folder that holds it, unless that source has a word from the disk.
    INSERT INTO census_private.claim
    SELECT file, folder.installation_id, false, max(depth)
    FROM (
        SELECT string_to_array(left(path, -strpos(reverse(path), '/')), '/') AS parts, array_agg(file_id) AS file_ids
        FROM unnest(files)
        WHERE NOT is_in_image AND EXISTS (SELECT FROM census_private.folder)
        GROUP BY left(path, -strpos(reverse(path), '/'))
    ) AS directory
    CROSS JOIN generate_series(2, least(cardinality(parts), 40)) AS depth
    CROSS JOIN LATERAL (
        SELECT installation_id, source, unnest(file_ids) AS file FROM census_private.folder
        WHERE folder_id = census_private.id_of(array_to_string(parts[:depth], '/'))
    ) AS folder
    WHERE (
        SELECT true FROM census_private.claim
        WHERE file_id = file AND folder.source = (
            SELECT source FROM census_private.installation WHERE installation_id = claim.installation_id
        )
        LIMIT 1
    ) IS NULL
    GROUP BY file, folder.installation_id
    ON CONFLICT DO NOTHING;

    -- The first pattern that matches. One at a time, since few expressions stay compiled.
    FOR pattern IN SELECT * FROM census_private.every_pattern ORDER BY place LOOP
        SELECT array_agg(file) FILTER (WHERE is_match), array_agg(file) FILTER (WHERE NOT is_match) INTO matching, files
        FROM unnest(files) AS file,
            LATERAL (
                SELECT file.path ~ pattern.expression AND (pattern.source = 'path' OR NOT file.is_in_image) OFFSET 0
            ) AS test (is_match);
        CONTINUE WHEN matching IS NULL;

        WITH found AS (
            SELECT part[1] AS prefix, min(owner_uid) AS owner_uid, array_agg(file_id) AS file_ids,
                coalesce(part[pattern.package_group], pattern.package) AS package,
                coalesce(part[pattern.version_group], pattern.version) AS version
            FROM (
                SELECT file_id, owner_uid, regexp_match(path, pattern.expression) AS part
                FROM unnest(matching) AS file
                WHERE pattern.source <> 'path' OR (SELECT true FROM census_private.claim WHERE file_id = file.file_id LIMIT 1) IS NULL
                OFFSET 0 -- each path is matched once, and not for each of its parts
            ) AS file
            GROUP BY 1, 4, 5
        ),
        keyed AS (
            SELECT *, census_private.id_of(ROW(pattern.source, package, version, prefix)::text) AS id,
                CASE WHEN pattern.source = 'cray' THEN 'cray-' || package END AS project,
                CASE WHEN pattern.source = 'cray' THEN census_private.cray_module(package, version)
                    ELSE package || '/' || version END AS module
            FROM found
        )
        SELECT
            claims || ARRAY(SELECT ROW(unnest(file_ids), id, false, NULL)::census_private.claim FROM keyed),
            installations || ARRAY(
                SELECT ROW(id, owner_uid, pattern.source, package, version, prefix, project, module)::census_private.installation
                FROM keyed)
        INTO claims, installations;
    END LOOP;

    PERFORM census_private.store_installations(installations);
    INSERT INTO census_private.claim SELECT * FROM unnest(claims) ON CONFLICT DO NOTHING;
END
$$;
