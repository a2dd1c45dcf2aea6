-- summary: loaded, and used or not

CREATE OR REPLACE VIEW census_body.report_modules AS
WITH loading AS MATERIALIZED (
    SELECT
        row_number() OVER () AS number, modules, username, sets, sum(launches)::bigint AS launches,
        max(last_used_at) AS last_used_at
    FROM (
        SELECT modules, username, sets, launches, last_used_at FROM census_private.asked_usage
        UNION ALL
        SELECT modules, username, sets, 0, linked_at
        FROM census_private.asked_link JOIN census_source.environment USING (environment_id)
    ) AS every_use
    WHERE modules IS NOT NULL
    GROUP BY modules, username, sets
),
provided AS MATERIALIZED (TABLE census_private.module_installation),
member AS MATERIALIZED (
    SELECT DISTINCT set_id, module FROM census_private.set_place JOIN provided USING (installation_id)
),
-- The verdict rests on all use since the start of the period, whatever the other filters are.
in_use AS (
    SELECT module, bool_or(module = ANY (modules)) AS while_loaded
    FROM (
        SELECT DISTINCT modules, unnest(sets) AS set_id FROM census_private.any_use
        WHERE used_at AT TIME ZONE 'UTC' >= (SELECT since FROM census_private.asked)
    ) AS part
    JOIN member USING (set_id)
    GROUP BY module
),
loaded AS (
    SELECT module, count(DISTINCT username) AS users, sum(launches)::bigint AS launches,
        max(last_loaded_at) AS last_loaded_at
    FROM (
        SELECT modules, username, sum(launches) AS launches, max(last_used_at) AS last_loaded_at
        FROM loading GROUP BY modules, username
    ) AS alike, unnest(modules) AS module
    GROUP BY module
),
used AS (
    SELECT module, count(*) AS users, sum(launches)::bigint AS launches, max(last_used_at) AS last_used_at
    FROM (
        SELECT module, sum(launches) AS launches, max(last_used_at) AS last_used_at
        FROM (
            SELECT DISTINCT number, module
            FROM (SELECT number, modules, unnest(sets) AS set_id FROM loading) AS part
            JOIN member USING (set_id)
            WHERE module = ANY (modules)
        ) AS pair
        JOIN loading USING (number)
        GROUP BY module, username
    ) AS by_user
    GROUP BY module
)
SELECT *
FROM (
    SELECT
        module,
        CASE
            WHEN while_loaded THEN 'used'
            WHEN in_use.module IS NOT NULL THEN 'used without the module'
            WHEN module IN (
                SELECT module FROM provided JOIN census_private.installed USING (installation_id)
                GROUP BY module HAVING bool_and(content IN ('headers', 'nothing'))
            ) THEN 'use cannot be seen'
            WHEN module IN (SELECT module FROM provided) THEN 'never used'
            ELSE 'not catalogued'
        END AS verdict,
        loaded.users, coalesce(used.users, 0) AS users_using, loaded.launches,
        coalesce(used.launches, 0) AS launches_using, last_loaded_at, last_used_at
    FROM loaded LEFT JOIN used USING (module) LEFT JOIN in_use USING (module)
) AS report
ORDER BY verdict, users DESC, launches DESC, module;

CALL census_private.publish(
    'report_modules',
    'libcensus report modules: each module that was loaded, and whether that was to any purpose. Those never used come first.', $$
    module          As LOADEDMODULES names it.
    verdict         used; "used without the module", as through an RPATH; "never used"; "use cannot be seen", as for headers; or "not catalogued", where nothing says which files are its own. It rests on all use from the start of the period on, whatever the other filters are.
    users           How many users had it loaded.
    users_using     How many of them linked or ran one of its files meanwhile.
    launches        The launches that had it loaded.
    launches_using  Those that used one of its files.
    last_loaded_at  The latest link or start that had it loaded.
    last_used_at    The latest that also used it.
$$);
