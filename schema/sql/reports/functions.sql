CREATE OR REPLACE VIEW census.report_functions WITH (security_barrier) AS
WITH item AS MATERIALIZED (
    SELECT function_id, family, function, dense_rank() OVER (ORDER BY function COLLATE "C", family) AS number
    FROM (
        SELECT function_id, family,
            CASE WHEN NOT (SELECT by_family FROM census_private.asked) THEN name END AS function
        FROM census_source.function
    ) AS named
    WHERE family IS NOT NULL OR function IS NOT NULL
),
called AS MATERIALIZED (
    SELECT DISTINCT set_id, number, package
    FROM (SELECT DISTINCT set_id, function_id, file_id FROM census_source.call) AS call
    JOIN item USING (function_id)
    LEFT JOIN census_private.asked_file USING (file_id)
    WHERE asked_file.file_id IS NOT NULL
        OR (call.file_id IS NULL AND (SELECT package IS NULL AND origin IS NULL FROM census_private.asked))
),
fact AS MATERIALIZED (SELECT * FROM census_private.build_fact)
SELECT family, function, links, launches, users, core_hours, packages, last_used_at
FROM (
    SELECT
        number, sum(links)::bigint AS links, sum(launches)::bigint AS launches, count(*) AS users,
        round(sum(core_hours)::numeric, 2)::double precision AS core_hours, max(last_used_at) AS last_used_at
    FROM (
        SELECT number, sum(links) AS links, sum(launches) AS launches, sum(core_hours) AS core_hours,
            max(last_used_at) AS last_used_at
        FROM fact
        JOIN (SELECT DISTINCT set_id, number FROM called) AS once ON once.set_id = fact.call_set_id
        GROUP BY number, username
    ) AS by_user
    GROUP BY number
) AS summed
JOIN (SELECT DISTINCT number, family, function FROM item) AS named USING (number)
JOIN (
    SELECT number, string_agg(package, ', ' ORDER BY package) AS packages
    FROM (SELECT DISTINCT number, package FROM called WHERE set_id IN (SELECT call_set_id FROM fact)) AS provider
    GROUP BY number
) AS provided USING (number)
ORDER BY
    census_private.measure(
        (SELECT order_by FROM census_private.asked), links, launches, 0, users, core_hours) DESC,
    launches DESC, links DESC, family, function;

CALL census_private.describe(
    'census.report_functions',
    'libcensus report functions: each library function that users'' own code calls.', $$
    family    Its API, such as LAPACK.
    function  Its symbol; NULL with --by-family.
    launches  The launches of programs that hold such a call, whether or not they made it.
    packages  The packages that provided it.
$$);
