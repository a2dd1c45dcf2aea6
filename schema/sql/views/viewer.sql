-- Who may see which rows. No other place decides that.

-- The user to whose rows a role is confined; NULL if it sees everyone's. So that an owner's direct
-- grant holds, a role outside all three that may use the schema sees everyone's too.
CREATE OR REPLACE FUNCTION census_access.confined_to(role name) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pg_has_role(role, (SELECT nspowner FROM pg_namespace WHERE nspname = 'census_private'), 'USAGE')
        OR pg_has_role(role, to_regrole('census_analyst'), 'USAGE')
        OR (has_schema_privilege(role, 'census', 'USAGE')
            AND pg_has_role(role, to_regrole('census_user'), 'MEMBER') IS NOT TRUE)
    THEN
        RETURN NULL;
    END IF;
    RETURN role;
END
$$;

-- The same for the role in force. One that sees everything can ask for one user's view, which is
-- how census_private.confined_rows reads on a user's behalf.
CREATE OR REPLACE FUNCTION census_access.viewer() RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN coalesce(census_access.confined_to(current_user), nullif(current_setting('census.viewer', true), ''));
END
$$;

-- The viewer when the query was planned: it is called immutable so that the planner puts its value
-- in. A plan may be kept for another role, so each view checks viewer() again when it runs.
CREATE OR REPLACE FUNCTION census_access.planned_viewer() RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN census_access.viewer();
END
$$;

CREATE OR REPLACE FUNCTION census_access.sees_all() RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT census_access.planned_viewer() IS NULL
$$;

CREATE OR REPLACE FUNCTION census_access.may_see(username text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT census_access.sees_all() OR username = census_access.planned_viewer()
$$;

-- NULL for everyone.
CREATE OR REPLACE FUNCTION census_access.visible_users() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN NOT census_access.sees_all() THEN ARRAY[census_access.planned_viewer()] END
$$;

CREATE OR REPLACE FUNCTION census_access.may_see_trace(viewer text, owner text, is_public boolean, shared_with text[])
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT viewer IS NULL OR viewer = owner OR is_public OR viewer = ANY (shared_with)
$$;

GRANT USAGE ON SCHEMA census_access TO PUBLIC;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA census_access TO PUBLIC;
