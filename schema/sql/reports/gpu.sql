-- summary: programs that loaded a GPU runtime
-- options: --by

CREATE OR REPLACE VIEW census_body.report_gpu AS
-- Where few workloads are asked for, all are looked at; else only those that have a runtime.
WITH candidate AS MATERIALIZED (
    SELECT * FROM census_private.asked_workload WHERE census_asked.is_narrow() AND NOT is_excluded
    UNION ALL
    SELECT * FROM census_private.admitted_workload
    JOIN census_source.workloads_with(ARRAY(SELECT set_id FROM census_source.holders_of(ARRAY(
        SELECT file_id FROM census_source.any_file_name WHERE gpu_runtime IS NOT NULL)))) USING (workload_id)
    WHERE NOT census_asked.is_narrow() AND NOT is_excluded
),
member AS MATERIALIZED (
    SELECT * FROM census_source.members_of(ARRAY(SELECT DISTINCT unnest(sets) FROM candidate)) WHERE linkage <> 'symlink'
),
-- Libraries that look for GPUs in any program load their runtimes: hwloc, MPI and its transports, and OpenCL's drivers.
file AS (
    SELECT file_id, stem, gpu_runtime, needed,
        stem ~ '^(lib)?(hwloc|mca_|uc[cmpst](_|$)|fabric|mpi(ch)?(_|$)|open-pal|pmix|psm2|hcoll|.*-fi$|nvidia-|amdocl|igdrcl|pocl)'
            AS is_probe
    FROM (SELECT (name).*, needed FROM census_source.files_of(ARRAY(SELECT DISTINCT file_id FROM member))) AS named
),
sign AS (
    SELECT file_id, gpu_runtime AS runtime, 'is' AS role FROM file WHERE gpu_runtime IS NOT NULL
    UNION ALL
    SELECT file_id, census_private.gpu_runtime_of(census_private.stem_of(name)), CASE WHEN is_probe THEN 'probes' ELSE 'needs' END
    FROM file, unnest(needed) AS name
    WHERE name ~ '^lib(cuda|amdhip|hsa|ze_|sycl|OpenCL)' AND gpu_runtime IS NULL
    UNION ALL -- where its needs were not read, its name tells
    SELECT file_id, runtime, 'probes'
    FROM file JOIN (VALUES ('CUDA', 'cuda'), ('ROCm', 'rocm'), ('OpenCL', 'hwloc'), ('oneAPI', 'levelzero')) AS known (runtime, word)
        ON is_probe AND strpos(stem, word) > 0
),
runtime AS MATERIALIZED (
    SELECT DISTINCT set_id, runtime, role, linkage = 'static' AS is_static
    FROM sign JOIN member USING (file_id)
),
workload AS MATERIALIZED (
    SELECT workload_id, username, executable, script, runtimes,
        dense_rank() OVER (ORDER BY executable COLLATE "C", script COLLATE "C", runtimes) AS number
    FROM (
        SELECT workload_id, username, executable, script, string_agg(runtime, ', ' ORDER BY runtime) AS runtimes
        FROM (
            SELECT workload_id, username, executable, script, runtime
            FROM (SELECT *, unnest(sets) AS part FROM candidate) AS workload
            JOIN runtime ON runtime.set_id = part
            GROUP BY workload_id, username, executable, script, runtime
            HAVING bool_or(role = 'is') AND (bool_or(role = 'needs' OR (role = 'is' AND is_static)) OR every(role <> 'probes'))
        ) AS wanted
        GROUP BY workload_id, username, executable, script
    ) AS found
)
SELECT executable, script, runtimes, launches, coalesce(jobs, 0) AS jobs, users,
    census_private.rounded(core_hours) AS core_hours, last_run_at
FROM (
    SELECT
        number, executable, script, runtimes, sum(launches)::bigint AS launches,
        count(DISTINCT username) AS users, sum(core_hours) AS core_hours,
        max(last_used_at) AS last_run_at
    FROM workload, LATERAL (SELECT * FROM census_private.period_usage WHERE workload_id = workload.workload_id OFFSET 0) AS usage
    GROUP BY number, executable, script, runtimes
) AS summed
LEFT JOIN (
    SELECT number, sum(jobs)::bigint AS jobs
    FROM (
        SELECT DISTINCT mix_id, jobs, number FROM census_private.period_jobs JOIN workload USING (workload_id)
        WHERE EXISTS (TABLE workload)
    ) AS mix
    GROUP BY number
) AS job_counts USING (number)
ORDER BY
    census_private.measure(census_asked.text('order_by'), 0, launches, jobs, users, core_hours) DESC,
    launches DESC, executable, script, runtimes;

CALL census_private.publish(
    'report_gpu',
    'libcensus report gpu: the programs that loaded a GPU runtime, or hold one; but not where only hwloc or MPI asked for it. That does not prove that they used a GPU.', $$
    runtimes  Any of CUDA, ROCm, oneAPI and OpenCL.
    users     How many users ran it.
$$);
