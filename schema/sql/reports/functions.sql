-- summary: routines, their families and their calls
-- options: --job --origin --by --by-family
-- screen: function family launches links users calls packages
-- figure: launches
-- empty: no link has been recorded, and no call counted; try 'libcensus doctor'

CREATE OR REPLACE VIEW census_body.report_functions AS
WITH item AS MATERIALIZED (
    SELECT function_id, family, function, dense_rank() OVER (ORDER BY function COLLATE "C", family) AS number
    FROM (
        SELECT function_id, family,
            CASE WHEN NOT census_asked.has('by_family') THEN name END AS function
        FROM census_source.function
    ) AS named
    WHERE family IS NOT NULL OR function IS NOT NULL
),
fact AS MATERIALIZED (SELECT * FROM census_private.build_fact WHERE census_asked.text('job_id') IS NULL),
call AS (
    SELECT DISTINCT set_id, function_id, file_id FROM census_source.call
    WHERE NOT census_asked.is_narrow() OR set_id = ANY (ARRAY(SELECT call_set_id FROM fact))
),
called AS MATERIALIZED (
    SELECT DISTINCT set_id, number, package
    FROM call
    JOIN item USING (function_id)
    LEFT JOIN (SELECT * FROM census_source.file_name WHERE file_id = ANY (ARRAY(SELECT DISTINCT file_id FROM call))) AS name USING (file_id)
    WHERE label_id IN (SELECT label_id FROM census_private.asked_label)
        OR (file_id IS NULL AND NOT census_asked.has_package() AND census_asked.text('origin') IS NULL)
),
binding AS MATERIALIZED (SELECT * FROM census_private.asked_binding JOIN item USING (function_id)),
-- A rank that never bound a function made no call of it.
by_program AS (
    SELECT number, username, sum(launches) AS launches, sum(core_hours) AS core_hours,
        max(last_started_at) AS last_used_at, bool_or(was_called) AS was_called, sum(calls) AS calls,
        CASE WHEN sum(processes) < min(ranks) THEN 0 * min(most_calls) ELSE min(least_calls) END AS least_calls,
        max(most_calls) AS most_calls, sum(nanoseconds) AS nanoseconds
    FROM (
        SELECT number, username, program, ranks, launches, core_hours, last_started_at,
            bool_or(was_called) AS was_called, sum(processes) AS processes, sum(calls) AS calls,
            min(least_calls) AS least_calls, max(most_calls) AS most_calls, sum(nanoseconds) AS nanoseconds
        FROM binding
        GROUP BY number, run_id, username, program, ranks, launches, core_hours, last_started_at
    ) AS by_run
    GROUP BY number, username, program
),
linked AS (
    SELECT number, username, sum(links) AS links, sum(launches) AS launches, sum(core_hours) AS core_hours,
        max(last_used_at) AS last_used_at
    FROM fact
    JOIN (SELECT DISTINCT set_id, number FROM called) AS once ON once.set_id = fact.call_set_id
    GROUP BY number, username
),
bound AS (
    SELECT number, username, sum(launches) AS launches, sum(core_hours) AS core_hours,
        max(last_used_at) AS last_used_at, bool_or(was_called) AS was_called, sum(calls) AS calls,
        min(least_calls) AS least_calls, max(most_calls) AS most_calls, sum(nanoseconds) AS nanoseconds
    FROM by_program
    GROUP BY number, username
)
SELECT
    family, function, links, launches, users, census_private.rounded(core_hours) AS core_hours, packages, last_used_at,
    CASE was_called WHEN true THEN 'called' WHEN false THEN 'referenced' ELSE 'linked' END AS seen_as,
    calls,
    CASE WHEN function IS NOT NULL THEN least_calls END AS least_calls,
    CASE WHEN function IS NOT NULL THEN most_calls END AS most_calls,
    round(nanoseconds / 1e9, 6)::double precision AS seconds
FROM (
    SELECT
        number, coalesce(sum(links), 0)::bigint AS links,
        sum(greatest(linked.launches, bound.launches))::bigint AS launches, count(*) AS users,
        sum(greatest(linked.core_hours, bound.core_hours)) AS core_hours,
        max(greatest(linked.last_used_at, bound.last_used_at)) AS last_used_at,
        bool_or(was_called) AS was_called, census_private.capped(sum(calls)) AS calls,
        min(least_calls) AS least_calls, max(most_calls) AS most_calls, sum(nanoseconds) AS nanoseconds
    FROM linked FULL JOIN bound USING (number, username)
    GROUP BY number
) AS summed
JOIN (SELECT DISTINCT number, family, function FROM item) AS named USING (number)
JOIN (
    SELECT number, string_agg(package, ', ' ORDER BY package) AS packages
    FROM (
        SELECT number, package FROM called WHERE set_id IN (SELECT call_set_id FROM fact)
        UNION SELECT number, package FROM binding
    ) AS provider
    GROUP BY number
) AS provided USING (number)
ORDER BY
    census_private.measure(census_asked.text('order_by'), links, launches, 0, users, core_hours) DESC,
    launches DESC, calls DESC NULLS LAST, links DESC, family, function;

CALL census_private.publish(
    'report_functions',
    'libcensus report functions: each library function that users'' own code calls, or that a run has bound.', $$
    family       Its API, such as LAPACK.
    function     Its symbol; NULL with --by-family.
    launches     The launches of programs that hold such a call, whether or not they made it; or, if more, those that bound it.
    packages     The packages that provided it.
    seen_as      The most that is known: linked, referenced in a run, or called.
    calls        The sum over the runs in which they were counted.
    least_calls  The fewest of any rank, in the programs that bound it; NULL with --by-family.
    most_calls   The most of any rank; NULL with --by-family.
    seconds      The time of the calls that libcensus run --time has timed.
$$);
