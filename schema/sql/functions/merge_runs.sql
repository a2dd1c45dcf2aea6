-- Adds the staged runs and times to the stored ones, and tells what that has changed.
CREATE OR REPLACE FUNCTION census_private.merge_runs() RETURNS census_private.run_change[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET work_mem = '32MB' AS $$
DECLARE
    changes census_private.run_change[];
BEGIN
    IF EXISTS (SELECT FROM census_private.early_time) THEN
        WITH awaited AS (
            DELETE FROM census_private.early_time WHERE run_id = ANY (ARRAY(SELECT run_id FROM census_load.run))
            RETURNING *
        )
        INSERT INTO census_load.run_time SELECT * FROM awaited;
    END IF;

    WITH staged AS (DELETE FROM census_load.run RETURNING *),
    keyed AS MATERIALIZED (
        SELECT *, census_private.short_id_of(record_send(ROW(
            uid, executable_id, set_id, environment_id, script_id, in_container, cluster, username, account, queue
        ))) AS setting_id
        FROM staged
    ),
    settings AS (
        INSERT INTO census_private.setting
        SELECT DISTINCT setting_id, uid, executable_id, set_id, environment_id, script_id, in_container,
            cluster, username, account, queue
        FROM keyed
        ORDER BY setting_id
        ON CONFLICT DO NOTHING
    ),
    staged_time AS (DELETE FROM census_load.run_time RETURNING *),
    -- Runs that only gain libraries or time are merged too, with no processes, which locks them.
    incoming AS MATERIALIZED (
        SELECT
            started_at, last_started_at, processes, launches, setting_id, seconds, core_hours, day, run_id,
            is_partial, cluster, host, job_id, step, script, command, directory
        FROM (
            SELECT started_at, last_started_at, processes, launches, setting_id, day, run_id, is_partial,
                cluster, host, job_id, step, script, command, directory
            FROM keyed
            UNION ALL
            SELECT started_at, last_started_at, 0, 0, setting_id, day, run_id, is_partial,
                (SELECT cluster FROM census_private.setting WHERE setting_id = known.setting_id),
                host, job_id, step, script, command, directory
            FROM (SELECT (start).* FROM census_private.staged_without_start) AS known
            WHERE run_id IS NOT NULL
        ) AS run
        FULL JOIN ( -- never a nested loop, as another join might be
            SELECT run_id, day, sum(seconds) AS seconds, sum(core_hours) AS core_hours
            FROM staged_time GROUP BY run_id, day
        ) AS timed USING (run_id, day)
    ),
    early AS (
        INSERT INTO census_private.early_time
        SELECT run_id, day, seconds, core_hours FROM incoming WHERE setting_id IS NULL
    ),
    merged AS (
        INSERT INTO census_private.run_row AS old
        SELECT started_at, last_started_at, processes, launches, setting_id, seconds, core_hours, day, run_id,
            is_partial, host, job_id, step, script, command, directory
        FROM incoming WHERE setting_id IS NOT NULL ORDER BY run_id
        ON CONFLICT (run_id, day) DO UPDATE SET
            started_at = least(old.started_at, excluded.started_at),
            last_started_at = greatest(old.last_started_at, excluded.last_started_at),
            processes = old.processes + excluded.processes,
            launches = old.launches + excluded.launches,
            seconds = coalesce(old.seconds + excluded.seconds, old.seconds, excluded.seconds),
            core_hours = coalesce(old.core_hours + excluded.core_hours, old.core_hours, excluded.core_hours),
            is_partial = old.is_partial OR excluded.is_partial
        RETURNING run_id, day, last_started_at, processes, launches, core_hours, setting_id, host, job_id, script
    )
    SELECT array_agg(ROW(
        run_id, run.day, run.last_started_at, run.processes, run.launches, incoming.processes,
        incoming.launches, run.core_hours, incoming.core_hours, incoming.is_partial, run.setting_id,
        incoming.cluster, run.host, run.job_id, run.script
    )::census_private.run_change) FILTER (WHERE run.setting_id IS NOT NULL)
    INTO changes
    FROM merged AS run
    FULL JOIN incoming USING (run_id, day);
    RETURN changes;
END
$$;
