-- Takes lines of a scheduler's accounting, as import/sacct.c sends them. Returns how many were of a job, and had runs.
-- A line without a step is of a whole job. `first_day` and `last_day` are in the scheduler's time zone.
CREATE OR REPLACE FUNCTION census_private.take_accounting(its_cluster text, lines jsonb) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    jobs bigint;
BEGIN
    WITH line AS MATERIALIZED (
        SELECT DISTINCT ON (job_id, step, first_day) job_id, step, state, signal, cores, seconds, place,
            CASE WHEN state IN ('COMPLETED', 'FAILED') THEN exit_status END AS exit_status, -- else it is a meaningless 0
            coalesce(first_day - 1, '-infinity') AS since, coalesce(last_day + 1, 'infinity') AS until
        FROM ROWS FROM (jsonb_to_recordset(lines) AS (
            job_id text, step text, state text, exit_status integer, signal integer, cores integer, seconds bigint,
            first_day date, last_day date)) WITH ORDINALITY AS given (
            job_id, step, state, exit_status, signal, cores, seconds, first_day, last_day, place)
        ORDER BY job_id, step, first_day, place DESC -- a job that was queued again has a line for each try
    ),
    run AS MATERIALIZED (
        SELECT run.*, census_private.is_starter(path) AS is_starter, census_private.is_system(coalesce(script, path)) AS is_system
        FROM census_private.run
        JOIN census_private.file ON file_id = executable_id
        WHERE job_id = ANY (ARRAY(SELECT DISTINCT job_id FROM line)) AND octet_length(job_id) <= 255 AND cluster = its_cluster
            AND day BETWEEN (SELECT min(since) FROM line) AND (SELECT max(until) FROM line)
    ),
    matched AS MATERIALIZED (
        SELECT
            line.*, run_id, day, uid, username, host, processes, core_hours, executable_id, script, is_starter, is_system,
            bool_or(run.step IS NOT NULL) OVER whole AS has_steps, count(*) OVER whole AS runs,
            sum(processes) OVER (PARTITION BY place, executable_id, script) AS processes_of_program,
            sum(processes) OVER whole AS all_processes,
            bool_or(core_hours IS NOT NULL OR host IN (
                SELECT host FROM census_private.collector WHERE cluster = its_cluster AND is_service IS NOT FALSE
            )) OVER whole AS is_timed
        FROM line
        JOIN run ON run.job_id = line.job_id AND (line.step IS NULL OR line.step = run.step) AND day BETWEEN since AND until
        WINDOW whole AS (PARTITION BY place)
    ),
    stored AS (
        INSERT INTO census_private.job_state
        SELECT DISTINCT ON (job_id, username, day) job_id, its_cluster, username, day, state, cores, exit_status
        FROM (
            SELECT place, job_id, username, min(day) AS day, state, cores, exit_status
            FROM matched WHERE step IS NULL GROUP BY place, job_id, username, state, cores, exit_status
        ) AS job
        ORDER BY job_id, username, day, place DESC
        ON CONFLICT (job_id, cluster, username, day) DO UPDATE SET
            (state, cores, exit_status) = (excluded.state, excluded.cores, excluded.exit_status)
        RETURNING 1
    ),
    -- When a rank fails, Slurm may end the others, and then tells only their signal.
    failed_job AS (
        SELECT job_id FROM line WHERE step IS NULL AND state IN ('FAILED', 'COMPLETED')
        UNION
        SELECT job_id FROM census_private.job_state
        WHERE job_id = ANY (ARRAY(SELECT job_id FROM line)) AND cluster = its_cluster AND state IN ('FAILED', 'COMPLETED')
    ),
    -- A step's end is that of its program only if it had no other, not even a shell. With one run, it is that run's.
    ended AS (
        INSERT INTO census_private.run_exit AS old (run_id, day, exits, failures, step_status, step_signal, exit_status, signal)
        SELECT DISTINCT ON (run_id) run_id, day, 0, 0, exit_status, signal,
            CASE WHEN runs = 1 THEN exit_status END, CASE WHEN runs = 1 THEN signal END
        FROM matched
        WHERE step IS NOT NULL AND processes_of_program = all_processes AND NOT is_starter
            AND (signal IN (9, 15) AND all_processes > 1 AND job_id IN (TABLE failed_job)) IS NOT TRUE
        ORDER BY run_id, place DESC
        ON CONFLICT (run_id, day) DO UPDATE SET
            step_status = excluded.step_status,
            step_signal = excluded.step_signal,
            exit_status = coalesce(old.exit_status, excluded.exit_status),
            signal = census_private.worse_signal(old.signal, excluded.signal)
    ),
    -- Where no service times processes, the main program of each step, or of a job without steps, gets its core-hours.
    timed AS (
        INSERT INTO census_load.run_time (run_id, day, core_hours, uid)
        SELECT DISTINCT ON (run_id) run_id, day, cores * (seconds / 3600.0) * processes / processes_of_program, uid
        FROM (
            SELECT *, dense_rank() OVER (
                PARTITION BY place ORDER BY is_starter, is_system, processes_of_program DESC, executable_id, script) AS rank
            FROM matched
            WHERE NOT is_timed AND cores * seconds > 0 AND (step IS NOT NULL OR NOT has_steps)
        ) AS ranked
        WHERE rank = 1
    )
    SELECT count(*) INTO jobs FROM stored;

    PERFORM census_load.take_staged();
    RETURN jobs;
END
$$;
