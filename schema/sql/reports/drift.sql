-- summary: runs that loaded another version than their link or their rank 0
-- options: --job --origin
-- screen: executable package expected_version loaded_version job_id username compared_with last_run_at
-- empty: each run loaded the versions that its link and its rank 0 had

CREATE OR REPLACE VIEW census_body.report_drift AS
-- Where few runs are asked for, all are looked at; else only those that lack a file of some link with their stamp.
WITH usage AS MATERIALIZED (
    SELECT cluster, username, executable, executable_id, in_job, set_id, shared_set_id, processes, last_used_at
    FROM census_source.workloads_of(coalesce((TABLE census_private.asked_workload_ids), ARRAY(
        SELECT workload_id
        FROM census_source.linked_by_stamp AS expected JOIN census_source.loaded_by_stamp AS loaded USING (stamp_id)
        WHERE NOT expected.file_ids <@ loaded.file_ids
    )), census_asked.since(), census_asked.until())
    WHERE shared_set_id IS NOT NULL AND set_id IS NOT NULL AND last_used_at IS NOT NULL
        AND census_asked.admits(username, cluster, in_job, is_libcensus) AND username NOT IN (TABLE census_private.left_out_user)
),
-- Within a step of a job, the processes of one program that are alike.
variant AS MATERIALIZED (
    SELECT
        dense_rank() OVER (ORDER BY job_key, step, executable.path, script) AS program, job.cluster,
        job.username, job.job_id, executable.path AS executable, executable_id, set_id,
        sum(launches) AS launches, sum(processes)::bigint AS processes, max(last_started_at) AS last_used_at
    FROM (
        SELECT job_key, cluster, username, job_id, min(day) AS first_day, max(day) AS last_day
        FROM census_source.uneven_job
        WHERE census_asked.admits(username, cluster, true, false) AND username NOT IN (TABLE census_private.left_out_user)
            AND (NOT census_asked.has_job() OR job_id = census_asked.text('job_id'))
        GROUP BY job_key, cluster, username, job_id
        HAVING max(day) >= census_asked.since()
    ) AS job
    CROSS JOIN LATERAL (
        SELECT step, script, executable_id, set_id, launches, processes, last_started_at
        FROM census_source.run
        WHERE job_id = job.job_id AND octet_length(job_id) <= 255 AND cluster = job.cluster
            AND username = job.username AND day BETWEEN first_day AND last_day
            AND day BETWEEN census_asked.since() AND census_asked.until()
        OFFSET 0
    ) AS run
    CROSS JOIN LATERAL (SELECT path FROM census_source.file WHERE file_id = executable_id LIMIT 1) AS executable
    GROUP BY job_key, job.cluster, job.username, job.job_id, step, executable.path, script, executable_id, set_id
),
comparison AS MATERIALIZED (
    SELECT
        'link' AS compared_with, cluster, username, NULL AS job_id, executable, shared_set_id AS expected_set_id,
        set_id, processes, last_used_at, CASE WHEN in_job THEN executable_id END AS in_job_id
    FROM usage
    UNION ALL
    SELECT 'rank 0', other.cluster, other.username, other.job_id, other.executable, pair.*, other.processes,
        other.last_used_at, NULL
    FROM (SELECT DISTINCT ON (program) * FROM variant ORDER BY program, launches DESC, processes DESC) AS first
    JOIN variant AS other USING (program)
    CROSS JOIN LATERAL (VALUES (first.set_id, other.set_id), (first.executable_id, other.executable_id))
        AS pair (expected_set_id, set_id)
    WHERE other.launches = 0 AND pair.expected_set_id <> pair.set_id
),
compared_set AS MATERIALIZED (
    SELECT * FROM census_source.file_set WHERE set_id = ANY (ARRAY(SELECT unnest(ARRAY[expected_set_id, set_id]) FROM comparison))
),
-- What was expected and not loaded. A program is a set of one.
missed AS MATERIALIZED (
    SELECT expected_set_id, pair.set_id, coalesce(loaded.file_ids, ARRAY[pair.set_id]) AS loaded_ids, ARRAY(
        SELECT file_id FROM unnest(coalesce(expected.file_ids, ARRAY[expected_set_id]), expected.evidence) AS member (file_id, evidence)
        WHERE evidence IS DISTINCT FROM 'symlink' AND (file_id = ANY (loaded.file_ids)) IS NOT TRUE) AS expected_ids,
        loaded.evidence
    FROM (SELECT DISTINCT expected_set_id, set_id FROM comparison) AS pair
    LEFT JOIN compared_set AS expected ON expected.set_id = expected_set_id
    LEFT JOIN compared_set AS loaded ON loaded.set_id = pair.set_id
    WHERE (expected.file_ids <@ loaded.file_ids) IS NOT TRUE
),
file AS MATERIALIZED (
    SELECT (name).file_id, path, build_id, (name).stem, (name).package, (name).version
    FROM census_source.files_of(ARRAY(SELECT DISTINCT unnest(expected_ids || loaded_ids) FROM missed))
    WHERE NOT census_asked.filters_files() OR (name).label_id IN (SELECT label_id FROM census_private.asked_label)
),
difference AS (
    SELECT
        expected_set_id, set_id, expected.path AS expected, expected.version AS expected_version,
        loaded.path AS loaded, loaded.version AS loaded_version, loaded.package,
        expected.version = loaded.version AND expected.package = loaded.package AS is_same_version
    FROM (
        SELECT * FROM (SELECT expected_set_id, set_id, unnest(expected_ids) AS file_id FROM missed) AS member JOIN file USING (file_id)
    ) AS expected
    JOIN (
        SELECT * FROM (
            SELECT expected_set_id, set_id, unnest(loaded_ids) AS file_id, unnest(evidence) AS evidence FROM missed
        ) AS member
        JOIN file USING (file_id)
        WHERE evidence IS DISTINCT FROM 'symlink'
    ) AS loaded USING (expected_set_id, set_id, stem)
    WHERE coalesce(expected.build_id <> loaded.build_id, expected.path <> loaded.path OR expected.version <> loaded.version)
),
drifted AS MATERIALIZED (
    SELECT
        row_number() OVER () AS number, compared_with, cluster, username, job_id, executable, package, expected_version, loaded_version,
        expected, loaded, sum(processes)::bigint AS processes, max(last_used_at) AS last_run_at,
        array_agg(in_job_id) AS executable_ids, array_agg(set_id) AS set_ids
    FROM comparison
    JOIN difference USING (expected_set_id, set_id)
    WHERE compared_with = 'rank 0' OR is_same_version IS NOT TRUE
    GROUP BY compared_with, cluster, username, job_id, executable, package, expected_version, loaded_version, expected, loaded
),
start AS MATERIALIZED (
    SELECT DISTINCT number, cluster, username, executable_id, set_id
    FROM drifted, unnest(executable_ids, set_ids) AS pair (executable_id, set_id)
    WHERE executable_id IS NOT NULL
),
latest AS (
    SELECT number, (array_agg(job_id ORDER BY started_at DESC, job_id DESC))[:10] AS job_ids
    FROM (
        SELECT number, job_id, max(last_started_at) AS started_at
        FROM start
        JOIN census_source.jobs_of(
            ARRAY(SELECT executable_id FROM start), ARRAY(SELECT set_id FROM start), census_asked.since(), census_asked.until()
        ) USING (cluster, username, executable_id, set_id)
        WHERE NOT census_asked.has_job() OR job_id = census_asked.text('job_id')
        GROUP BY number, job_id
    ) AS each_job
    GROUP BY number
)
SELECT
    compared_with, cluster, username, coalesce(job_id, job_ids[1]) AS job_id, executable, package, expected_version, loaded_version,
    expected, loaded, processes, last_run_at, coalesce(job_id, array_to_string(job_ids, ', ')) AS job_ids
FROM drifted LEFT JOIN latest USING (number)
ORDER BY last_run_at DESC, executable, loaded, job_id, cluster, username;

CALL census_private.publish(
    'report_drift',
    'libcensus report drift: runs that loaded another version of a library than their link took, and ranks that differ from their rank 0.', $$
    compared_with     link, or "rank 0".
    job_id            The job whose ranks differ; or the latest that differs from its link.
    package           The package of what was loaded.
    expected_version  The version that the link took, or rank 0 loaded.
    loaded_version    The version that was loaded instead.
    expected          The path of the one.
    loaded            The path of the other. With the same path and version, the build differs.
    processes         How many processes loaded it.
    job_ids           That job and up to nine before it, of those whose runs are still kept.
$$);
