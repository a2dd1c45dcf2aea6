-- What these runs add to each day's workloads. A run that has gained libraries leaves its old
-- workload for a new one. Their rows must be locked, and later libraries still staged.
CREATE OR REPLACE FUNCTION census_private.usage_changes(changes census_private.run_change[])
RETURNS census_private.usage_change[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result census_private.usage_change[];
BEGIN
    -- MATERIALIZED has old_sets looked up once, and not at each of its uses.
    WITH change AS MATERIALIZED (
        SELECT
            run.*,
            (SELECT array_agg(set_id ORDER BY set_id) FROM census_private.run_dlopen
             WHERE run_id = run.run_id AND day = run.day) AS old_sets,
            nullif(core_hours - coalesce(added_core_hours, 0), 0) AS old_hours,
            later.added_sets
        FROM unnest(changes) AS run
        LEFT JOIN (
            SELECT run_id, array_agg(set_id ORDER BY set_id) AS added_sets
            FROM census_load.run_dlopen GROUP BY run_id
        ) AS later USING (run_id)
    ),
    summed AS (
        SELECT
            day, context_id, job_id IS NOT NULL AS in_job, census_private.script_without_job(script) AS script, side.sets,
            sum(side.processes)::bigint AS processes,
            sum(side.launches)::bigint AS launches,
            coalesce(sum(side.launches) FILTER (WHERE side.hours IS NOT NULL), 0)::bigint AS timed_launches,
            sum(side.hours) AS core_hours,
            max(last_started_at) AS last_started_at,
            array_agg(job_id) FILTER (WHERE side.processes > 0 AND job_id IS NOT NULL) AS job_ids
        FROM change
        CROSS JOIN LATERAL (
            VALUES
                (old_sets, added_processes - processes, added_launches - launches, -old_hours),
                (old_sets || added_sets, processes, launches, nullif(core_hours, 0))
        ) AS side (sets, processes, launches, hours)
        WHERE side.processes <> 0
        GROUP BY 1, 2, 3, 4, 5
    ),
    side AS (
        SELECT summed.*, context.*
        FROM summed CROSS JOIN LATERAL (
            SELECT executable_id, script_id, set_id, environment_id, uid, cluster, username, account
            -- OFFSET 0 makes this one probe of the index for each row, and not a join with the whole table.
            FROM census_private.run_context WHERE context_id = summed.context_id OFFSET 0
        ) AS context
    ),
    -- However its libraries were split into batches, a run's later ones make the same set.
    late AS (
        SELECT origin.*, member.*
        FROM (SELECT DISTINCT set_id, sets FROM side WHERE sets IS NOT NULL) AS origin
        CROSS JOIN LATERAL (
            SELECT
                census_private.id_of(string_agg(file_id || linkage, '' ORDER BY file_id)) AS late_set_id,
                array_agg(file_id) AS files,
                array_agg(linkage) AS linkages
            FROM (
                SELECT file_id, min(coalesce(evidence, 'dlopen')) AS linkage
                FROM census_private.set_member
                WHERE set_id = ANY (origin.sets) AND file_id <> ALL (ARRAY(
                    SELECT file_id FROM census_private.set_member WHERE set_id = origin.set_id))
                GROUP BY file_id
            ) AS member
        ) AS member
    ),
    stored AS (
        INSERT INTO census_private.set_member
        SELECT DISTINCT late_set_id, file_id, linkage
        FROM late, unnest(files, linkages) AS member (file_id, linkage)
        WHERE (SELECT true FROM census_private.set_member WHERE set_id = late_set_id LIMIT 1) IS NULL
        ORDER BY 1, 2
        ON CONFLICT DO NOTHING
    ),
    -- MATERIALIZED has the modules looked up once, and not at each of their uses.
    described AS MATERIALIZED (
        SELECT side.*, late.late_set_id,
            (SELECT modules FROM census_private.environment
             WHERE environment_id = side.environment_id) AS modules
        FROM side
        LEFT JOIN late ON late.sets = side.sets AND late.set_id IS NOT DISTINCT FROM side.set_id
    )
    SELECT array_agg(ROW(
        ROW(census_private.id_of(ROW(executable_id, script_id, set_id, late_set_id, uid, in_job,
                                     cluster, username, account, script, modules)::text),
            executable_id, script_id, set_id, late_set_id, uid, in_job, cluster, username, account,
            script, modules),
        day, processes, launches, timed_launches, core_hours, last_started_at, job_ids
    )::census_private.usage_change)
    INTO result
    FROM described;
    RETURN result;
END
$$;

-- Brings the roll-ups up to date. Each is written in the order of its key.
-- The settings keep plans sound whatever the statistics say: tables are probed, batches are hashed.
CREATE OR REPLACE FUNCTION census_private.roll_up(changes census_private.run_change[]) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_nestloop = off SET work_mem = '32MB'
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    usage census_private.usage_change[] := census_private.usage_changes(changes);
    emptied tid[];
BEGIN
    INSERT INTO census_private.workload
    SELECT (workload).* FROM unnest(usage) ORDER BY 1
    ON CONFLICT DO NOTHING;

    WITH summed AS (
        INSERT INTO census_private.usage_day AS old
        SELECT sum(processes), sum(launches), sum(timed_launches), sum(core_hours), max(last_started_at),
            day, (workload).workload_id
        FROM unnest(usage)
        GROUP BY 6, 7
        ORDER BY 6, 7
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
