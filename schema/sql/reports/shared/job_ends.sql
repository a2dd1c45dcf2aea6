-- How a job or program ended, in a word or two; NULL if that is unknown. `state` is the scheduler's.
CREATE OR REPLACE FUNCTION census_private.outcome(signal integer, exit_status integer, state text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN census_private.is_crash(signal) THEN 'crashed: ' || census_private.signal_name(signal)
        WHEN state = 'TIMEOUT' THEN 'time limit'
        WHEN state NOT IN ('COMPLETED', 'FAILED') THEN lower(replace(state, '_', ' '))
        WHEN exit_status BETWEEN 1 AND 127 THEN 'failed: status ' || exit_status::text -- for which the other ranks were killed
        WHEN signal IS NOT NULL THEN 'killed: ' || census_private.signal_name(signal)
        WHEN exit_status > 0 THEN 'failed: status ' || exit_status::text
        WHEN state = 'FAILED' THEN 'failed'
        WHEN exit_status = 0 OR state = 'COMPLETED' THEN 'ok'
    END
$$;

-- What the scheduler has said of a job that had a run on that day.
CREATE OR REPLACE FUNCTION census_source.state_of_job(job text, its_cluster text, its_user text, run_day date)
RETURNS TABLE (state text, cores integer, exit_status integer)
LANGUAGE sql STABLE ROWS 1 SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT state, cores, exit_status FROM census_source.job_state
    WHERE job_id = job AND cluster = its_cluster AND username = its_user AND day BETWEEN run_day - 60 AND run_day
    ORDER BY day DESC LIMIT 1
$$;
GRANT EXECUTE ON FUNCTION census_source.state_of_job TO PUBLIC;

-- The launches whose end is known, by workload; of these users, or all.
-- The ranks of a launch are spread over the runs of a job's step, and each run has only counts of their ends.
-- Where a step has several launches of one program, those counts are divided by the ranks of a launch.
CREATE OR REPLACE FUNCTION census_source.ended_launches(usernames text[], job text, since date, until date)
RETURNS TABLE (
    workload_id uuid, launches bigint, crashes bigint, started_at timestamptz, last_started_at timestamptz,
    signal integer, library text, function text
)
LANGUAGE plpgsql STABLE ROWS 10000 SECURITY DEFINER SET search_path = pg_catalog, census_source, pg_temp
SET jit = off SET plan_cache_mode = force_custom_plan SET work_mem = '64MB' AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH ended AS MATERIALIZED (
        SELECT
            job_id, step, host, day, cluster, username, executable_id, script, processes, launches, started_at, last_started_at,
            exits, failures, step_status, step_signal, library, function, coalesce(late_sets, '{}') AS late_sets,
            census_private.worse_signal(signal, step_signal) AS signal,
            coalesce(greatest(signals, backtraces), 0) AS signals, coalesce(greatest(crashes, backtraces), 0) AS crashes,
            census_private.workload_key(executable_id, script_id, set_id, uid, cluster, username, account, image, modules,
                                        census_private.script_without_job(script), job_id IS NOT NULL) AS key
        FROM run
        JOIN (
            SELECT run_id, day, exits, failures, signal, signals, crashes, backtraces, library, function, step_status, step_signal
            FROM run_exit WHERE day BETWEEN since AND until
        ) AS its_end USING (run_id, day)
        LEFT JOIN environment USING (environment_id)
        LEFT JOIN (
            SELECT run_id, day, array_agg(set_id) AS late_sets FROM run_dlopen WHERE day BETWEEN since AND until GROUP BY 1, 2
        ) AS later USING (run_id, day)
        WHERE day BETWEEN since AND until AND (usernames IS NULL OR username = ANY (usernames))
            AND (job IS NULL OR (job_id = job AND octet_length(job_id) <= 255))
    ),
    counted_in AS MATERIALIZED (
        SELECT found.*
        FROM (SELECT array_agg(DISTINCT username), array_agg(key), array_agg(late_sets::text) FROM ended) AS kinds (usernames, keys, later),
            census_private.workloads_of_runs(kinds.usernames, keys, later) AS found
    ),
    -- Ranks other than 0 count with the run that holds the launches of their program.
    led AS (
        SELECT *,
            CASE WHEN launches > 0 THEN workload_id ELSE first_value(workload_id) OVER program END AS leader
        FROM ended JOIN counted_in USING (key, late_sets)
        WINDOW program AS (
            PARTITION BY username COLLATE "C", cluster, job_id COLLATE "C", step, executable_id, script,
                CASE WHEN job_id IS NULL THEN day END
            ORDER BY launches DESC, workload_id)
    ),
    summed AS (
        SELECT
            leader, greatest(sum(launches), 1) AS launches, sum(processes) / greatest(sum(launches), 1) AS ranks,
            sum(exits + signals) AS ends, sum(failures + signals) AS bad_ends, sum(crashes) AS crashes,
            bool_or(step_status IS NOT NULL OR step_signal IS NOT NULL) AS is_accounted,
            min(started_at) AS started_at, max(last_started_at) AS last_started_at,
            census_private.worst_signal(signal) AS signal, min(ARRAY[library, function]) FILTER (WHERE function IS NOT NULL) AS frame
        FROM led
        GROUP BY leader, job_id, step, CASE WHEN job_id IS NULL THEN day END
    )
    SELECT
        leader, greatest(least(launches, ceil(ends / ranks)), is_accounted::integer, crashed)::bigint, crashed::bigint,
        started_at, last_started_at, signal, frame[1], frame[2]
    FROM summed, LATERAL (
        SELECT greatest(least(launches, crashes, ceil(bad_ends / ranks)), (census_private.is_crash(signal) IS TRUE)::integer)
    ) AS its (crashed);
END
$$;
GRANT EXECUTE ON FUNCTION census_source.ended_launches TO PUBLIC;
