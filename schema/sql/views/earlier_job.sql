CREATE OR REPLACE VIEW census_body.earlier_job AS
WITH main AS (
    SELECT run.*, package, min(started_at) OVER () AS first_start
    FROM census_private.asked_job_run AS run
    CROSS JOIN LATERAL (SELECT package FROM census_source.file_name WHERE file_id = executable_id LIMIT 1) AS name
    ORDER BY place, started_at
    LIMIT 1
),
-- After an upgrade, a program has another path in the same package. A mere name may be a.out.
namesake AS (
    SELECT DISTINCT other.executable_id, other.script,
        (other.executable = main.executable OR name.package = main.package OR main.script IS NOT NULL) IS TRUE
            AND other.script IS NOT DISTINCT FROM census_private.script_without_job(main.script) AS is_same
    FROM main
    JOIN census_source.workloads_of(ARRAY(
        SELECT workload_id FROM census_source.workload WHERE username = (SELECT username FROM main) AND in_job), NULL, NULL) AS other
        ON census_private.base_name(coalesce(other.script, other.executable))
            = census_private.base_name(coalesce(census_private.script_without_job(main.script), main.executable))
    CROSS JOIN LATERAL (SELECT package FROM census_source.file_name WHERE file_id = other.executable_id LIMIT 1) AS name
)
SELECT other.job_id, other.cluster, other.username
FROM census_source.jobs_of(ARRAY(SELECT executable_id FROM namesake), NULL, '-infinity', (SELECT day FROM main)) AS other
JOIN namesake ON namesake.executable_id = other.executable_id
    AND namesake.script IS NOT DISTINCT FROM census_private.script_without_job(other.script)
JOIN main ON other.username = main.username AND other.job_id <> main.job_id AND other.started_at < first_start
WHERE census_asked.admits_cluster(other.cluster)
ORDER BY is_same DESC, other.started_at DESC, other.job_id DESC
LIMIT 1;

CALL census_private.publish(
    'earlier_job',
    'The same user''s last job before census.job_id that ran its main program: by the same path, or the same name in the same package; else by the same name.', $$
    job_id  The earlier job.
$$);
