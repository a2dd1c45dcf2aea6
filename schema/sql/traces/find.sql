-- The traces that the caller may see, and that answer to each filter. `question` has an array for each of
-- words, paradigm, ranges, function, package, compiler, tag and user. The query is written for those that are
-- given, so that each gets a plan of its own.
CREATE OR REPLACE FUNCTION census_private.matching_traces(question jsonb) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'SELECT * FROM census_private.trace WHERE true' || coalesce(string_agg(' AND ' || condition, ''), '')
    FROM (
        SELECT format('census_access.may_see_trace(%L, owner, is_public, shared_with)', census_private.calling_viewer())
        UNION ALL
        SELECT format('owner = ANY (%L)', census_private.texts_of(question -> 'user')) WHERE question -> 'user' <> '[]'
        UNION ALL
        SELECT format('locations BETWEEN %s AND %s', (range ->> 0)::integer, (range ->> 1)::integer)
        FROM jsonb_array_elements(question -> 'ranges') AS range
        UNION ALL
        SELECT format('lower(%L) = ANY (lower(%I::text)::text[])', value, list)
        FROM (VALUES ('paradigm', 'paradigms'), ('tag', 'tags')) AS filter (key, list),
            unnest(census_private.texts_of(question -> key)) AS value
        UNION ALL
        SELECT format($c$strpos(lower(concat_ws(' ', note, array_to_string(tags, ' '), program, path, licence,
                                               creator, description, job_id)), lower(%L)) > 0$c$, word)
        FROM unnest(census_private.texts_of(question -> 'words')) AS word
        UNION ALL
        SELECT format($c$name_set_id IN (SELECT set_id FROM census_private.trace_name_set WHERE name_id = ANY (%L))$c$,
            ARRAY(SELECT name_id FROM census_private.trace_name WHERE name LIKE pattern OR bare_name LIKE pattern))
        FROM unnest(census_private.texts_of(question -> 'function')) AS typed,
            translate(regexp_replace(typed, '[\\%_]', '\\\&', 'g'), '*?', '%_') AS pattern
        UNION ALL
        SELECT format('build_id IN (SELECT build_id FROM census_private.trace_build WHERE files && %L)', ARRAY(
            SELECT DISTINCT file_id FROM census_source.file_name, unnest(own_ids) AS own_id
            WHERE own_id IN (
                SELECT installation_id FROM census_private.ranked_installation
                WHERE census_private.is_asked_package(package, alias, version,
                    census_private.name_key(substring(typed FROM '^[^/@]+')), lower(substring(typed FROM '[/@](.+)'))))))
        FROM unnest(census_private.texts_of(question -> 'package')) AS typed
        UNION ALL
        SELECT format($c$build_id IN (SELECT build_id FROM census_private.trace_build WHERE unit_set_id IN (
            SELECT set_id FROM census_source.unit WHERE census_private.is_asked_package(compiler, NULL, version, %L, %L)))$c$,
            census_private.name_key(split_part(typed, '/', 1)), lower(substring(typed FROM '/(.+)')))
        FROM unnest(census_private.texts_of(question -> 'compiler')) AS typed
    ) AS given (condition)
$$;

CREATE OR REPLACE FUNCTION census.find_traces(question jsonb, top bigint)
RETURNS TABLE (
    trace_id integer, owner text, started_at timestamptz, locations integer, seconds double precision, bytes bigint,
    paradigms text, tags text, job_id text, program text, path text
)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off SET work_mem = '128MB' AS $$
BEGIN
    RETURN QUERY EXECUTE format($query$
        SELECT trace_id, owner, started_at, locations, round(seconds::numeric, 6)::float8, bytes,
            nullif(array_to_string(paradigms, ', '), ''), nullif(array_to_string(tags, ', '), ''), job_id, program, path
        FROM (%s ORDER BY trace_id DESC LIMIT $1) AS found
    $query$, census_private.matching_traces(question)) USING top;
END
$$;
COMMENT ON FUNCTION census.find_traces IS 'What libcensus trace find lists, the latest added first.';

CREATE OR REPLACE FUNCTION census.trace_facets(question jsonb, top bigint)
RETURNS TABLE (filter text, value text, traces bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off SET work_mem = '128MB' AS $$
BEGIN
    RETURN QUERY EXECUTE format($query$
        WITH found AS (SELECT owner, paradigms, tags, locations, build_id, name_set_id FROM (%s) AS trace),
        build AS (
            SELECT * FROM (SELECT build_id, count(*) FROM found GROUP BY 1) AS counted
            JOIN census_private.trace_build USING (build_id)
        ),
        facet (place, filter, value, traces) AS (
            SELECT 1, '--paradigm', paradigm, sum(count)
            FROM (SELECT paradigms, count(*) FROM found GROUP BY 1) AS counted, unnest(paradigms) AS paradigm GROUP BY 3
            UNION ALL
            SELECT 2, '--locations', locations::text, count(*) FROM found GROUP BY locations
            UNION ALL
            SELECT 3, '--package', name, sum(count)
            FROM (
                SELECT DISTINCT build_id, count, concat_ws('/', package, version) AS name
                FROM (SELECT build_id, count, unnest(files) AS file_id FROM build) AS used
                JOIN census_source.file_name USING (file_id)
                WHERE package IS NOT NULL
            ) AS named GROUP BY 3
            UNION ALL
            SELECT 4, '--compiler', name, sum(count)
            FROM (
                SELECT DISTINCT build_id, count, concat_ws('/', compiler, version) AS name
                FROM build JOIN census_source.unit ON set_id = unit_set_id
            ) AS named GROUP BY 3
            UNION ALL
            SELECT 5, '--tag', tag, sum(count)
            FROM (SELECT tags, count(*) FROM found GROUP BY 1) AS counted, unnest(tags) AS tag GROUP BY 3
            UNION ALL
            SELECT 6, '--user', owner, count(*) FROM found GROUP BY 3
        )
        SELECT filter, value, traces::bigint
        FROM (
            -- Those that every trace has narrow nothing, and come last.
            SELECT *, row_number() OVER (
                PARTITION BY place ORDER BY traces = (SELECT count(*) FROM found), traces DESC, value) AS rank
            FROM facet
        ) AS ranked
        WHERE rank <= $1
        ORDER BY place, rank
    $query$, census_private.matching_traces(question)) USING top;
END
$$;
COMMENT ON FUNCTION census.trace_facets IS 'For each filter, the values that the traces found have most often.';
