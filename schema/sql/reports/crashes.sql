-- summary: which applications and package versions crash
-- options: --job
-- screen: name version percent_crashed crashes launches previous_version previous_percent users function library kind
-- empty: no crash is known; the service, or 'libcensus import sacct', tells how runs end

-- The least that the true share can be, with 95% confidence (Wilson). So one crash in one launch does not come first.
CREATE OR REPLACE FUNCTION census_private.least_share(part double precision, whole double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (part + 1.92 - 1.96 * sqrt(part * (whole - part) / nullif(whole, 0) + 0.9604)) / (whole + 3.8416)
$$;

CREATE OR REPLACE VIEW census_body.report_crashes AS
WITH ended AS MATERIALIZED (
    SELECT * FROM census_source.ended_launches(
        (TABLE census_private.asked_users), census_asked.text('job_id'), census_asked.since(), census_asked.until())
),
-- A shell or a launcher ends as what it has started did.
workload AS MATERIALIZED (
    SELECT
        workload_id, username, sets, workload.launches AS all_launches, known.launches, crashes, first_run_at,
        application IS NOT NULL AS is_recognised, coalesce(application, script, executable) COLLATE "C" AS name
    FROM census_private.recognised_workload AS workload
    LEFT JOIN (
        SELECT workload_id, census_private.total(launches) AS launches, census_private.total(crashes) AS crashes, min(started_at) AS first_run_at
        FROM ended WHERE launches > 0 GROUP BY workload_id
    ) AS known USING (workload_id)
    WHERE EXISTS (SELECT FROM ended WHERE crashes > 0) AND last_used_at IS NOT NULL AND NOT census_private.is_starter(executable)
),
crash AS MATERIALIZED (
    SELECT workload_id, username, is_recognised, name, last_started_at, signal, ARRAY[library, function] AS frame
    FROM ended JOIN workload USING (workload_id)
    WHERE ended.crashes > 0
),
-- There are millions of pairs of a workload and a version, so versions go by number, and alike workloads together.
used AS MATERIALIZED (SELECT workload_id, unnest(sets) AS set_id FROM workload),
member AS MATERIALIZED (
    SELECT set_id, file_id FROM census_source.members_of(ARRAY(SELECT DISTINCT set_id FROM used))
    WHERE linkage <> 'symlink' AND NOT census_asked.has_package()
    UNION ALL
    SELECT set_id, file_id FROM census_source.holders_of(ARRAY(SELECT file_id FROM census_private.asked_file))
    WHERE linkage <> 'symlink' AND census_asked.has_package()
),
file AS MATERIALIZED (
    SELECT file_id, package, version, hashtextextended(ARRAY[package, version]::text, 0) AS number
    FROM census_private.asked_file
    WHERE package IS NOT NULL AND stem IS DISTINCT FROM 'libgcc_s' -- which a handler loads for its own backtrace
        AND (NOT census_asked.is_narrow() OR file_id = ANY (ARRAY(SELECT DISTINCT file_id FROM member)))
),
held AS MATERIALIZED (SELECT set_id, array_agg(DISTINCT number) AS numbers FROM member JOIN file USING (file_id) GROUP BY set_id),
mix AS MATERIALIZED (
    SELECT
        row_number() OVER () AS mix_number, package_sets, array_agg(workload_id) FILTER (WHERE crashes > 0) AS crashed_ids,
        census_private.total(all_launches) AS all_launches, census_private.total(launches) AS launches,
        census_private.total(crashes) AS crashes, min(first_run_at) AS first_run_at
    FROM (SELECT workload_id, array_agg(set_id) AS package_sets FROM used JOIN held USING (set_id) GROUP BY workload_id) AS each_workload
    JOIN workload USING (workload_id)
    GROUP BY package_sets
),
mix_version AS MATERIALIZED (
    SELECT DISTINCT mix_number, unnest(numbers) AS number
    FROM (SELECT mix_number, unnest(package_sets) AS set_id FROM mix) AS part JOIN held USING (set_id)
),
summed AS (
    SELECT CASE WHEN is_recognised THEN 'application' ELSE 'program' END AS kind, name COLLATE "default", NULL AS version,
        all_launches, launches, crashes, first_run_at, users, last_crash_at, signal, frame
    FROM (
        SELECT is_recognised, name, census_private.total(all_launches) AS all_launches, census_private.total(launches) AS launches,
            census_private.total(crashes) AS crashes, min(first_run_at) AS first_run_at
        FROM workload GROUP BY is_recognised, name HAVING sum(crashes) > 0
    ) AS counts
    JOIN (
        SELECT is_recognised, name, count(DISTINCT username) AS users, max(last_started_at) AS last_crash_at,
            mode() WITHIN GROUP (ORDER BY signal) AS signal, mode() WITHIN GROUP (ORDER BY frame) FILTER (WHERE frame[2] IS NOT NULL) AS frame
        FROM crash GROUP BY is_recognised, name
    ) AS details USING (is_recognised, name)
    UNION ALL
    SELECT 'package', package, version, all_launches, launches, crashes, first_run_at, coalesce(users, 0), last_crash_at, signal, frame
    FROM (
        SELECT number, census_private.total(all_launches) AS all_launches, census_private.total(launches) AS launches,
            census_private.total(crashes) AS crashes, min(first_run_at) AS first_run_at
        FROM mix_version JOIN mix USING (mix_number) GROUP BY number HAVING sum(launches) > 0
    ) AS counts
    JOIN (SELECT DISTINCT number, package, version FROM file) AS named USING (number)
    LEFT JOIN (
        SELECT number, count(DISTINCT username COLLATE "C") AS users, max(last_started_at) AS last_crash_at,
            mode() WITHIN GROUP (ORDER BY signal) AS signal, mode() WITHIN GROUP (ORDER BY frame) FILTER (WHERE frame[2] IS NOT NULL) AS frame
        FROM (SELECT mix_number, unnest(crashed_ids) AS workload_id FROM mix) AS crashed
        JOIN crash USING (workload_id) JOIN mix_version USING (mix_number)
        GROUP BY number
    ) AS details USING (number)
),
compared AS (
    SELECT *,
        lag(version) OVER by_arrival AS previous_version, lag(launches) OVER by_arrival AS previous_launches,
        lag(crashes) OVER by_arrival AS previous_crashes, sum(crashes) OVER (PARTITION BY kind, name) AS crashes_of_all_versions
    FROM summed
    WINDOW by_arrival AS (PARTITION BY kind, name ORDER BY first_run_at, version)
)
SELECT
    kind, name, version, launches, crashes, census_private.rounded(100.0 * crashes / launches) AS percent_crashed,
    greatest(all_launches - launches, 0) AS unknown, users, first_run_at,
    previous_version, previous_launches, previous_crashes,
    census_private.rounded(100.0 * previous_crashes / previous_launches) AS previous_percent,
    signal, frame[1] AS library, frame[2] AS function, last_crash_at
FROM compared
WHERE crashes_of_all_versions > 0
ORDER BY crashes = 0, census_private.least_share(crashes, launches) DESC, kind, name, version;

CALL census_private.publish(
    'report_crashes',
    'libcensus report crashes: the share of launches that crashed, for each application and each version of a package that has had a crash. The highest share that the counts make sure comes first.', $$
    kind               application; program, where no application is recognised; or package.
    name               That of the application or package, or the path of the program or script.
    launches           The launches whose end is known.
    crashes            How many of those had a process that crashed. A package shares in the crashes of all that used it.
    percent_crashed    Their share.
    unknown            The launches whose end is not known, which count in no other column.
    users              How many users had a crash.
    first_run_at       When this version came: its first launch, of those counted.
    previous_version   The version that had come last before it.
    previous_launches  The launches of that version.
    previous_crashes   The crashes of that version.
    previous_percent   Their share.
    signal             The commonest signal of the crashes.
    library            With backtraces on: the name of the file in which the crashes most often were.
    function           The function there; or the offset, in code without symbols.
    last_crash_at      When the latest run with a crash started.
$$);
