-- summary: loaded, and used or not
-- options: --job
-- screen: module verdict users users_using launches last_loaded_at
-- empty: no run or link had a module loaded

CREATE OR REPLACE VIEW census_body.report_modules AS
WITH sums AS (SELECT * FROM census_private.asked_module_sum),
provided AS (
    SELECT module, array_agg(installation_id) AS ids
    FROM census_source.installations_of(ARRAY(SELECT DISTINCT module FROM sums))
    GROUP BY module
),
-- The verdict rests on all use since the start of the period, whatever the other filters are.
in_use AS (
    SELECT installation_id FROM census_source.last_uses(ARRAY(SELECT unnest(ids) FROM provided), census_access.visible_users())
    WHERE last_used_at AT TIME ZONE 'UTC' >= census_asked.since()
),
used_while_loaded AS (
    SELECT DISTINCT module FROM census_private.any_module_sum JOIN provided USING (module)
    WHERE installation_ids && ids AND last_used_at AT TIME ZONE 'UTC' >= census_asked.since()
),
loaded AS (
    SELECT
        module, count(DISTINCT username) AS users, count(DISTINCT username) FILTER (WHERE installation_ids && ids) AS users_using,
        sum(launches)::bigint AS launches, coalesce(sum(launches) FILTER (WHERE installation_ids && ids), 0)::bigint AS launches_using,
        max(last_used_at) AS last_loaded_at, max(last_used_at) FILTER (WHERE installation_ids && ids) AS last_used_at
    FROM sums LEFT JOIN provided USING (module)
    GROUP BY module
),
each_installation AS (SELECT module, unnest(ids) AS installation_id FROM provided)
SELECT *
FROM (
    SELECT
        module,
        CASE
            WHEN module IN (TABLE used_while_loaded) THEN 'used'
            WHEN module IN (SELECT module FROM each_installation JOIN in_use USING (installation_id)) THEN 'used without the module'
            WHEN module IN (
                SELECT module FROM each_installation JOIN census_private.installed USING (installation_id)
                GROUP BY module HAVING bool_and(content IN ('headers', 'nothing'))
            ) THEN 'use cannot be seen'
            WHEN module IN (SELECT module FROM provided) THEN 'never used'
            ELSE 'not catalogued'
        END AS verdict,
        users, users_using, launches, launches_using, last_loaded_at, last_used_at
    FROM loaded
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
