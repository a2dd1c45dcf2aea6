-- summary: installed, and not linked or run since --since
-- options: --origin

CREATE OR REPLACE VIEW census_body.report_unused AS
WITH observed AS (
    SELECT min(day) AS first_day, max(day) AS last_day, count(DISTINCT day) AS days
    FROM (SELECT DISTINCT day FROM census_private.asked_node_day) AS heard
),
loads AS (
    SELECT module, sum(launches)::bigint AS launches
    FROM (SELECT modules, sum(launches) AS launches FROM census_private.asked_usage GROUP BY modules) AS loaded,
        unnest(modules) AS module
    GROUP BY module
),
-- Sources that agree on a folder of its own, as Spack and Lmod may, mean one installation.
place AS (
    SELECT
        (array_agg(installation_id ORDER BY precedence))[1] AS installation_id,
        (array_agg(module ORDER BY source <> 'lmod', precedence))[1] AS module,
        (array_agg(seen_by ORDER BY seen_by IS NULL, precedence))[1] AS seen_by,
        max(last_used_at) AS last_used_at
    FROM census_body.installations
    JOIN (SELECT installation_id, precedence, project FROM census_private.ranked_installation) AS ranked
        USING (installation_id)
    LEFT JOIN census_private.last_use USING (installation_id)
    GROUP BY prefix, CASE WHEN census_private.kind_of_source(source) IN ('shared', 'system') THEN installation_id END
    HAVING bool_or(is_installed) AND bool_or(census_private.is_asked_package(
        package, project, version,
        (SELECT package FROM census_private.asked), (SELECT version FROM census_private.asked)))
)
SELECT
    package, version, source, origin, prefix, last_used_at, observed.first_day AS observed_since,
    observed.last_day AS observed_until, observed.days AS observed_days, place.module,
    CASE WHEN place.module IS NOT NULL THEN coalesce(loads.launches, 0) END AS module_loads, place.seen_by
FROM place
JOIN census_body.installations USING (installation_id)
LEFT JOIN loads ON loads.module = place.module
CROSS JOIN observed
WHERE census_access.sees_all()
    AND (last_used_at AT TIME ZONE 'UTC' >= (SELECT since FROM census_private.asked)) IS NOT TRUE
    AND origin = coalesce((SELECT origin FROM census_private.asked), origin)
    AND NOT (census_private.is_system(prefix || '/') AND (SELECT exclude_system FROM census_private.asked))
ORDER BY origin = 'user', place.seen_by IS DISTINCT FROM 'binary', last_used_at NULLS FIRST, package, version, prefix;

CALL census_private.publish(
    'report_unused',
    'libcensus report unused: what is installed, and was not linked or run in the period or after it. The safest to remove come first.', $$
    source          What names it: see census.installations.
    prefix          The directory that it is installed in.
    last_used_at    Its latest link or start before the period; NULL if there is none.
    observed_since  The first day of the period with any run.
    observed_until  The last such day.
    observed_days   How many such days there are.
    module          The module that loads it.
    module_loads    The launches in the period that had this module loaded.
    seen_by         What would show its use: binary, script or import. With headers or nothing, its use cannot be seen.
$$);
