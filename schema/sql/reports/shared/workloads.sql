-- These workloads, or with NULL all, with their programs. The planner may look each program up, or read them all.
CREATE OR REPLACE FUNCTION census_private.program_workloads_of(ids uuid[]) RETURNS SETOF census_source.program_workload
LANGUAGE plpgsql STABLE ROWS 50000 SET enable_nestloop = on AS $$
BEGIN
    RETURN QUERY SELECT * FROM census_source.program_workload WHERE ids IS NULL OR workload_id = ANY (ids);
END
$$;

-- These workloads, or with NULL all, with their programs, their links, and their use from `since` to `until`.
-- Where a job is asked for, that is its use alone. The figures are NULL for one without any.
-- Like the functions of sums/sources.sql, it fetches by keys and then hashes.
CREATE OR REPLACE FUNCTION census_source.workloads_of(ids uuid[], since date, until date)
RETURNS TABLE (
    workload_id uuid, username text, cluster text, in_job boolean, is_libcensus boolean, account text, image text, modules text[],
    executable text, script text, executable_id uuid, script_id uuid, stamp_id uuid, build_id bytea, owner_uid bigint,
    is_excluded boolean, -- by --exclude-system, from lists of programs
    set_id uuid,
    sets uuid[], -- all that it uses; its program and script are each a set of one
    link_id uuid, shared_set_id uuid, call_set_id uuid, unit_set_id uuid, linked_by text,
    processes bigint, launches bigint, timed_launches bigint, core_hours double precision, last_used_at timestamptz
)
LANGUAGE plpgsql STABLE ROWS 50000 SECURITY DEFINER SET search_path = pg_catalog, census_source, pg_temp
SET jit = off SET enable_nestloop = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    excludes_system constant boolean := (census_asked.filters() ->> 'exclude_system')::boolean IS TRUE;
    job constant text := census_asked.filters() ->> 'job_id';
    stamps constant uuid[] := CASE WHEN ids IS NOT NULL THEN ARRAY(
        SELECT DISTINCT stamp_id FROM census_private.program_workloads_of(ids) WHERE stamp_id IS NOT NULL
    ) END;
BEGIN
    RETURN QUERY
    SELECT
        workload_id, username, cluster, in_job, is_libcensus, account, image, modules, executable, script, executable_id, script_id,
        stamp_id, build_id, owner_uid, excludes_system AND is_system AND coalesce(census_private.is_system(script), true), set_id,
        array_remove(ARRAY[set_id, late_set_id, (chosen).archive_set_id, executable_id, script_id] || more_set_ids, NULL),
        (chosen).link_id, (chosen).shared_set_id, (chosen).call_set_id, (chosen).unit_set_id,
        CASE WHEN NOT (chosen).is_scanned THEN (chosen).username END,
        processes, launches, timed_launches, core_hours, last_used_at
    FROM (
        -- Of identical links, a workload takes that of its latest run.
        SELECT workload.*, processes, launches, timed_launches, core_hours, last_used_at,
            CASE WHEN cardinality(links) > 1 THEN (
                SELECT link FROM unnest(links) AS link
                ORDER BY census_private.link_preference(link, workload.uid, last_used_at, owner_uid) LIMIT 1
            ) ELSE links[1] END AS chosen
        FROM census_private.program_workloads_of(ids) AS workload
        LEFT JOIN (
            SELECT
                workload_id, census_private.total(processes) AS processes, census_private.total(launches) AS launches,
                census_private.total(timed_launches) AS timed_launches,
                sum(core_hours) FILTER (WHERE core_hours <> 0 OR timed_launches > 0) AS core_hours,
                max(last_started_at) AS last_used_at
            FROM usage_day
            WHERE job IS NULL AND day BETWEEN since AND until AND (ids IS NULL OR workload_id = ANY (ARRAY(SELECT unnest(ids))))
            GROUP BY workload_id
            UNION ALL
            SELECT
                workload_id, census_private.total(processes), census_private.total(launches),
                coalesce(census_private.total(launches) FILTER (WHERE core_hours IS NOT NULL), 0), sum(core_hours), max(last_started_at)
            FROM census_source.job_runs(job, census_asked.filters() ->> 'step', NULL, since, until)
            WHERE job IS NOT NULL
            GROUP BY workload_id
        ) AS usage USING (workload_id)
        LEFT JOIN (
            SELECT stamp_id, array_agg(link) AS links FROM link
            WHERE stamp_id IS NOT NULL AND (stamps IS NULL OR stamp_id = ANY (ARRAY(SELECT unnest(stamps))))
            GROUP BY stamp_id
        ) AS linked USING (stamp_id)
        OFFSET 0
    ) AS used;
END
$$;
GRANT EXECUTE ON FUNCTION census_source.workloads_of TO PUBLIC;
