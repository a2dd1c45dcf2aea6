-- What `libcensus trace show` prints. Through the views, a user would read every trace that they may
-- see. These read as the owner, and only the traces that use_trace permits.
-- Each OFFSET 0 makes one probe of an index for each trace, and not a join with a whole view.

CREATE OR REPLACE FUNCTION census.traces_as_json(ids jsonb) RETURNS text
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    WITH asked AS (
        SELECT census.use_trace(id::integer) AS id, place
        FROM jsonb_array_elements_text(ids) WITH ORDINALITY AS listed (id, place)
    )
    SELECT jsonb_pretty(jsonb_agg(to_jsonb(trace) || jsonb_build_object(
        'functions', ARRAY(
            SELECT to_jsonb(row) - 'trace_id' FROM census.trace_functions AS row WHERE trace_id = id
            ORDER BY exclusive_seconds DESC, function),
        'metrics', ARRAY(SELECT to_jsonb(row) - 'trace_id' FROM census.trace_metrics AS row WHERE trace_id = id ORDER BY metric)
    ) ORDER BY place))
    FROM asked, LATERAL (SELECT * FROM census.traces WHERE trace_id = id OFFSET 0) AS trace
$$;
COMMENT ON FUNCTION census.traces_as_json IS 'These traces, each with its functions and metrics.';

CREATE OR REPLACE FUNCTION census.traces_side_by_side(ids jsonb) RETURNS TABLE (heading text, cells json)
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    WITH asked AS (
        SELECT census.use_trace(id::integer) AS id, place
        FROM jsonb_array_elements_text(ids) WITH ORDINALITY AS listed (id, place)
    ),
    trace AS (SELECT * FROM asked, LATERAL (SELECT * FROM census.traces WHERE trace_id = id OFFSET 0) AS trace),
    timed AS (
        SELECT *, rank() OVER (PARTITION BY place ORDER BY exclusive_seconds DESC, function)
        FROM asked, LATERAL (SELECT * FROM census.trace_functions WHERE trace_id = id AND calls > 0 OFFSET 0) AS own
    ),
    cell (part, rank, label, place, value) AS (
        SELECT 1, rank, label, place, nullif(value, '')
        FROM trace, unnest(
            ARRAY['owner', 'path', 'program', 'cluster', 'job', 'run', 'compilers', 'creator', 'started', 'seconds',
                  'locations', 'processes', 'nodes', 'system', 'paradigms', 'events', 'regions', 'size', 'tags', 'note',
                  'licence', 'shared with', 'statistics'],
            ARRAY[owner, path, program, cluster, job_id, run_id::text, array_to_string(compilers, ', '), creator,
                  to_char(started_at, 'YYYY-MM-DD"T"HH24:MI:SS"Z"'), round(seconds::numeric, 6)::text, locations::text,
                  processes::text, nodes::text, system_tree[1], array_to_string(paradigms, ', '), events::text,
                  regions::text, pg_size_pretty(bytes), array_to_string(tags, ', '), note, licence,
                  CASE WHEN is_public THEN 'everyone' ELSE array_to_string(shared_with, ', ') END,
                  CASE WHEN NOT has_statistics THEN 'not read' END]
        ) WITH ORDINALITY AS fact (label, value, rank)
        UNION ALL
        SELECT 2, 0, 'package ' || split_part(package, '/', 1), place,
            string_agg(coalesce(substring(package FROM '/(.*)'), 'yes'), ', ')
        FROM trace, unnest(packages) AS package
        GROUP BY 3, 4
        UNION ALL
        SELECT 3, 0, key, place, value FROM trace, jsonb_each_text(settings)
        WHERE EXISTS (SELECT FROM trace AS other WHERE other.settings ->> key <> value)
        UNION ALL
        SELECT 4, rank, 'function ' || function, place, format(
            '%s s own, %s s in all, %s call%s', round(exclusive_seconds::numeric, 6), round(inclusive_seconds::numeric, 6),
            calls, CASE WHEN calls > 1 THEN 's' END)
        FROM timed WHERE function IN (SELECT function FROM timed WHERE rank <= 10)
        UNION ALL
        SELECT 5, 0, concat('metric ', metric, ' (' || unit || ')'), place, coalesce(
            'total ' || total, format('%s to %s, mean %s', least_value, most_value, round(mean_value::numeric, 3)))
        FROM asked, LATERAL (SELECT * FROM census.trace_metrics WHERE trace_id = id OFFSET 0) AS own
    )
    SELECT label, (
        SELECT json_agg((SELECT min(value) FROM cell WHERE label = line.label AND place = asked.place) ORDER BY place) FROM asked
    )
    FROM (SELECT part, label, min(rank) AS rank FROM cell WHERE value IS NOT NULL GROUP BY part, label) AS line
    ORDER BY part, rank, label
$$;
COMMENT ON FUNCTION census.traces_side_by_side IS
    'A heading, and an array with a value for each of these traces. Of the settings, only those that differ.';
