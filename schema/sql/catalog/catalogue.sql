-- Another name that an installation goes by. conda has zlib's library in libzlib.
CREATE OR REPLACE FUNCTION census_private.alias_of(source text, package text, project text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(project, CASE WHEN source = 'conda' THEN substring(package FROM '^lib(.{2,})') END)
$$;

CREATE OR REPLACE VIEW census_private.ranked_installation AS
SELECT census_private.precedence(source), installation.*, census_private.alias_of(source, package, project) AS alias
FROM census_source.installation;

CREATE OR REPLACE VIEW census_private.versioned_claim AS
SELECT file_id, installation_id
FROM census_private.claim
WHERE is_fixed AND (SELECT version IS NOT NULL FROM census_private.installation WHERE installation_id = claim.installation_id);

CREATE OR REPLACE FUNCTION census_private.has_versioned_claim(id uuid) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM census_private.versioned_claim WHERE file_id = id);
END
$$;

-- The other files with its build-id in its directory; without a build-id, those with its path.
CREATE OR REPLACE FUNCTION census_private.twins_of(one census_private.file) RETURNS SETOF census_private.file
LANGUAGE sql STABLE AS $$
    SELECT * FROM census_private.file
    WHERE build_id = one.build_id AND census_private.directory_key(path) = census_private.directory_key(one.path)
        AND file_id <> one.file_id
    UNION ALL
    SELECT * FROM census_private.file
    WHERE one.build_id IS NULL AND census_private.path_key(path) = census_private.path_key(one.path) AND path = one.path
        AND file_id <> one.file_id
$$;

-- The site's patterns, then the built-in ones. Those of the source "path" are for files that
-- nothing else claims, as where their folder cannot be read.
CREATE OR REPLACE VIEW census_private.every_pattern AS
SELECT 'site' AS source, * FROM census_private.path_pattern
UNION ALL
SELECT source, 1000000 + place, expression, 2, 3, NULL, NULL
FROM (
    VALUES
        (1, 'cray', '^(.*/opt/cray/pe/([^/]+)/([0-9][^/]*))/'),
        (2, 'path', '^(.*/([^/-]+(?:-[^0-9/][^/-]*)*)-([0-9][^/]*|develop|main|master)-[a-z2-7]{32})/'), -- Spack
        (3, 'path', '^(.*/software/([^/]+)/([0-9][^/]*))/'), -- EasyBuild
        (4, 'path', '^(.*/(?:site|dist)-packages)/([A-Za-z][A-Za-z0-9_]*)[./]'),
        (5, 'path', '^(.*/(?:site-library|[^/]+-library/[0-9.]+))/([^/]+)/(?:libs/|DESCRIPTION$)') -- R
) AS built_in (place, source, expression);

-- Cray's libraries have "cray-" in front of their modules' names, and its compilers and tools do not.
CREATE OR REPLACE FUNCTION census_private.cray_module(product text, version text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN product ~ '^(cray.*|cce|cpe.*|gcc.*|perftools.*|papi|atp|.*4hpc|iobuf|lmod|modules)$' THEN product
        ELSE 'cray-' || product
    END || '/' || version
$$;

-- The installations that are there now, each with the kind of file by which its use would show.
CREATE OR REPLACE VIEW census_private.installed AS
SELECT installation_id, kinds[min(array_position(kinds, content))] AS content
FROM (
    SELECT installation_id, content FROM census_source.listing
    UNION ALL
    SELECT installation_id, CASE WHEN kind IN ('script', 'import', 'headers', 'nothing') THEN kind ELSE 'binary' END
    FROM census_source.scanned
    JOIN census_source.claim USING (file_id)
    JOIN census_source.installation USING (installation_id)
    -- Python's and R's are listed, unless they are a part of another. A stray file among them makes no package.
    WHERE source NOT IN ('python', 'r') AND NOT (source = 'path' AND prefix LIKE '%-packages')
) AS sighting
CROSS JOIN (VALUES ('{binary, script, import, headers, nothing}'::text[])) AS best_first (kinds)
GROUP BY installation_id, kinds;
