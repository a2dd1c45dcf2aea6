-- summary: programs that loaded a GPU runtime
-- options: --job --by
-- screen: executable script runtimes launches users core_hours last_run_at
-- figure: launches
-- empty: no run loaded a GPU runtime

CREATE OR REPLACE VIEW census_body.report_gpu AS
-- Where few workloads are asked for, all are looked at; else only those that have a runtime.
WITH candidate AS MATERIALIZED (
    SELECT * FROM census_source.workloads_of(coalesce((TABLE census_private.asked_workload_ids), ARRAY(
        SELECT workload_id FROM census_source.workloads_with(ARRAY(SELECT set_id FROM census_source.holders_of(ARRAY(
            SELECT file_id FROM census_source.any_file_name WHERE gpu_runtime IS NOT NULL))))
    )), census_asked.since(), census_asked.until())
    WHERE NOT is_excluded AND census_asked.admits(username, cluster, in_job, is_libcensus) AND username NOT IN (TABLE census_private.left_out_user)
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
workload AS (
    SELECT *, dense_rank() OVER (ORDER BY executable COLLATE "C", script COLLATE "C", runtimes) AS number
    FROM candidate
    JOIN (
        SELECT workload_id, string_agg(runtime, ', ' ORDER BY runtime) AS runtimes
        FROM (
            SELECT workload_id, runtime
            FROM (SELECT workload_id, unnest(sets) AS set_id FROM candidate) AS part
            JOIN runtime USING (set_id)
            GROUP BY workload_id, runtime
            HAVING bool_or(role = 'is') AND (bool_or(role = 'needs' OR (role = 'is' AND is_static)) OR every(role <> 'probes'))
        ) AS wanted
        GROUP BY workload_id
    ) AS found USING (workload_id)
)
SELECT executable, script, runtimes, launches, coalesce(jobs, 0) AS jobs, users,
    census_private.rounded(core_hours) AS core_hours, last_run_at
FROM (
    SELECT
        number, executable, script, runtimes, sum(launches)::bigint AS launches,
        count(DISTINCT username) AS users, sum(core_hours) AS core_hours,
        max(last_used_at) AS last_run_at
    FROM workload
    WHERE last_used_at IS NOT NULL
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
