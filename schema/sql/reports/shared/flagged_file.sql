-- Whether a flag's range holds a version; NULL if that is unknown. 1.2 is taken as 1.2.0.0.0.
CREATE OR REPLACE FUNCTION census_private.is_in_range(key text, lowest text, beyond text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (lowest IS NULL OR padded >= lowest) AND (beyond IS NULL OR padded < beyond)
    FROM (SELECT (key || repeat(repeat('0', 20) || '.', 3)) COLLATE "C") AS version (padded)
$$;

-- The files that each flag means. `is_certain` is false where the version is unknown.
CREATE OR REPLACE VIEW census_private.flagged_file AS
WITH file AS MATERIALIZED (
    SELECT file_name.*, file.path, file.build_id, file.stamp_id, file.soname
    FROM census_source.file_name
    JOIN census_source.file USING (file_id)
),
named AS MATERIALIZED (
    SELECT flag_id, kind, file.*,
        census_private.is_in_range(census_private.version_key(claimant.version), lowest, beyond) AS is_in_range
    FROM census_private.flag
    JOIN (
        SELECT DISTINCT installation_id, version, census_private.name_key(name) AS key
        FROM census_source.installation, LATERAL (VALUES (package), (project)) AS names (name)
        WHERE name IS NOT NULL
    ) AS claimant ON claimant.key = census_private.name_key(flag.name)
    JOIN census_source.claim USING (installation_id)
    JOIN file USING (file_id)
    WHERE kind = 'package' AND (claimant.version IS NOT NULL OR file.version IS NULL)
    UNION ALL
    SELECT flag_id, kind, file.*, true
    FROM census_private.flag
    JOIN file ON file.stem = census_private.stem_of(flag.name)
    -- A wheel's copy has a hash in its name. Where the SONAME was not read, the file's name tells.
    WHERE kind = 'soname' AND starts_with(
        regexp_replace(coalesce(soname, substring(path FROM '[^/]*$')), '(-[0-9a-f]{8})+\.', '.') || '.',
        flag.name || '.')
    UNION ALL
    SELECT flag_id, kind, file.*, true
    FROM census_private.flag
    JOIN file ON file.build_id = CASE WHEN kind = 'build-id' THEN decode(flag.name, 'hex') END
),
meant AS (SELECT * FROM named WHERE is_in_range IS NOT FALSE)
SELECT flag_id, file_id, bool_or(is_certain) AS is_certain
FROM (
    SELECT flag_id, file_id, is_in_range IS TRUE AS is_certain FROM meant
    UNION ALL -- copies, as in a wheel
    SELECT flag_id, file.file_id, is_in_range IS TRUE FROM meant JOIN file USING (build_id)
    UNION ALL
    SELECT flag_id, file.file_id, is_in_range IS TRUE FROM meant JOIN file USING (stamp_id)
    UNION ALL -- the same library in another form, as its archive in a package of its own
    SELECT flag_id, file.file_id, is_in_range IS TRUE
    FROM (SELECT DISTINCT flag_id, is_in_range, stem, version, coalesce(project, package) AS project
          FROM meant WHERE kind <> 'build-id' AND NOT is_bundled) AS meant
    JOIN file ON (file.stem, file.version, coalesce(file.project, file.package))
        = (meant.stem, meant.version, meant.project)
    UNION ALL -- a wheel's copy of unknown version, by its name
    SELECT flag.flag_id, file.file_id, false
    FROM census_private.flag
    JOIN (SELECT * FROM file WHERE is_bundled) AS file
        ON starts_with(census_private.name_key(file.stem), 'lib' || census_private.name_key(flag.name))
        OR (flag.flag_id, file.stem) IN (SELECT flag_id, stem FROM named)
    WHERE flag.kind = 'package'
        AND (flag.flag_id, file.build_id) NOT IN (SELECT flag_id, build_id FROM named WHERE build_id IS NOT NULL)
            IS NOT FALSE
) AS every_way
GROUP BY flag_id, file_id;
