-- summary: each compiler's share
-- options: --job --by --all-versions
-- screen: compiler version launches links users percent_of_launches last_used_at
-- figure: launches
-- empty: no link has been recorded; try 'libcensus doctor'

CREATE OR REPLACE VIEW census_body.report_compilers AS
WITH fact AS MATERIALIZED (SELECT * FROM census_private.build_fact WHERE unit_set_id IS NOT NULL)
SELECT
    compiler, version, links, percent_of_links, launches, percent_of_launches, users,
    census_private.rounded(core_hours) AS core_hours, last_used_at
FROM (
    SELECT
        compiler, version, sum(links)::bigint AS links,
        round(100 * sum(links) / nullif((SELECT sum(links) FROM fact), 0), 1)::double precision AS percent_of_links,
        sum(launches)::bigint AS launches,
        round(100 * sum(launches) / nullif((SELECT sum(launches) FROM fact), 0), 1)::double precision
            AS percent_of_launches,
        count(DISTINCT username) AS users, sum(core_hours) AS core_hours,
        max(last_used_at) AS last_used_at
    FROM fact
    JOIN (
        SELECT DISTINCT set_id, compiler, CASE WHEN NOT census_asked.has('all_versions') THEN version END AS version
        FROM census_source.unit
        WHERE compiler !~ '^(GNU AS|[$]|@[(]#[)])' -- nor are the assembler and #ident compilers
            AND (NOT census_asked.is_narrow() OR set_id = ANY (ARRAY(SELECT unit_set_id FROM fact)))
    ) AS unit ON unit.set_id = fact.unit_set_id
    GROUP BY compiler, version
) AS report
ORDER BY
    census_private.measure(census_asked.text('order_by'), links, launches, 0, users, core_hours) DESC,
    launches DESC, links DESC, compiler, version;

CALL census_private.publish(
    'report_compilers',
    'libcensus report compilers: each compiler and version that made a part of a stamped binary.', $$
    compiler             Such as GCC or rustc.
    version              The compiler's version; NULL with --all-versions.
    percent_of_links     Of the links whose compilers are known. A binary may have several, so the sum may pass 100.
    percent_of_launches  Of the launches whose compilers are known.
$$);
