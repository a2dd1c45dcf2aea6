-- The runs that were sampled; of these users, or all. Only `with_workloads` fills that column.
CREATE OR REPLACE FUNCTION census_source.profiled_runs(usernames text[], job text, since date, until date, with_workloads boolean)
RETURNS TABLE (
    run_id uuid, day date, cluster text, username text, job_id text, step text, host text, executable_id uuid, is_libcensus boolean,
    sets uuid[], workload_id uuid, processes bigint, launches bigint, held_seconds double precision,
    samples bigint, cpu_seconds double precision, threaded_seconds double precision, has_mpi boolean, gpu smallint, cuda_architectures text[]
)
LANGUAGE plpgsql STABLE ROWS 10000 SECURITY DEFINER SET search_path = pg_catalog, census_source, pg_temp
SET jit = off SET plan_cache_mode = force_custom_plan SET work_mem = '64MB' AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH chosen AS MATERIALIZED (
        SELECT
            run_id, day, cluster, username, job_id, step, host, executable_id, set_id, processes, launches,
            samples, profile.cpu_seconds, threaded_seconds, has_mpi, gpu, cuda_architectures, coalesce(late_sets, '{}') AS late_sets,
            -- The sampling may have been on for only a part of the run.
            3600 * core_hours * least(1, observed_seconds / nullif(census_private.plus(run.seconds, ended.seconds), 0)) AS held_seconds,
            CASE WHEN with_workloads THEN census_private.workload_key(
                executable_id, script_id, set_id, uid, cluster, username, account, image,
                (SELECT modules FROM environment WHERE environment_id = run.environment_id),
                census_private.script_without_job(script), job_id IS NOT NULL) END AS key
        FROM run
        JOIN (SELECT * FROM run_profile WHERE day BETWEEN since AND until) AS profile USING (run_id, day)
        LEFT JOIN (SELECT run_id, day, seconds FROM run_exit WHERE day BETWEEN since AND until) AS ended USING (run_id, day)
        LEFT JOIN LATERAL (SELECT array_agg(set_id) AS late_sets FROM run_dlopen WHERE run_id = run.run_id AND day = run.day) AS later ON true
        WHERE day BETWEEN since AND until AND (usernames IS NULL OR username = ANY (usernames))
            AND (job IS NULL OR (job_id = job AND octet_length(job_id) <= 255))
    ),
    counted_in AS MATERIALIZED (
        SELECT found.*
        FROM (SELECT array_agg(DISTINCT username), array_agg(key), array_agg(late_sets::text) FROM chosen WHERE with_workloads) AS kinds (usernames, keys, later),
            census_private.workloads_of_runs(kinds.usernames, keys, later) AS found
    ),
    own AS MATERIALIZED (
        SELECT file_id FROM any_file WHERE file_id = ANY (ARRAY(SELECT DISTINCT executable_id FROM chosen)) AND census_private.is_libcensus(path)
    )
    SELECT
        run_id, day, cluster, username, job_id, step, host, executable_id, executable_id IN (TABLE own),
        array_remove(set_id || late_sets, NULL), workload_id, processes, launches, held_seconds,
        samples, cpu_seconds, threaded_seconds, has_mpi, gpu, cuda_architectures
    FROM chosen LEFT JOIN counted_in USING (key, late_sets);
END
$$;
GRANT EXECUTE ON FUNCTION census_source.profiled_runs TO PUBLIC;

CREATE OR REPLACE VIEW census_private.asked_profile AS
SELECT *
FROM census_source.profiled_runs(
    census_asked.usernames(), census_asked.text('job_id'), census_asked.since(), census_asked.until(),
    census_asked.text('application') IS NOT NULL)
WHERE census_asked.admits(username, cluster, job_id IS NOT NULL, is_libcensus) AND username NOT IN (TABLE census_private.left_out_user)
    AND (census_asked.text('step') IS NULL OR step = census_asked.text('step'))
    AND (census_asked.text('application') IS NULL OR workload_id IN (TABLE census_private.asked_application_workload));

-- The samples of these runs, summed by file and name.
CREATE OR REPLACE FUNCTION census_source.samples_of(runs uuid[], since date, until date)
RETURNS TABLE (
    file_id uuid, name text, samples bigint, cpu_seconds double precision, unsplit_seconds double precision, widths double precision[]
)
LANGUAGE plpgsql STABLE ROWS 5000 SECURITY DEFINER SET search_path = pg_catalog, census_source, pg_temp
SET jit = off SET plan_cache_mode = force_custom_plan SET work_mem = '64MB' AS $$
#variable_conflict use_column
DECLARE
    are_few constant boolean := cardinality(runs) < 10000;
BEGIN
    RETURN QUERY
    SELECT
        nullif(file_id, '00000000-0000-0000-0000-000000000000'), nullif(name, ''), census_private.total(samples), sum(cpu_seconds),
        sum(cpu_seconds) FILTER (WHERE is_unsplit),
        ARRAY[sum(scalar::float8), sum(sse::float8), sum(avx2::float8), sum(avx512::float8), sum(neon::float8), sum(sve::float8)]
    FROM run_sample
    WHERE day BETWEEN since AND until AND (NOT are_few OR run_id = ANY (runs)) AND (are_few OR run_id IN (SELECT unnest(runs)))
    GROUP BY file_id, name;
END
$$;
GRANT EXECUTE ON FUNCTION census_source.samples_of TO PUBLIC;

-- Each package's share of these runs' time. A file without a package goes by its short name.
CREATE OR REPLACE FUNCTION census_source.shares_of(runs uuid[], since date, until date)
RETURNS TABLE (name text, percent double precision, all_samples bigint)
LANGUAGE sql STABLE ROWS 10 SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT name, 100 * seconds / nullif(sum(seconds) OVER (), 0), (sum(samples) OVER ())::bigint
    FROM (
        SELECT coalesce((SELECT coalesce(package, stem) FROM census_source.file_name WHERE file_id = part.file_id LIMIT 1), part.name) AS name,
            sum(cpu_seconds) AS seconds, sum(samples) AS samples
        FROM census_source.samples_of(runs, since, until) AS part
        GROUP BY 1
    ) AS summed
$$;
GRANT EXECUTE ON FUNCTION census_source.shares_of TO PUBLIC;
