-- What these runs add to each day's workloads. A run that has gained libraries leaves its old
-- workload for a new one. Their rows must be locked.
CREATE OR REPLACE FUNCTION census_private.usage_changes(
    changes census_private.run_change[], late_changes census_private.late_change[]
) RETURNS census_private.usage_change[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result census_private.usage_change[];
BEGIN
    -- MATERIALIZED has the sets looked up once, and not at each of their uses.
    WITH change AS MATERIALIZED (
        SELECT
            run.*, later.old_sets, later.run_id IS NOT NULL AS has_grown,
            (SELECT array_agg(set_id ORDER BY set_id) FROM census_private.run_dlopen
             WHERE run_id = run.run_id AND day = run.day) AS sets,
            nullif(core_hours - coalesce(added_core_hours, 0), 0) AS old_hours
        FROM unnest(changes) AS run
        LEFT JOIN unnest(late_changes) AS later USING (run_id)
    ),
    summed AS (
        SELECT
            day, context_id, job_id IS NOT NULL AS in_job, census_private.script_without_job(script) AS script, side.sets,
            sum(side.processes)::bigint AS processes,
            sum(side.launches)::bigint AS launches,
            coalesce(sum(side.launches) FILTER (WHERE side.hours IS NOT NULL), 0)::bigint AS timed_launches,
            sum(side.hours) AS core_hours,
            max(last_started_at) AS last_started_at,
            array_agg(job_id) FILTER (WHERE side.processes > 0 AND job_id IS NOT NULL AND (added_processes > 0 OR has_grown)) AS job_ids
        FROM change
        CROSS JOIN LATERAL (
            VALUES
                (
                    CASE WHEN has_grown THEN old_sets ELSE change.sets END, added_processes - processes, added_launches - launches,
                    -old_hours
                ),
                (change.sets, processes, launches, nullif(core_hours, 0))
        ) AS side (sets, processes, launches, hours)
        WHERE side.processes <> 0
        GROUP BY 1, 2, 3, 4, 5
    ),
    side AS (
        SELECT summed.*, context.*
        FROM summed CROSS JOIN LATERAL (
            SELECT executable_id, script_id, set_id, environment_id, uid, cluster, username, account, image
            -- OFFSET 0 makes this one probe of the index for each row, and not a join with the whole table.
            FROM census_private.run_context WHERE context_id = summed.context_id OFFSET 0
        ) AS context
    ),
    -- However a run's later libraries were split over a few batches, they make the same set.
    -- Those of many batches stay apart, or else each would store them all again.
    late AS (
        SELECT origin.set_id AS start_set_id, origin.sets, united.*
        FROM (SELECT DISTINCT set_id, sets FROM side WHERE sets IS NOT NULL) AS origin
        CROSS JOIN LATERAL (
            SELECT sets WHERE cardinality(sets) <= 3
            UNION ALL
            SELECT ARRAY[id] FROM unnest(sets) AS id WHERE cardinality(sets) > 3
        ) AS part (sets)
        CROSS JOIN census_private.late_set_of(part.sets, origin.set_id) AS united
    ),
    stored AS (
        INSERT INTO census_private.file_set SELECT set_id, file_ids, evidence FROM late ORDER BY set_id
        ON CONFLICT DO NOTHING
    ),
    -- MATERIALIZED has the modules looked up once, and not at each of their uses.
    described AS MATERIALIZED (
        SELECT side.*, late_ids[1] AS late_set_id, nullif(late_ids[2:], '{}') AS more_set_ids,
            (SELECT modules FROM census_private.environment WHERE environment_id = side.environment_id) AS modules,
            (SELECT census_private.is_libcensus(path) FROM census_private.file WHERE file_id = executable_id) AS is_libcensus
        FROM side
        LEFT JOIN (
            SELECT sets || start_set_id AS key, array_agg(DISTINCT set_id) AS late_ids FROM late GROUP BY 1
        ) AS late ON key = side.sets || side.set_id
    )
    SELECT array_agg(ROW(
        ROW(census_private.id_of(concat(
                ROW(executable_id, script_id, set_id, late_set_id, uid, in_job, cluster, username, account, script, modules),
                more_set_ids, image)),
            executable_id, script_id, set_id, late_set_id, uid, in_job, cluster, username, account,
            script, modules, more_set_ids, is_libcensus IS TRUE, image),
        day, processes, launches, timed_launches, core_hours, last_started_at, job_ids
    )::census_private.usage_change)
    INTO result
    FROM described;
    RETURN result;
END
$$;

-- Brings the roll-ups up to date. Each is written in the order of its key.
-- The settings keep plans sound whatever the statistics say: tables are probed, batches are hashed.
CREATE OR REPLACE FUNCTION census_private.roll_up(changes census_private.run_change[], late_changes census_private.late_change[])
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_nestloop = off SET work_mem = '32MB'
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    usage census_private.usage_change[];
    emptied tid[];
BEGIN
    IF changes IS NULL THEN
        RETURN;
    END IF;
    usage := census_private.usage_changes(changes, late_changes);

    INSERT INTO census_private.workload
    SELECT (workload).* FROM unnest(usage) ORDER BY 1
    ON CONFLICT DO NOTHING;

    WITH change AS (
        SELECT sum(processes) AS processes, sum(launches) AS launches, sum(timed_launches) AS timed_launches,
            sum(core_hours) AS core_hours, max(last_started_at) AS last_started_at, day, (workload).workload_id,
            min((workload).username) AS username
        FROM unnest(usage)
        GROUP BY day, workload_id
    ),
    noted AS (
        INSERT INTO census_private.unsummed_use
        SELECT day, day, 0, processes, launches, 0, nullif(core_hours, 0), last_started_at, username, ARRAY[workload_id]
        FROM change
        WHERE processes <> 0 OR launches <> 0 OR core_hours <> 0
    ),
    summed AS (
        INSERT INTO census_private.usage_day AS old
        SELECT processes, launches, timed_launches, core_hours, last_started_at, day, workload_id
        FROM change
        ORDER BY day, workload_id
        ON CONFLICT (day, workload_id) DO UPDATE SET
            processes = old.processes + excluded.processes,
            launches = old.launches + excluded.launches,
            timed_launches = old.timed_launches + excluded.timed_launches,
            core_hours = census_private.plus(old.core_hours, excluded.core_hours),
            last_started_at = greatest(old.last_started_at, excluded.last_started_at)
        RETURNING ctid, processes
    )
    SELECT array_agg(ctid) INTO emptied FROM summed WHERE processes = 0;
    DELETE FROM census_private.usage_day WHERE ctid = ANY (emptied);

    INSERT INTO census_private.cluster_day
    SELECT day, census_private.id_of(cluster), cluster
    FROM (SELECT DISTINCT day, cluster FROM unnest(changes) WHERE added_processes > 0) AS heard
    WHERE (SELECT true FROM census_private.cluster_day WHERE day = heard.day AND cluster = heard.cluster LIMIT 1) IS NULL;

    INSERT INTO census_private.node
    SELECT census_private.id_of(ROW(cluster, host)::text), cluster, host
    FROM unnest(changes)
    WHERE added_processes > 0
    GROUP BY cluster, host
    ORDER BY 1
    ON CONFLICT DO NOTHING;

    INSERT INTO census_private.node_day AS old
    SELECT sum(added_launches), coalesce(sum(added_launches) FILTER (WHERE is_partial), 0), day,
        census_private.id_of(ROW(cluster, host)::text)
    FROM unnest(changes)
    WHERE added_processes > 0
    GROUP BY day, cluster, host
    ORDER BY 3, 4
    ON CONFLICT (day, node_id) DO UPDATE SET
        launches = old.launches + excluded.launches,
        partial_launches = old.partial_launches + excluded.partial_launches;

    PERFORM census_private.roll_up_jobs(usage);
END
$$;
