-- The functions in the schema census run with its owner's rights. These tell them who has called.

CREATE OR REPLACE FUNCTION census_private.caller() RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(nullif(current_setting('role'), 'none'), session_user::text) COLLATE "default"
$$;

CREATE OR REPLACE FUNCTION census_private.caller_owns_database() RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_has_role(census_private.caller(), nspowner, 'USAGE') FROM pg_namespace WHERE nspname = 'census_private'
$$;

-- The user to whose rows the caller is confined; NULL if they see everyone's.
CREATE OR REPLACE FUNCTION census_private.calling_viewer() RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT census_access.confined_to(census_private.caller())
$$;

-- A trace that the caller may see, or with `to_change` change; else an error.
CREATE OR REPLACE FUNCTION census_private.permitted_trace(id integer, to_change boolean)
RETURNS census_private.trace
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller text := census_private.caller();
    trace census_private.trace;
BEGIN
    SELECT * INTO trace FROM census_private.trace AS stored
    WHERE trace_id = id AND census_access.may_see_trace(census_private.calling_viewer(), owner, is_public, shared_with);
    IF NOT FOUND THEN
        RAISE 'there is no trace %, or none that you may see', id;
    ELSIF to_change AND trace.owner <> caller AND NOT census_private.caller_owns_database() THEN
        RAISE 'trace % belongs to %, and only they may change it', id, trace.owner;
    END IF;
    RETURN trace;
END
$$;
