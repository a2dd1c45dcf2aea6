-- The functions of this directory name their tables without a schema. Called with the search path
-- census_private, they read this server's rows; with census_source, those of the shards too.
-- They fetch by arrays of keys and then hash, so their cost follows their arguments whatever the statistics say.

-- Makes census_source.NAME, through which any reader's view may call census_private.NAME on all servers.
CREATE OR REPLACE PROCEDURE census_private.offer_to_views(name name, rows integer)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own pg_proc := (SELECT p FROM pg_proc AS p WHERE pronamespace = 'census_private'::regnamespace AND proname = name);
BEGIN
    EXECUTE format($function$
        CREATE OR REPLACE FUNCTION census_source.%1$I(%2$s) RETURNS %3$s
        LANGUAGE plpgsql STABLE ROWS %4$s SECURITY DEFINER SET search_path = pg_catalog, census_source, pg_temp
        SET jit = off SET enable_seqscan = off SET enable_nestloop = off SET plan_cache_mode = force_generic_plan
        SET work_mem = '32MB'
        AS 'BEGIN RETURN QUERY SELECT * FROM census_private.%1$I(%5$s); END';
        GRANT EXECUTE ON FUNCTION census_source.%1$I TO PUBLIC; -- for the views, which alone can name it
    $function$, name, pg_get_function_arguments(own.oid), pg_get_function_result(own.oid), rows,
        (SELECT string_agg('$' || number, ', ') FROM generate_series(1, own.pronargs) AS number));
END
$$;
