-- The same wherever a trace is moved or copied to: the anchor file, whose id is random, and the definitions.
CREATE OR REPLACE FUNCTION census_private.fingerprint_of(files jsonb) RETURNS uuid
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT census_private.id_of(string_agg(concat(file ->> 'size', file ->> 'sample'), ',' ORDER BY place))
    FROM jsonb_array_elements(files) WITH ORDINALITY AS listed (file, place)
    WHERE file ->> 'name' ~ '^[^/]*[.](otf2|def)$'
$$;

CREATE OR REPLACE FUNCTION census_private.texts_of(list jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT item FROM jsonb_array_elements_text(list) AS item WHERE item IS NOT NULL)
$$;

CREATE OR REPLACE FUNCTION census_private.trace_name_id(name text) RETURNS bigint
LANGUAGE sql STABLE AS $$
    SELECT census_private.short_id_of(convert_to(name, 'UTF8'))
$$;

-- A set of names is stored once, for all traces that have it.
CREATE OR REPLACE FUNCTION census_private.note_names(names text[]) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    id bigint := census_private.trace_name_id(ARRAY(SELECT DISTINCT unnest(names) ORDER BY 1)::text);
BEGIN
    IF NOT EXISTS (SELECT FROM census_private.trace_name_set WHERE set_id = id) THEN
        INSERT INTO census_private.trace_name
        SELECT DISTINCT census_private.trace_name_id(name), name, substring(name FROM '([^ *&(]+)\(')
        FROM unnest(names) AS name ORDER BY 1
        ON CONFLICT DO NOTHING;
        INSERT INTO census_private.trace_name_set
        SELECT DISTINCT census_private.trace_name_id(name), id FROM unnest(names) AS name ORDER BY 1
        ON CONFLICT DO NOTHING;
    END IF;
    RETURN id;
END
$$;

CREATE OR REPLACE FUNCTION census_private.note_statistics(id integer, given jsonb) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM census_private.trace_function WHERE trace_id = id;
    DELETE FROM census_private.trace_metric WHERE trace_id = id;
    INSERT INTO census_private.trace_function
    SELECT id, census_private.trace_name_id(function), calls, inclusive_seconds, exclusive_seconds
    FROM jsonb_to_recordset(given -> 'functions')
        AS listed (function text, calls bigint, inclusive_seconds float8, exclusive_seconds float8);
    INSERT INTO census_private.trace_metric
    SELECT id, samples, least_value, most_value, mean_value, total, metric, unit
    FROM jsonb_populate_recordset(NULL::census_private.trace_metric, given -> 'metrics');
    UPDATE census_private.trace SET
        has_statistics = true,
        name_set_id = census_private.note_names(ARRAY(SELECT jsonb_array_elements(given -> 'functions') ->> 'function'))
    WHERE trace_id = id;
$$;

CREATE OR REPLACE FUNCTION census.add_trace(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    new census_private.trace := jsonb_populate_record(NULL::census_private.trace, given - 'run_id');
    modified timestamptz := to_timestamp((given #>> '{files, 0, modified}')::bigint);
    stored census_private.trace;
    is_new boolean;
    keeps_copy boolean := (given -> 'keeps_copy' = 'true') IS TRUE AND new.store_name IS NULL;
    job text := regexp_replace(nullif(btrim(new.job_id, E' \t\r\n'), ''), '^([0-9]+)[.]([0-9]+|batch)$', '\1'); -- without a step
    tie text := 'It stays tied to its run.';
BEGIN
    IF given ->> 'run_id' !~* '^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$' THEN
        RAISE '% is no run_id of census.runs', given ->> 'run_id';
    END IF;
    LOCK census_private.trace_lock IN ROW SHARE MODE;
    INSERT INTO census_private.trace (
        owner, fingerprint, started_at, has_own_clock, seconds, bytes, events, locations, processes, nodes, regions,
        path, paradigms, program, creator, description
    ) VALUES (
        census_private.caller(), census_private.fingerprint_of(given -> 'files'),
        coalesce(new.started_at, modified - least(new.seconds, 1e9) * interval '1 s'), new.started_at IS NOT NULL,
        least(new.seconds, 1e10), 0, new.events, new.locations, new.processes, new.nodes, new.regions, new.path,
        ARRAY(SELECT unnest(new.paradigms) ORDER BY 1),
        coalesce(new.program, nullif(given #>> '{settings, SCOREP_EXECUTABLE}', '')), new.creator, new.description
    )
    ON CONFLICT (owner, fingerprint) DO NOTHING;
    is_new := FOUND;

    UPDATE census_private.trace SET
        last_used_at = now(),
        bytes = (SELECT sum((file ->> 'size')::bigint) FROM jsonb_array_elements(given -> 'files') AS file),
        path = CASE WHEN keeps_copy THEN path ELSE new.path END,
        store_name = CASE WHEN keeps_copy THEN store_name ELSE new.store_name END,
        tags = ARRAY(SELECT DISTINCT tag FROM unnest(tags || new.tags) AS tag WHERE tag <> '' ORDER BY 1),
        note = nullif(coalesce(new.note, note), ''),
        licence = nullif(coalesce(new.licence, licence), ''),
        name_set_id = coalesce(name_set_id, CASE WHEN NOT given ? 'functions'
            THEN census_private.note_names(census_private.texts_of(given -> 'defined')) END),
        job_id = CASE WHEN run_id IS NULL THEN coalesce(job, job_id) ELSE job_id END
    WHERE owner = census_private.caller() AND fingerprint = census_private.fingerprint_of(given -> 'files')
    RETURNING * INTO stored;

    INSERT INTO census_private.trace_content AS old
    VALUES (stored.trace_id, given -> 'settings', census_private.texts_of(given -> 'system_tree'), given -> 'files')
    ON CONFLICT (trace_id) DO UPDATE SET settings = excluded.settings, files = excluded.files
    WHERE stored.path = new.path;
    IF given ? 'functions' THEN
        PERFORM census_private.note_statistics(stored.trace_id, given);
    END IF;
    IF stored.run_id IS NULL OR given ? 'run_id' OR job IS DISTINCT FROM stored.job_id AND job IS NOT NULL THEN
        stored.job_id := coalesce(job, stored.job_id);
        tie := census_private.tie_trace(stored, (given ->> 'run_id')::uuid);
    END IF;
    RETURN jsonb_build_object('trace_id', stored.trace_id, 'is_new', is_new, 'tie', tie);
END
$$;
COMMENT ON FUNCTION census.add_trace IS 'Adds or updates a trace of the caller''s, as libcensus trace add describes it.';
