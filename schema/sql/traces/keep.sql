-- Where a trace is, and who may see it.
CREATE OR REPLACE FUNCTION census_private.place_of(trace census_private.trace) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_build_object(
        'trace_id', trace.trace_id, 'path', trace.path, 'store_name', trace.store_name,
        'is_shared', trace.is_public OR trace.shared_with <> '{}',
        'readers', CASE
            WHEN trace.is_public THEN 'shared with everyone'
            WHEN trace.shared_with <> '{}' THEN 'shared with ' || array_to_string(trace.shared_with, ', ')
            ELSE 'private' END)
$$;

CREATE OR REPLACE FUNCTION census.known_trace(given jsonb) RETURNS jsonb
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT census_private.place_of(trace) || jsonb_build_object('files', content.files)
    FROM census_private.trace JOIN census_private.trace_content AS content USING (trace_id)
    WHERE owner = census_private.caller() AND fingerprint = (SELECT census_private.fingerprint_of(given))
$$;
COMMENT ON FUNCTION census.known_trace IS 'The place and the files of the caller''s trace that these files are of, if there is one.';

CREATE OR REPLACE FUNCTION census.trace_files(id integer, to_change boolean) RETURNS jsonb
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT census_private.place_of(census_private.permitted_trace(id, to_change))
        || jsonb_build_object('files', (SELECT files FROM census_private.trace_content WHERE trace_id = id))
$$;
COMMENT ON FUNCTION census.trace_files IS 'The place and the files of a trace that the caller may see, or change.';

CREATE OR REPLACE FUNCTION census.use_trace(id integer) RETURNS integer
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT census_private.permitted_trace(id, false);
    -- One reader's open transaction must not hold up the next reader.
    UPDATE census_private.trace SET last_used_at = now()
    WHERE trace_id = (SELECT trace_id FROM census_private.trace WHERE trace_id = id FOR NO KEY UPDATE SKIP LOCKED);
    SELECT id;
$$;
COMMENT ON FUNCTION census.use_trace IS 'Notes that the caller has used a trace.';

CREATE OR REPLACE FUNCTION census.share_trace(id integer, users text[], everyone boolean, revoke boolean)
RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    changed census_private.trace := census_private.permitted_trace(id, true);
    unknown text := (
        SELECT min(name) FROM unnest(users) AS name WHERE name NOT IN (SELECT rolname FROM pg_roles WHERE rolcanlogin));
    is_for_all boolean := revoke AND NOT everyone AND users = '{}';
BEGIN
    IF unknown IS NOT NULL AND NOT revoke THEN
        RAISE 'no user "%" may log in here; check the name, or ask the staff to let them in', unknown;
    END IF;
    UPDATE census_private.trace SET
        is_public = CASE WHEN everyone OR is_for_all THEN NOT revoke ELSE is_public END,
        shared_with = ARRAY(
            SELECT DISTINCT name FROM unnest(shared_with || users) AS name
            WHERE NOT is_for_all AND NOT (revoke AND name = ANY (users))
            ORDER BY 1)
    WHERE trace_id = id
    RETURNING * INTO changed;
    RETURN census_private.place_of(changed);
END
$$;
COMMENT ON FUNCTION census.share_trace IS 'Lets users, or everyone, see a trace of the caller''s; or revokes that.';

-- What no trace refers to any more.
CREATE OR REPLACE FUNCTION census_private.drop_unused_trace_names() RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    LOCK census_private.trace_lock IN EXCLUSIVE MODE;
    DELETE FROM census_private.trace_name_set WHERE NOT EXISTS (SELECT FROM census_private.trace WHERE name_set_id = set_id);
    DELETE FROM census_private.trace_name
    WHERE NOT EXISTS (SELECT FROM census_private.trace_name_set WHERE name_id = trace_name.name_id);
$$;

CREATE OR REPLACE FUNCTION census.remove_trace(id integer) RETURNS integer
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT census_private.permitted_trace(id, true);
    DELETE FROM census_private.trace WHERE trace_id = id RETURNING id;
$$;
COMMENT ON FUNCTION census.remove_trace IS 'Removes a trace of the caller''s from the database, and touches no file.';
