-- summary: the most used libraries, static against dynamic
-- options: --origin --by --all-versions

CREATE OR REPLACE VIEW census_body.report_libraries AS
WITH fact AS MATERIALIZED (SELECT * FROM census_private.fact),
file AS MATERIALIZED (
    SELECT file_id, library, package, version, origin,
        dense_rank() OVER (ORDER BY library COLLATE "C")::integer AS number
    FROM (
        SELECT *, CASE WHEN (SELECT all_versions FROM census_private.asked) THEN stem ELSE path END AS library
        FROM census_private.asked_file
    ) AS file
),
member AS MATERIALIZED (
    SELECT set_id, file_id, number, linkage
    FROM census_private.set_file JOIN file USING (file_id)
    WHERE linkage <> 'program'
),
part AS MATERIALIZED (SELECT fact_number, unnest(sets) AS set_id FROM fact),
summed AS (
    SELECT
        number, linkage, sum(links)::bigint AS links, sum(processes)::bigint AS processes,
        sum(launches)::bigint AS launches, sum(jobs)::bigint AS jobs, count(last_used_at) AS users,
        max(last_used_at) AS last_used_at, sum(core_hours) AS core_hours
    FROM (
        SELECT
            number, linkage, sum(links) AS links, sum(processes) AS processes, sum(launches) AS launches,
            sum(jobs) AS jobs, max(last_used_at) AS last_used_at, sum(core_hours) AS core_hours
        FROM (SELECT DISTINCT fact_number, number, linkage FROM part JOIN member USING (set_id)) AS used
        JOIN fact USING (fact_number)
        GROUP BY number, linkage, username
    ) AS by_user
    GROUP BY number, linkage
    HAVING count(last_used_at) > 0
),
named AS (
    SELECT
        number, library, string_agg(DISTINCT package, ', ') AS package,
        string_agg(DISTINCT version, ', ') AS version, string_agg(DISTINCT origin, ', ') AS origin
    FROM file
    WHERE file_id IN (SELECT file_id FROM member WHERE set_id IN (SELECT set_id FROM part))
    GROUP BY number, library
)
SELECT library, linkage, links, processes, launches, jobs, users, last_used_at,
    census_private.rounded(core_hours) AS core_hours, package, version, origin
FROM summed JOIN named USING (number)
ORDER BY
    census_private.measure(
        (SELECT order_by FROM census_private.asked), links, launches, jobs, users, core_hours) DESC,
    launches DESC, links DESC, library, linkage;

CALL census_private.publish(
    'report_libraries',
    'libcensus report libraries: each library and linkage, the most used first.', $$
    library  The library's absolute path; with --all-versions its short name, such as libfftw3.
    linkage  static, shared, dlopen or import.
    version  The package's version; a list, where the file was replaced.
$$);
