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

-- Claims each file for the first pattern that matches it.
CREATE OR REPLACE FUNCTION census_private.claim_by_patterns(files census_private.file[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    claims census_private.claim[];
    installations census_private.installation[];
BEGIN
    -- The built-in patterns ask for few files' own names, so the others are matched once for their directory.
    WITH alike AS MATERIALIZED (
        SELECT row_number() OVER () AS number, subject, is_in_image, is_claimed, min(owner_uid) AS owner_uid,
            array_agg(file_id) AS file_ids
        FROM (
            SELECT file_id, owner_uid, is_in_image,
                file_id IN (SELECT file_id FROM census_private.claim WHERE file_id = ANY (ARRAY(SELECT file_id FROM unnest(files))))
                    AS is_claimed,
                CASE WHEN EXISTS (SELECT FROM census_private.path_pattern) OR path LIKE '%/DESCRIPTION' OR directory LIKE '%-packages'
                    THEN path ELSE directory || '/' END AS subject
            FROM unnest(files), census_private.directory_of(path) AS directory
        ) AS file
        GROUP BY subject, is_in_image, is_claimed
    ),
    matched AS (
        SELECT DISTINCT ON (number) pattern.*, its.*
        FROM census_private.every_pattern AS pattern, LATERAL (
            SELECT number, owner_uid, file_ids, regexp_match(subject, expression) AS part
            FROM alike
            WHERE CASE WHEN source = 'path' THEN NOT is_claimed ELSE NOT is_in_image END AND subject ~ expression
            OFFSET 0 -- one pattern at a time, since few expressions stay compiled
        ) AS its
        ORDER BY number, place
    ),
    found AS (
        SELECT source, part[1] AS prefix, owner_uid, file_ids, name.*,
            census_private.id_of(ROW(source, name.package, name.version, part[1])::text) AS id
        FROM matched, LATERAL (
            SELECT coalesce(part[package_group], package) AS package, coalesce(part[version_group], version) AS version
        ) AS name
    )
    SELECT
        ARRAY(SELECT ROW(unnest(file_ids), id, false, NULL)::census_private.claim FROM found),
        ARRAY(
            SELECT ROW(
                id, min(owner_uid), source, package, version, prefix, CASE WHEN source = 'cray' THEN 'cray-' || package END,
                CASE WHEN source = 'cray' THEN census_private.cray_module(package, version) ELSE package || '/' || version END
            )::census_private.installation
            FROM found
            GROUP BY id, source, package, version, prefix)
    INTO claims, installations;

    PERFORM census_private.store_installations(installations);
    INSERT INTO census_private.claim SELECT * FROM unnest(claims) ON CONFLICT DO NOTHING;
END
$$;

-- Replaces the claims on these files that follow from the catalogue, and not from the disk.
CREATE OR REPLACE FUNCTION census_private.claim_files(ids uuid[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    files census_private.file[] := ARRAY(SELECT file FROM census_private.file WHERE file_id = ANY (ids));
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
        SELECT string_to_array(census_private.directory_of(path), '/') AS parts, array_agg(file_id) AS file_ids
        FROM unnest(files)
        WHERE NOT is_in_image AND EXISTS (SELECT FROM census_private.folder)
        GROUP BY census_private.directory_of(path)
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

    PERFORM census_private.claim_by_patterns(files);
END
$$;
