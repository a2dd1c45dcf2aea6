-- summary: installed, and not linked or run since --since
-- options: --origin
-- screen: package version needed_by module_loads last_used_at seen_by prefix
-- empty: all that is known to be installed is in use; 'libcensus catalog scan DIR' tells what is installed

CREATE OR REPLACE VIEW census_body.report_unused AS
WITH RECURSIVE observed AS (
    SELECT min(day) AS first_day, max(day) AS last_day, count(DISTINCT day) AS days
    FROM census_private.observed_day
),
listed_need AS (TABLE census_private.dependency),
-- Sources that agree on a folder of its own, as Spack and Lmod may, mean one installation.
-- So do the versions of a package that is upgraded in place.
known AS (
    SELECT *, dense_rank() OVER (ORDER BY prefix COLLATE "C", CASE
        WHEN census_private.kind_of_source(source) IN ('shared', 'system') THEN ARRAY[source, package] END) AS number
    FROM census_private.described_installation
    WHERE prefix IN (
        SELECT prefix FROM census_source.installation
        WHERE installation_id IN (SELECT installation_id FROM census_private.installed UNION SELECT needed_id FROM listed_need))
),
dependency AS (
    SELECT dependent.number, array_agg(DISTINCT needed.number) AS needs
    FROM listed_need
    JOIN known AS dependent USING (installation_id)
    JOIN known AS needed ON needed.installation_id = needed_id
    GROUP BY dependent.number
),
-- With a package, only its own use matters, and that of what needs it.
wanted (number) AS (
    SELECT number FROM known WHERE installation_id IN (TABLE census_private.asked_installation)
    UNION
    SELECT need.number FROM (SELECT number, unnest(needs) AS needed FROM dependency) AS need JOIN wanted ON wanted.number = needed
),
member AS (
    SELECT known.*, census_private.precedence(source), last_used_at
    FROM known
    LEFT JOIN census_source.last_uses(
        ARRAY(SELECT installation_id FROM known
              WHERE census_access.sees_all() AND (NOT census_asked.has_package() OR number IN (TABLE wanted))), NULL
    ) USING (installation_id)
),
place AS (
    SELECT
        number,
        (array_agg(installation_id ORDER BY NOT is_installed, precedence))[1] AS installation_id,
        (array_agg(module ORDER BY NOT is_installed, source <> 'lmod', precedence))[1] AS module,
        (array_agg(seen_by ORDER BY seen_by IS NULL, precedence))[1] AS seen_by,
        max(last_used_at) AS last_used_at,
        (max(last_used_at) AT TIME ZONE 'UTC' >= census_asked.since()) IS TRUE AS is_in_use,
        bool_or(is_installed) AS is_installed,
        bool_or(NOT census_asked.has_package() OR installation_id IN (TABLE census_private.asked_installation)) AS is_asked,
        bool_or(installation_id IN (SELECT installation_id FROM census_private.unobserved_installation)) AS is_unobserved
    FROM member
    GROUP BY number
),
loaded AS (SELECT module, sum(launches) AS launches FROM census_private.asked_module_sum GROUP BY module HAVING sum(launches) > 0),
loads AS (
    SELECT number, sum(launches)::bigint AS launches, min(module) AS module
    FROM loaded
    JOIN (
        SELECT DISTINCT number, provided.module
        FROM census_source.installations_of(ARRAY(SELECT module FROM loaded)) AS provided JOIN member USING (installation_id)
    ) AS provided USING (module)
    GROUP BY number
),
needed (number, by_number) AS (
    SELECT unnest(needs), number FROM dependency WHERE number IN (SELECT number FROM place WHERE is_in_use)
    UNION
    SELECT unnest(needs), number FROM dependency JOIN (SELECT DISTINCT number FROM needed) AS reached USING (number)
),
dependents AS (
    SELECT needed.number, string_agg(DISTINCT concat_ws('/', package, version), ', ') AS names
    FROM needed
    JOIN place ON place.number = by_number
    JOIN member USING (installation_id)
    GROUP BY needed.number
),
unused AS (
    SELECT place.*, package, version, source, origin, prefix,
        bool_or(source <> 'conda') OVER (PARTITION BY prefix) AS is_prefix_unused
    FROM place JOIN member USING (number, installation_id)
    WHERE place.is_installed AND is_asked AND NOT is_in_use AND NOT is_unobserved
        AND census_asked.admits_origin(origin)
        AND NOT (census_private.is_system(prefix || '/') AND census_asked.has('exclude_system'))
)
SELECT
    package, version, source, origin, prefix, place.last_used_at, observed.first_day AS observed_since,
    observed.last_day AS observed_until, observed.days AS observed_days, coalesce(loads.module, place.module) AS module,
    CASE WHEN coalesce(loads.module, place.module) IS NOT NULL THEN coalesce(loads.launches, 0) END AS module_loads,
    place.seen_by, dependents.names AS needed_by
FROM unused AS place
LEFT JOIN loads USING (number)
LEFT JOIN dependents USING (number)
CROSS JOIN observed
WHERE census_access.sees_all() AND observed.days > 0
    AND NOT (source = 'conda' AND is_prefix_unused) -- an environment's row stands for its packages
ORDER BY
    dependents.names IS NOT NULL, origin = 'user', place.seen_by IS DISTINCT FROM 'binary',
    place.last_used_at NULLS FIRST, package, version, prefix;

CALL census_private.publish(
    'report_unused',
    'libcensus report unused: what is installed, and was not linked or run by anyone in the period or after it. Where nothing was observed, nothing is listed. The safest to remove come first.', $$
    source          What names it: see census.installations.
    prefix          The directory that it is installed in.
    last_used_at    Its latest link or start before the period; NULL if there is none.
    observed_since  The first day of the period with any run.
    observed_until  The last such day.
    observed_days   How many such days there are.
    module          The module that loads it.
    module_loads    The launches in the period that had this module loaded.
    seen_by         What would show its use: binary, script or import. With headers or nothing, its use cannot be seen.
    needed_by       What depends on it and is in use, or is itself needed so. Removing it would break those.
$$);
