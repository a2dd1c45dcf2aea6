-- A sum that is unknown only where both parts are.
CREATE OR REPLACE FUNCTION census_private.plus(a double precision, b double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(a + b, a, b)
$$;

-- Adds the times that came early to the runs that have now started, and to their changes.
-- Those runs must be locked.
CREATE OR REPLACE FUNCTION census_private.add_early_times(changes census_private.run_change[])
RETURNS census_private.run_change[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    times census_private.early_time[];
BEGIN
    WITH awaited AS (
        DELETE FROM census_private.early_time
        WHERE run_id = ANY (ARRAY(SELECT run_id FROM unnest(changes) WHERE added_processes > 0))
        RETURNING *
    )
    SELECT array_agg(ROW(run_id, day, seconds, core_hours, NULL)::census_private.early_time) INTO times
    FROM (SELECT run_id, day, sum(seconds) AS seconds, sum(core_hours) AS core_hours FROM awaited GROUP BY 1, 2) AS summed;
    IF times IS NULL THEN
        RETURN changes;
    END IF;

    UPDATE census_private.run_row AS run SET
        seconds = census_private.plus(run.seconds, early.seconds),
        core_hours = census_private.plus(run.core_hours, early.core_hours)
    FROM unnest(times) AS early
    WHERE run.run_id = early.run_id AND run.day = early.day;

    RETURN ARRAY(
        SELECT ROW(
            run_id, day, last_started_at, processes, launches, added_processes, added_launches,
            census_private.plus(run.core_hours, early.core_hours), census_private.plus(added_core_hours, early.core_hours),
            is_partial, context_id, cluster, host, job_id, script
        )::census_private.run_change
        FROM unnest(changes) AS run
        FULL JOIN unnest(times) AS early USING (run_id, day) -- never a nested loop, as another join might be
    );
END
$$;

-- Adds the staged runs and times to the stored ones, and tells what that has changed.
--
-- A run's row is its lock. A run for which the load has no start gets a row with no processes: that
-- merges into the stored row if there is one, and else makes a load with the start wait for this one.
CREATE OR REPLACE FUNCTION census_private.merge_runs() RETURNS census_private.run_change[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET work_mem = '32MB' AS $$
DECLARE
    changes census_private.run_change[];
    unstarted census_private.early_time[];
BEGIN
    WITH staged AS (DELETE FROM census_staged.run RETURNING *),
    keyed AS (
        SELECT *, census_private.short_id_of(record_send(ROW(
            uid, executable_id, set_id, environment_id, script_id, in_container, cluster, username, account, queue
        )) || convert_to(coalesce(image, ''), 'UTF8')) AS context_id
        FROM staged
    ),
    contexts AS (
        INSERT INTO census_private.run_context
        SELECT DISTINCT context_id, uid, executable_id, set_id, environment_id, script_id, in_container,
            cluster, username, account, queue, image
        FROM keyed
        ORDER BY context_id
        ON CONFLICT DO NOTHING
    ),
    staged_time AS (DELETE FROM census_staged.run_time RETURNING *),
    later AS (
        SELECT run_id, day, sum(seconds) AS seconds, sum(core_hours) AS core_hours, min(uid) AS uid
        FROM (TABLE staged_time UNION ALL SELECT run_id, day, NULL, NULL, NULL FROM census_staged.run_dlopen) AS part
        GROUP BY run_id, day
    ),
    incoming AS (
        SELECT
            coalesce(started_at, (day + 1)::timestamp AT TIME ZONE 'UTC') AS started_at,
            coalesce(last_started_at, '-infinity') AS last_started_at,
            coalesce(processes, 0) AS processes, coalesce(launches, 0) AS launches, coalesce(context_id, 0) AS context_id,
            seconds, core_hours, day, run_id, is_partial IS TRUE AS is_partial,
            later.uid, cluster, host, job_id, step, script, command, directory,
            left(array_id || '_' || array_task, 64) AS array_task
        FROM keyed
        FULL JOIN later USING (run_id, day)
    ),
    merged AS (
        INSERT INTO census_private.run_row AS old
        SELECT started_at, last_started_at, processes, launches, context_id, seconds, core_hours, day, run_id,
            is_partial, host, job_id, step, script, command, directory, array_task
        FROM incoming ORDER BY run_id
        ON CONFLICT (run_id, day) DO UPDATE SET
            started_at = least(old.started_at, excluded.started_at),
            last_started_at = greatest(old.last_started_at, excluded.last_started_at),
            processes = old.processes + excluded.processes,
            launches = old.launches + excluded.launches,
            seconds = census_private.plus(old.seconds, excluded.seconds),
            core_hours = census_private.plus(old.core_hours, excluded.core_hours),
            is_partial = old.is_partial OR excluded.is_partial
        RETURNING run_id, day, last_started_at, processes, launches, core_hours, context_id, host, job_id, script
    )
    SELECT
        array_agg(ROW(
            run_id, day, run.last_started_at, run.processes, run.launches, incoming.processes,
            incoming.launches, run.core_hours, incoming.core_hours, incoming.is_partial, run.context_id,
            incoming.cluster, run.host, run.job_id, run.script
        )::census_private.run_change) FILTER (WHERE run.processes > 0),
        array_agg(ROW(run_id, day, incoming.seconds, incoming.core_hours, incoming.uid)::census_private.early_time)
            FILTER (WHERE run.processes = 0)
    INTO changes, unstarted
    FROM merged AS run
    FULL JOIN incoming USING (run_id, day); -- never a nested loop, as another join might be

    IF unstarted IS NOT NULL THEN
        DELETE FROM census_private.run_row
        WHERE run_id = ANY (ARRAY(SELECT run_id FROM unnest(unstarted))) AND processes = 0;
        INSERT INTO census_private.early_time SELECT * FROM unnest(unstarted);
    END IF;
    IF EXISTS (SELECT FROM census_private.early_time) THEN
        RETURN census_private.add_early_times(changes);
    END IF;
    RETURN changes;
END
$$;
