CREATE OR REPLACE FUNCTION census_private.base_name(path text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT reverse(split_part(reverse(path), '/', 1)) $$;

-- Whether a program only starts others.
CREATE OR REPLACE FUNCTION census_private.is_starter(path text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT split_part(reverse(split_part(reverse(path), '/', 1)), '.', 1) = ANY ('{
        sh, bash, dash, ksh, zsh, csh, tcsh, env, time, timeout, numactl, taskset,
        srun, aprun, jsrun, mpirun, mpiexec, orterun, orted, prterun, prted, hydra_pmi_proxy}')
$$;

-- The files of these sets that a run did not have at its start, sorted.
CREATE OR REPLACE FUNCTION census_private.later_files(sets uuid[], start_set_id uuid) RETURNS uuid[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT unnest(file_ids) FROM census_source.file_set WHERE set_id = ANY (sets)
        EXCEPT SELECT unnest(file_ids) FROM census_source.file_set WHERE set_id = start_set_id
        ORDER BY 1)
$$;

-- What a run shares with its workload. Workloads with the same key differ in their later libraries.
CREATE OR REPLACE FUNCTION census_private.workload_key(
    executable_id uuid, script_id uuid, set_id uuid, uid bigint, cluster text, username text, account text, image text,
    modules text[], script text, in_job boolean
) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT concat(ROW(executable_id, script_id, set_id, uid, cluster, username, account, image, modules, script, in_job))
$$;

-- The workload in which each kind of run of these users is counted. `later` has each kind's sets of later libraries, as text.
CREATE OR REPLACE FUNCTION census_private.workloads_of_runs(usernames text[], keys text[], later text[])
RETURNS TABLE (key text, late_sets uuid[], workload_id uuid)
LANGUAGE plpgsql STABLE SET enable_nestloop = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH candidate AS (
        SELECT workload_id, set_id, late_set_id || more_set_ids AS own_sets, key, count(*) OVER (PARTITION BY key) AS rivals
        FROM (
            SELECT *, census_private.workload_key(
                executable_id, script_id, set_id, uid, cluster, username, account, image, modules, script, in_job) AS key
            FROM census_source.workload WHERE username = ANY (usernames)
        ) AS keyed
    )
    SELECT DISTINCT ON (key, late_sets) key, late_sets, workload_id
    FROM (SELECT DISTINCT key, sets::uuid[] AS late_sets FROM unnest(keys, later) AS given (key, sets)) AS kind
    JOIN candidate USING (key)
    ORDER BY key, late_sets, CASE WHEN rivals > 1
        THEN census_private.later_files(own_sets, set_id) <> census_private.later_files(late_sets, set_id) END;
END
$$;

-- The runs of one job, or with NULL of all; of one step, or all; of these users, or all.
-- `place` numbers the programs of each job, from its main one on. `is_routine` is for shells, launchers and
-- the system's short commands, which come last.
CREATE OR REPLACE FUNCTION census_source.job_runs(job text, job_step text, usernames text[], since date, until date)
RETURNS TABLE (
    job_id text, cluster text, username text, uid bigint, step text, account text, queue text, host text, image text,
    day date, started_at timestamptz, last_started_at timestamptz, command text, modules text[], variables jsonb,
    executable text, script text, executable_id uuid, script_id uuid, is_system boolean, is_libcensus boolean,
    sets uuid[], workload_id uuid, processes bigint, launches bigint, seconds double precision, core_hours double precision,
    failures bigint, exit_status integer, is_routine boolean, place bigint, signal integer
)
LANGUAGE plpgsql STABLE ROWS 100 SECURITY DEFINER SET search_path = pg_catalog, census_source, pg_temp
SET jit = off SET plan_cache_mode = force_custom_plan SET work_mem = '64MB' AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH chosen AS MATERIALIZED (
        SELECT * FROM run
        WHERE (job IS NULL OR job_id = job) AND octet_length(job_id) <= 255 AND (job_step IS NULL OR step = job_step)
            AND (usernames IS NULL OR username = ANY (usernames)) AND day BETWEEN since AND until
    ),
    described AS MATERIALIZED (
        SELECT
            chosen.*, path, modules, variables, late_sets, ended.seconds AS exit_seconds, failures, exit_status, signal,
            (name).is_system AND coalesce(census_private.is_system(script), true) AS is_system,
            census_private.workload_key(executable_id, script_id, set_id, uid, cluster, username, account, image, modules,
                                        census_private.script_without_job(script), true) AS key
        FROM chosen
        JOIN census_source.files_of(ARRAY(SELECT DISTINCT executable_id FROM chosen)) ON (name).file_id = executable_id
        LEFT JOIN LATERAL (SELECT * FROM environment WHERE environment_id = chosen.environment_id OFFSET 0) AS environment ON true
        LEFT JOIN LATERAL (SELECT * FROM run_exit WHERE run_id = chosen.run_id AND day = chosen.day OFFSET 0) AS ended ON true
        CROSS JOIN LATERAL (
            SELECT coalesce(array_agg(set_id), '{}') FROM run_dlopen WHERE run_id = chosen.run_id AND day = chosen.day
        ) AS later (late_sets)
    ),
    counted_in AS MATERIALIZED (
        SELECT found.*
        FROM (SELECT array_agg(DISTINCT username), array_agg(key), array_agg(late_sets::text) FROM described) AS kinds (usernames, keys, later),
            census_private.workloads_of_runs(kinds.usernames, keys, later) AS found
    ),
    weighed AS (
        SELECT *,
            census_private.is_starter(path) OR census_private.is_libcensus(path) AS is_starter,
            coalesce(sum(core_hours) OVER program, 0) AS all_hours, sum(processes) OVER program AS all_processes,
            max(last_started_at) OVER program AS last_start
        FROM described LEFT JOIN counted_in USING (key, late_sets)
        WINDOW program AS (PARTITION BY job_id COLLATE "C", cluster, username, path COLLATE "C", script)
    )
    SELECT
        job_id, cluster, username, uid::bigint, step, account, queue, host, image, day, started_at, last_started_at, command,
        modules, variables, path, script, executable_id, script_id, is_system, census_private.is_libcensus(path),
        array_remove(ARRAY[set_id, executable_id, script_id] || late_sets, NULL), workload_id, processes::bigint, launches::bigint,
        coalesce(seconds + exit_seconds, seconds, exit_seconds)::double precision, core_hours::double precision,
        failures::bigint, exit_status::integer, is_starter OR is_short,
        dense_rank() OVER (
            PARTITION BY job_id COLLATE "C", cluster, username
            ORDER BY is_starter, is_short, all_hours DESC, all_processes DESC, last_start DESC, path, script),
        signal
    FROM weighed, LATERAL (SELECT is_system AND all_hours < 0.01) AS command (is_short);
END
$$;
GRANT EXECUTE ON FUNCTION census_source.job_runs TO PUBLIC;

-- The jobs that started one of these programs, with one of these sets; or with NULL, with any.
CREATE OR REPLACE FUNCTION census_source.jobs_of(executables uuid[], sets uuid[], since date, until date)
RETURNS TABLE (
    job_id text, cluster text, username text, executable_id uuid, set_id uuid, script text,
    started_at timestamptz, last_started_at timestamptz
)
LANGUAGE plpgsql STABLE ROWS 1000 SECURITY DEFINER SET search_path = pg_catalog, census_source, pg_temp
SET jit = off SET plan_cache_mode = force_custom_plan SET enable_seqscan = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT job_id, cluster, username, executable_id, set_id, script, started_at, last_started_at
    FROM run
    WHERE executable_id = ANY (ARRAY(SELECT DISTINCT unnest(executables))) AND (sets IS NULL OR set_id IN (SELECT unnest(sets)))
        AND octet_length(job_id) <= 255 AND day BETWEEN since AND until;
END
$$;
GRANT EXECUTE ON FUNCTION census_source.jobs_of TO PUBLIC;

-- The runs of the job that is asked for.
CREATE OR REPLACE VIEW census_private.asked_job_run AS
SELECT *
FROM census_source.job_runs(
    census_asked.text('job_id'), census_asked.text('step'), census_asked.usernames(), census_asked.since(), census_asked.until())
WHERE census_asked.has_job() AND census_asked.admits_cluster(cluster);

-- What that job adds to the sums of all use.
CREATE OR REPLACE VIEW census_private.asked_job_uses AS
WITH run AS (SELECT * FROM census_private.asked_job_run WHERE workload_id IS NOT NULL)
SELECT ARRAY(
    SELECT ROW(day, day, 0, processes, launches, 0, core_hours, last_started_at, username, ARRAY[workload_id])::census_private.use
    FROM run
    UNION ALL
    SELECT ROW(min(day), max(day), 0, 0, 0, 1, NULL, NULL, username, array_agg(DISTINCT workload_id))::census_private.use
    FROM run GROUP BY cluster, username
    UNION ALL
    SELECT ROW(day, day, 1, 0, 0, 0, NULL, linked_at, username, ARRAY[link_id])::census_private.use
    FROM census_source.link, LATERAL (SELECT (linked_at AT TIME ZONE 'UTC')::date) AS its (day)
    WHERE job_id = census_asked.text('job_id') AND NOT is_scanned AND census_asked.covers(day)
) AS uses;
