-- Notes what a run was made of, since its row may be pruned.
CREATE OR REPLACE FUNCTION census_private.note_build(run census_source.run) RETURNS uuid
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    link record;
    sets uuid[];
    used uuid[];
    id uuid;
BEGIN
    SELECT made.archive_set_id, made.unit_set_id INTO link
    FROM census_source.file JOIN census_source.link AS made USING (stamp_id)
    WHERE file_id = run.executable_id
    ORDER BY census_private.link_preference(made, run.uid, run.started_at, file.owner_uid)
    LIMIT 1;
    sets := ARRAY[run.executable_id, run.set_id, link.archive_set_id]
        || ARRAY(SELECT set_id FROM census_source.run_dlopen WHERE run_id = run.run_id AND day = run.day);
    used := ARRAY(SELECT DISTINCT file_id FROM census_source.members_of(sets) WHERE linkage <> 'symlink' ORDER BY 1);
    id := census_private.id_of(ROW(link.unit_set_id, used)::text);
    INSERT INTO census_private.trace_build VALUES (id, link.unit_set_id, used) ON CONFLICT DO NOTHING;
    RETURN id;
END
$$;

-- Ties a trace to the run that is chosen; else to its job's; else by program, user and time. Tells how it went.
CREATE OR REPLACE FUNCTION census_private.tie_trace(loose census_private.trace, chosen uuid) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    -- A file's time tells only that the program had ended by then.
    earliest timestamptz := loose.started_at - CASE WHEN loose.has_own_clock THEN 60 ELSE 600 END * interval '1 s';
    latest timestamptz := loose.started_at + interval '10 s';
    is_any_user boolean := census_private.calling_viewer() IS NULL;
    condition text := CASE
        WHEN chosen IS NOT NULL THEN 'run_id = $5 AND (username = ($1).owner OR $4)'
        WHEN loose.job_id IS NOT NULL THEN 'job_id = ($1).job_id AND (username = ($1).owner OR $4)'
        ELSE 'day BETWEEN $2::date AND $3::date AND username = ($1).owner'
    END;
    candidates integer;
    best census_source.run;
    best_id uuid;
    executable text;
BEGIN
    -- A job's runs are taken by their name, then by their time, then if they are not the system's.
    EXECUTE format($query$
        WITH run AS (
            SELECT run.*, path = ($1).program AS has_path,
                regexp_replace(path, '.*/', '') = regexp_replace(($1).program, '.*/', '') AS has_name,
                started_at <= $3 AND last_started_at >= $2 AS has_time, census_private.is_system(path) AS is_system
            FROM census_source.run JOIN census_source.file ON file_id = executable_id
            WHERE %s
        ),
        ranked AS (
            SELECT *, rank() OVER (
                ORDER BY has_path IS TRUE DESC, has_name IS TRUE DESC, is_system, has_time DESC, username <> ($1).owner)
            FROM run
            WHERE $5 IS NOT NULL OR CASE
                WHEN ($1).job_id IS NULL THEN has_name AND has_time ELSE has_name OR NOT is_system END
        )
        SELECT count(DISTINCT (cluster, username, job_id, executable_id)),
            (array_agg(run_id ORDER BY launches = 0, abs(date_part('epoch', started_at - ($1).started_at))))[1]
        FROM ranked WHERE rank = 1
    $query$, condition)
    INTO candidates, best_id USING loose, earliest, latest, is_any_user, chosen;

    UPDATE census_private.trace SET is_waiting = candidates = 0 AND job_id IS NOT NULL AND run_id IS NULL
    WHERE trace_id = loose.trace_id;
    IF candidates = 0 AND chosen IS NOT NULL THEN
        RAISE 'there is no run %, or none that you may see', chosen;
    ELSIF candidates <> 1 AND loose.run_id IS NOT NULL THEN
        RETURN format('It stays tied as it was, since %s programs of job %s fit; --run names one.', candidates, loose.job_id);
    ELSIF candidates > 1 THEN
        RETURN format('It is tied to no run, since %s fit; add it again with %s--run and a run_id of census.runs.',
                      candidates, CASE WHEN loose.job_id IS NULL THEN '--job, or with ' END);
    ELSIF candidates = 0 THEN
        RETURN CASE WHEN loose.job_id IS NULL THEN 'No run of yours fits it; to tie it to one, add it again with --job.'
            ELSE format('No program of job %s is known so far; it is tied once that is collected.', loose.job_id) END;
    END IF;
    SELECT * INTO best FROM census_source.run WHERE run_id = best_id;
    SELECT path INTO executable FROM census_source.file WHERE file_id = best.executable_id;
    UPDATE census_private.trace SET
        run_id = best.run_id, build_id = census_private.note_build(best), cluster = best.cluster, job_id = best.job_id,
        program = coalesce(program, executable)
    WHERE trace_id = loose.trace_id;
    RETURN format('It is tied to the run of %s%s.', executable, ' in job ' || best.job_id);
END
$$;

CREATE OR REPLACE FUNCTION census.tie_traces() RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH waiting AS (
        SELECT trace, job_id FROM census_private.trace
        WHERE owner = census_private.caller() AND is_waiting AND added_at > now() - interval '7 days'
    )
    SELECT census_private.tie_trace(trace, NULL) FROM waiting
    WHERE job_id IN (SELECT job_id FROM census_source.run WHERE job_id = ANY (ARRAY(SELECT job_id FROM waiting)))
$$;
COMMENT ON FUNCTION census.tie_traces IS 'Ties the caller''s traces that were added before their job was collected.';
