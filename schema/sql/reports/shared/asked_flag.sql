-- Whether a flag's range holds a version; NULL if that is unknown. 1.2 is taken as 1.2.0.0.0.
CREATE OR REPLACE FUNCTION census_private.is_in_range(key text, lowest text, beyond text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (lowest IS NULL OR padded >= lowest) AND (beyond IS NULL OR padded < beyond)
    FROM (SELECT (key || repeat(repeat('0', 20) || '.', 3)) COLLATE "C") AS version (padded)
$$;

CREATE OR REPLACE FUNCTION census_private.is_known_as(flag census_private.flag, id text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT strpos(lower(concat(' ', flag.flag_id, ' ', flag.advisory, ' ', array_to_string(flag.aliases, ' '), ' ')), ' ' || lower(id) || ' ') > 0
$$;

-- Of advisories, only those that concern some installation. For report_impact, what is to be removed stands in
-- for all flags, as a deprecated package and compiler.
CREATE OR REPLACE VIEW census_private.asked_flag AS
SELECT *
FROM (
    SELECT * FROM census_private.flag WHERE advisory IS NULL
    UNION ALL
    SELECT * FROM census_private.flag WHERE flag_id = ANY (ARRAY(SELECT DISTINCT flag_id FROM census_source.advice()))
) AS flag
WHERE (census_asked.text('flag_id') IS NULL OR flag_id::text = census_asked.text('flag_id'))
    AND (census_asked.text('flag') IS NULL OR census_private.is_known_as(ROW(flag.*), census_asked.text('flag')))
    AND (census_asked.text('removal') IS NULL
         OR (census_asked.text('removal') = '/' AND status = 'deprecated' AND kind IN ('package', 'compiler')))
UNION ALL
SELECT flag_id, NULL, kind, name, version, key COLLATE "C", (key || '~') COLLATE "C", 'deprecated', NULL, NULL, NULL
FROM (VALUES (0, 'package'), (-1, 'compiler')) AS stand_in (flag_id, kind),
    substring(census_asked.text('removal') FROM '^[^/@]+') AS name,
    substring(census_asked.text('removal') FROM '[/@](.+)') AS version,
    census_private.version_key(version) AS key
WHERE census_asked.text('removal') <> '/';

-- The installations that have a flag's name, in any version; for an advisory, those that it concerns.
CREATE OR REPLACE VIEW census_private.flagged_installation AS
WITH flag AS (TABLE census_private.asked_flag)
SELECT flag_id, installation_id, status, bool_or(is_in_range) AS is_in_range
FROM (
    SELECT flag_id, installation_id, status, CASE
        WHEN flag_id = 0 THEN census_private.is_asked_package(name, NULL, version, census_private.name_key(name), lower(versions))
        ELSE census_private.is_in_range(census_private.version_key(version), lowest, beyond)
    END AS is_in_range
    FROM flag
    JOIN LATERAL (
        SELECT installation_id, version FROM census_private.ranked_installation
        WHERE census_private.name_keys(package, project) && census_private.name_keys(name, NULL)
            AND census_private.name_key(name) IN (census_private.name_key(package), census_private.name_key(alias))
    ) AS installation ON true
    WHERE kind = 'package' AND advisory IS NULL
    UNION ALL
    SELECT flag_id, installation_id, status, is_in_range
    FROM census_source.advice() JOIN flag USING (flag_id)
    UNION ALL -- a module need not have its package's name
    SELECT 0, installation_id, 'deprecated', true
    FROM census_source.installations_of(ARRAY(
        SELECT module FROM census_source.installation WHERE starts_with(lower(module) || '/', lower(census_asked.text('removal')) || '/')))
    WHERE census_asked.text('removal') <> '/'
) AS concerned
GROUP BY flag_id, installation_id, status;
