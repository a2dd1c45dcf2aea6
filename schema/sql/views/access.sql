-- The three roles, and all that they may do. Roles belong to the server, so an owner who may not
-- create them goes without until an administrator has.
DO $$
DECLARE
    role name;
    functions text;
BEGIN
    FOREACH role IN ARRAY '{census_collector, census_analyst, census_user}'::name[] LOOP
        BEGIN
            CONTINUE WHEN to_regrole(role) IS NOT NULL;
            EXECUTE format('CREATE ROLE %I', role);
        EXCEPTION WHEN insufficient_privilege OR duplicate_object OR unique_violation THEN
            NULL;
        END;
    END LOOP;

    IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'census_collector') THEN
        GRANT USAGE ON SCHEMA census_load TO census_collector;
        GRANT INSERT ON ALL TABLES IN SCHEMA census_load TO census_collector;
        REVOKE ALL ON census_load.listing, census_load.scanned FROM census_collector;
        GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA census_load TO census_collector;
    END IF;

    -- Only these functions let users write. Each sets or checks the owner.
    SELECT string_agg(oid::regprocedure::text, ', ') INTO functions FROM pg_proc
    WHERE pronamespace = 'census'::regnamespace AND prosecdef AND proname LIKE '%trace%'
        AND proowner = (SELECT nspowner FROM pg_namespace WHERE nspname = 'census');
    EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', functions);
    GRANT EXECUTE ON FUNCTION census_private.confined_rows TO PUBLIC; -- for the views, which alone can name it

    -- Each view that census_private.publish has made keeps a member of census_user to their own rows.
    FOR role IN SELECT rolname FROM pg_roles WHERE rolname IN ('census_analyst', 'census_user') LOOP
        EXECUTE format('GRANT USAGE ON SCHEMA census TO %I', role);
        EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO %I', functions, role);
        EXECUTE format('GRANT SELECT ON %s TO %I', (
            SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
            WHERE relnamespace = 'census'::regnamespace AND 'security_barrier=true' = ANY (reloptions)
                AND relowner = (SELECT nspowner FROM pg_namespace WHERE nspname = 'census')
        ), role);
    END LOOP;
END
$$;
