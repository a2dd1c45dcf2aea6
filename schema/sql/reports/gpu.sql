-- summary: programs that loaded a GPU runtime
-- options: --by

CREATE OR REPLACE VIEW census_body.report_gpu AS
WITH runtime AS MATERIALIZED (
    SELECT set_id, array_agg(DISTINCT gpu_runtime) AS runtimes
    FROM census_private.set_file JOIN census_source.file_name USING (file_id)
    WHERE gpu_runtime IS NOT NULL
    GROUP BY set_id
),
workload AS MATERIALIZED (
    SELECT workload_id, username, executable, script, runtimes,
        dense_rank() OVER (ORDER BY executable COLLATE "C", script COLLATE "C", runtimes) AS number
    FROM (
        SELECT workload_id, username, executable, script, string_agg(DISTINCT name, ', ') AS runtimes
        FROM (SELECT *, unnest(sets) AS part FROM census_private.asked_workload WHERE NOT is_excluded) AS workload
        JOIN runtime ON runtime.set_id = part
        CROSS JOIN unnest(runtime.runtimes) AS name
        GROUP BY workload_id, username, executable, script
    ) AS found
)
SELECT executable, script, runtimes, launches, coalesce(jobs, 0) AS jobs, users, core_hours, last_run_at
FROM (
    SELECT
        number, executable, script, runtimes, sum(launches)::bigint AS launches,
        count(DISTINCT username) AS users, round(sum(core_hours)::numeric, 2)::double precision AS core_hours,
        max(last_used_at) AS last_run_at
    FROM census_private.period_usage JOIN workload USING (workload_id)
    GROUP BY number, executable, script, runtimes
) AS summed
LEFT JOIN (
    SELECT number, sum(jobs)::bigint AS jobs
    FROM (
        SELECT DISTINCT mix_id, jobs, number FROM census_private.period_jobs JOIN workload USING (workload_id)
    ) AS mix
    GROUP BY number
) AS job_counts USING (number)
ORDER BY
    census_private.measure(
        (SELECT order_by FROM census_private.asked), 0, launches, jobs, users, core_hours) DESC,
    launches DESC, executable, script, runtimes;

CALL census_private.publish(
    'report_gpu',
    'libcensus report gpu: the programs that loaded a GPU runtime, or hold one. That does not prove that they used a GPU.', $$
    runtimes  Any of CUDA, ROCm, oneAPI and OpenCL.
    users     How many users ran it.
$$);
