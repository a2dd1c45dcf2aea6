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
    SELECT * FROM census_private.recognised_workload
    WHERE EXISTS (SELECT FROM ended WHERE crashes > 0) AND last_used_at IS NOT NULL AND NOT census_private.is_starter(executable)
),
used AS (SELECT workload_id, unnest(sets) AS set_id FROM workload),
held AS MATERIALIZED (
    SELECT DISTINCT set_id, package, version
    FROM census_source.members_of(ARRAY(SELECT DISTINCT set_id FROM used))
    JOIN census_private.asked_file USING (file_id)
    WHERE linkage <> 'symlink' AND package IS NOT NULL
),
crashed_package AS (
    SELECT DISTINCT package FROM held JOIN used USING (set_id) WHERE workload_id IN (SELECT workload_id FROM ended WHERE crashes > 0)
),
subject (workload_id, kind, name, version) AS MATERIALIZED (
    SELECT workload_id, CASE WHEN application IS NULL THEN 'program' ELSE 'application' END, coalesce(application, script, executable), NULL
    FROM workload
    UNION ALL
    SELECT DISTINCT workload_id, 'package', package, version FROM held JOIN crashed_package USING (package) JOIN used USING (set_id)
),
started AS (
    SELECT ARRAY[kind, name, version] AS key, census_private.total(launches) AS all_launches
    FROM subject JOIN workload USING (workload_id)
    GROUP BY kind, name, version
),
summed AS (
    SELECT
        kind, name, version, ARRAY[kind, name, version] AS key,
        census_private.total(ended.launches) AS launches, census_private.total(crashes) AS crashes,
        count(DISTINCT username) FILTER (WHERE crashes > 0) AS users,
        min(started_at) AS first_run_at, max(last_started_at) FILTER (WHERE crashes > 0) AS last_crash_at,
        mode() WITHIN GROUP (ORDER BY signal) FILTER (WHERE crashes > 0) AS signal,
        mode() WITHIN GROUP (ORDER BY ARRAY[library, function]) FILTER (WHERE function IS NOT NULL) AS frame
    FROM subject JOIN workload USING (workload_id) JOIN ended USING (workload_id)
    WHERE ended.launches > 0
    GROUP BY kind, name, version
),
compared AS (
    SELECT *,
        lag(version) OVER by_arrival AS previous_version, lag(launches) OVER by_arrival AS previous_launches,
        lag(crashes) OVER by_arrival AS previous_crashes, sum(crashes) OVER (PARTITION BY kind, name) AS crashes_of_all_versions
    FROM summed JOIN started USING (key)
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
