-- `options` is an object of libpq's options. Returns how the shard differs from what it must be, if it does.
CREATE OR REPLACE FUNCTION census_private.add_shard(shard_name text, options jsonb) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    place name := 'census_shard_' || shard_name;
    own_identity uuid := (SELECT census_private.id_of(secret::text) FROM census_private.site);
    own_version integer := (SELECT max(version) FROM census_private.migration);
    its_identity uuid;
    its_version integer;
BEGIN
    IF shard_name IN (SELECT name FROM census_private.shard) THEN
        RETURN 'that name is taken; remove the shard first, or choose another';
    END IF;
    PERFORM set_config('role', pg_get_userbyid(nspowner), true) FROM pg_namespace WHERE nspname = 'census_private';
    CREATE EXTENSION IF NOT EXISTS postgres_fdw SCHEMA census_private;
    EXECUTE format('CREATE SERVER %I FOREIGN DATA WRAPPER postgres_fdw OPTIONS (%s)', place, (
        SELECT string_agg(format('%I %L', key, value), ', ')
        FROM jsonb_each_text('{"fetch_size": 10000, "updatable": false, "connect_timeout": 10}' || options)
        WHERE key NOT IN ('user', 'password')));
    -- The views read with their owner's rights, so only the owner has a way there.
    EXECUTE format('CREATE USER MAPPING FOR CURRENT_USER SERVER %I', place) || coalesce((
        SELECT ' OPTIONS (' || string_agg(format('%I %L', key, value), ', ') || ')'
        FROM jsonb_each_text(options) WHERE key IN ('user', 'password')), '');
    EXECUTE format('CREATE SCHEMA %1$I;
                    CREATE FOREIGN TABLE %1$I.site (secret bytea) SERVER %1$I OPTIONS (schema_name ''census_private'');
                    CREATE FOREIGN TABLE %1$I.migration (version integer) SERVER %1$I OPTIONS (schema_name ''census_private'')',
                   place);
    EXECUTE format('SELECT max(version) FROM %I.migration', place) INTO its_version;
    IF its_version < own_version THEN
        RETURN 'its schema is older; run ''libcensus db migrate'' there';
    END IF;
    EXECUTE format('SELECT census_private.id_of(secret::text) FROM %I.site', place) INTO its_identity;
    IF its_identity = own_identity OR its_identity IN (SELECT identity FROM census_private.shard) THEN
        RETURN 'it is this database, one of its shards, or a copy of either, so its rows would count twice';
    END IF;
    INSERT INTO census_private.shard VALUES (shard_name, its_identity);
    CALL census_private.gather_sources();
    CALL census_private.gather_shard_traces();
    RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION census_private.remove_shard(shard_name text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM census_private.shard WHERE name = shard_name;
    IF NOT FOUND THEN
        RETURN 'there is no such shard; census.site lists them';
    END IF;
    CALL census_private.gather_sources();
    CALL census_private.gather_shard_traces();
    EXECUTE format('DROP SCHEMA %1$I CASCADE; DROP SERVER %1$I CASCADE', 'census_shard_' || shard_name);
    RETURN NULL;
END
$$;

-- How to reach each shard directly, in the options that libpq knows as `keywords`.
CREATE OR REPLACE FUNCTION census_private.shard_addresses(keywords text[])
RETURNS TABLE (name text, identity uuid, connection text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT name, identity, (
        SELECT string_agg(format($f$%s='%s'$f$, option_name, regexp_replace(option_value, $re$['\\]$re$, '\\\&', 'g')), ' ')
        FROM pg_options_to_table(ARRAY['user=' || current_user] || srvoptions || umoptions)
        WHERE option_name = ANY (keywords))
    FROM census_private.shard
    JOIN pg_foreign_server ON srvname = 'census_shard_' || name
    LEFT JOIN pg_user_mappings ON srvid = pg_foreign_server.oid AND usename = current_user
    ORDER BY name
$$;

REVOKE ALL ON FUNCTION census_private.shard_addresses FROM PUBLIC;
