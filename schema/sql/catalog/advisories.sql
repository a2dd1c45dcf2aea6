-- Whose advisories apply to an installation. A distribution fixes its Python and R packages without a new upstream version,
-- so only its own advisories apply to those. Which distribution a container's image has is not known.
CREATE OR REPLACE FUNCTION census_private.scheme_of(source text, prefix text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN source IN ('dpkg', 'rpm') THEN CASE prefix WHEN '/' THEN source END
        WHEN prefix ~ '/usr/(lib|lib64|share)/(python|R/)' THEN NULL
        WHEN source IN ('python', 'r') THEN source
        WHEN source = 'path' AND prefix LIKE '%-packages' THEN 'python'
        ELSE 'upstream'
    END
$$;

-- The rows that census_private.advised still lacks.
CREATE OR REPLACE VIEW census_private.new_advice AS
WITH new AS MATERIALIZED (
    SELECT installation_id, source, package, alias, version,
        unnest(ARRAY[census_private.scheme_of(source, prefix)] || CASE source WHEN 'inferred' THEN ARRAY[source] END) AS scheme
    FROM census_private.ranked_installation AS installation
    WHERE EXISTS (TABLE census_private.affected)
        AND NOT EXISTS (SELECT FROM census_private.advised WHERE installation_id = installation.installation_id)
),
-- Debian's advisories name the source package.
named AS MATERIALIZED (
    SELECT DISTINCT installation_id, scheme, name_key, version, census_private.scheme_key(scheme, version) COLLATE "C" AS key,
        substring(version FROM '[.+]el([0-9]+)') AS release
    FROM new, unnest(ARRAY[census_private.name_key(CASE WHEN source <> 'dpkg' OR alias IS NULL THEN package END),
                           census_private.name_key(alias)]) AS name_key
    WHERE EXISTS (SELECT FROM census_private.affected WHERE (affected.name_key, scheme) = (name_key.name_key, new.scheme) OFFSET 0)
),
compared AS (
    SELECT installation_id, flag_id,
        CASE
            WHEN lowest IS NOT NULL THEN (lowest = '' OR key >= lowest) AND (beyond IS NULL OR key < beyond)
            WHEN scheme = 'upstream' THEN split_part(version, '-', 1) = ANY (versions) OR version = ANY (versions)
            ELSE version = ANY (versions) OR split_part(version, '+', 1) = ANY (versions) AND scheme = 'python'
        END AS is_in_range
    FROM named JOIN census_private.affected USING (scheme, name_key)
    WHERE scheme <> 'rpm' OR (named.release <> affected.release) IS NOT TRUE
)
SELECT installation_id, flag_id, bool_or(is_in_range) AS is_in_range
FROM compared WHERE is_in_range IS NOT FALSE GROUP BY installation_id, flag_id
UNION ALL
SELECT DISTINCT installation_id, NULL::integer, NULL::boolean FROM new;

-- `is_in_range` is NULL where the version is unknown.
CREATE OR REPLACE FUNCTION census_source.advice() RETURNS SETOF census_private.advised
LANGUAGE plpgsql STABLE ROWS 100 SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM (TABLE census_private.advised UNION ALL TABLE census_private.new_advice) AS advice WHERE flag_id IS NOT NULL;
END
$$;
GRANT EXECUTE ON FUNCTION census_source.advice TO PUBLIC;
