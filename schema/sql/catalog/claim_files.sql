-- Replaces the claims on these files that follow from the catalogue, and not from the disk.
CREATE OR REPLACE FUNCTION census_private.claim_files(ids uuid[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pattern record;
    files census_private.file[] := ARRAY(SELECT file FROM census_private.file WHERE file_id = ANY (ids));
    claims census_private.claim[] := '{}';
    installations census_private.installation[] := '{}';
    has_matched boolean;
BEGIN
    DELETE FROM census_private.claim WHERE file_id = ANY (ids) AND NOT is_fixed;

    -- A file that its collector could not read is known by a twin that could be read: one in the
    -- same folder with the same build-id; or, with no id to go by, a scanned one of its name.
    INSERT INTO census_private.claim
    SELECT DISTINCT file.file_id, twin_claim.installation_id, file.build_id IS NOT NULL
    FROM (
        SELECT * FROM unnest(files) AS file
        WHERE NOT is_in_image AND NOT EXISTS (SELECT FROM census_private.versioned_claim WHERE file_id = file.file_id)
    ) AS file
    CROSS JOIN LATERAL (
        SELECT twin.file_id
        FROM (
            SELECT * FROM census_private.file AS twin
            WHERE twin.build_id = file.build_id
                AND substring(twin.path FROM '^(?:/usr)?(/.*/)') = substring(file.path FROM '^(?:/usr)?(/.*/)')
            UNION ALL
            SELECT * FROM census_private.file AS twin
            WHERE file.build_id IS NULL AND twin.path = file.path
                AND EXISTS (SELECT FROM census_private.scanned WHERE file_id = twin.file_id)
                AND NOT EXISTS (SELECT FROM census_private.claim WHERE file_id = file.file_id)
        ) AS twin
        WHERE EXISTS (SELECT FROM census_private.versioned_claim WHERE file_id = twin.file_id)
        ORDER BY twin.file_id
        LIMIT 1
    ) AS twin
    JOIN census_private.versioned_claim AS twin_claim ON twin_claim.file_id = twin.file_id
    ON CONFLICT DO NOTHING;

    -- Each folder that holds it, unless that source has a word from the disk.
    INSERT INTO census_private.claim
    SELECT file.file_id, folder.installation_id, false, max(depth)
    FROM (SELECT file_id, string_to_array(path, '/') AS parts FROM unnest(files) WHERE NOT is_in_image) AS file
    CROSS JOIN generate_series(2, least(cardinality(parts) - 1, 40)) AS depth
    CROSS JOIN LATERAL (
        SELECT * FROM census_private.folder
        WHERE folder_id = census_private.id_of(array_to_string(parts[:depth], '/'))
        OFFSET 0 -- one probe of the index for each folder, and not a join with the whole table
    ) AS folder
    WHERE NOT EXISTS (
        SELECT FROM census_private.claim JOIN census_private.installation USING (installation_id)
        WHERE file_id = file.file_id AND source = folder.source
    )
    GROUP BY file.file_id, folder.installation_id
    ON CONFLICT DO NOTHING;

    -- The first pattern that matches. One at a time, since few expressions stay compiled.
    FOR pattern IN SELECT * FROM census_private.every_pattern ORDER BY place LOOP
        WITH found AS (
            SELECT file.file_id, file.owner_uid, part[1] AS prefix,
                coalesce(part[pattern.package_group], pattern.package) AS package,
                coalesce(part[pattern.version_group], pattern.version) AS version
            FROM unnest(files) AS file
            CROSS JOIN regexp_match(file.path, pattern.expression) AS part
            WHERE file.path ~ pattern.expression AND (pattern.source = 'path' OR NOT is_in_image)
                AND (pattern.source <> 'path'
                     OR NOT EXISTS (SELECT FROM census_private.claim WHERE file_id = file.file_id))
        ),
        keyed AS (
            SELECT *, census_private.id_of(ROW(pattern.source, package, version, prefix)::text) AS id,
                CASE WHEN pattern.source = 'cray' THEN 'cray-' || package END AS project,
                CASE WHEN pattern.source = 'cray' THEN census_private.cray_module(package, version)
                    ELSE package || '/' || version END AS module
            FROM found
        )
        SELECT
            count(*) > 0,
            claims || array_agg(ROW(file_id, id, false, NULL)::census_private.claim),
            installations || array_agg(DISTINCT ROW(
                id, owner_uid, pattern.source, package, version, prefix, project, module)::census_private.installation)
        INTO has_matched, claims, installations
        FROM keyed;
        CONTINUE WHEN NOT has_matched;
        files := ARRAY(
            SELECT file FROM unnest(files) AS file
            WHERE path !~ pattern.expression OR (is_in_image AND pattern.source <> 'path'));
    END LOOP;

    INSERT INTO census_private.installation
    SELECT * FROM unnest(installations) ORDER BY installation_id
    ON CONFLICT DO NOTHING;
    INSERT INTO census_private.claim SELECT * FROM unnest(claims) ON CONFLICT DO NOTHING;
END
$$;
