-- Makes the table or view SCHEMA.NAME of a shard readable as PLACE.NAME, with the columns that it has here.
CREATE OR REPLACE PROCEDURE census_private.reach_shard(place text, schema text, name text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE SCHEMA IF NOT EXISTS %1$I;
                    CREATE FOREIGN TABLE IF NOT EXISTS %1$I.%2$I () SERVER %1$I OPTIONS (schema_name %3$L)',
                   place, name, schema);
    EXECUTE format('ALTER FOREIGN TABLE %I.%I %s', place, name, (
        SELECT string_agg(format('ADD IF NOT EXISTS %I %s', attname, atttypid::regtype), ', ' ORDER BY attnum)
        FROM pg_attribute
        WHERE attrelid = format('%I.%I', schema, name)::regclass AND attnum > 0 AND NOT attisdropped));
END
$$;

-- Defines the views of census_source. Without shards each is just its table.
CREATE OR REPLACE PROCEDURE census_private.gather_sources()
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    source record;
    place name;
    columns text;
    query text;
BEGIN
    -- Rows with a key may be on several servers, and count once: the one that knows the most.
    -- A key also lists what follows from it, so that conditions on those columns reach the shards.
    FOR source IN
        SELECT unnest('{run, run_dlopen, run_exit, link, set_aside, usage_day, job_group, uneven_job, node_day,
                        collector, listing, scanned, detailed_run, run_function, run_point, postponed_file,
                        cluster_day, stored_use, unsummed_use, sum_change, package_sum, set_parts, file_sum, module_sum,
                        basis, signature, job_state, run_profile, run_sample, loaded_by_stamp, linked_by_stamp}'::text[]) AS name,
            NULL AS key, NULL AS preference
        UNION ALL
        VALUES
            ('file', 'file_id, stamp_id', 'census_private.is_forgotten(path), owner_uid, soname, needed'),
            ('file_name', 'file_id', 'version IS NULL, package IS NULL, origin, stem LIKE ''forgotten-%'''),
            ('file_set', 'set_id, file_ids', NULL),
            ('label', 'label_id', NULL),
            ('environment', 'environment_id', NULL),
            ('function', 'function_id', 'family'),
            ('call', 'set_id, place', 'caller'),
            ('unit', 'set_id, place', NULL),
            ('installation', 'installation_id', 'owner_uid'),
            ('claim', 'file_id, installation_id', NULL),
            ('workload', 'workload_id, uid, username, executable_id, script_id, set_id, late_set_id, more_set_ids', NULL),
            ('program_workload', 'workload_id', 'census_private.is_forgotten(executable), owner_uid'),
            ('node', 'node_id', NULL)
    LOOP
        SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) INTO columns
        FROM pg_attribute
        WHERE attrelid = ('census_private.' || source.name)::regclass AND attnum > 0 AND NOT attisdropped;
        query := format('SELECT %s FROM census_private.%I', columns, source.name);

        FOR place IN SELECT 'census_shard_' || name FROM census_private.shard ORDER BY name LOOP
            CALL census_private.reach_shard(place::text, 'census_private', source.name);
            query := format('%s UNION ALL SELECT %s FROM %I.%I', query, columns, place, source.name);
        END LOOP;

        -- A search by other columns goes through these, which have each server's row, and then looks the keys up.
        IF source.name IN ('file', 'file_name', 'label') THEN
            EXECUTE format('CREATE OR REPLACE VIEW census_source.%I AS %s', 'any_' || source.name, query);
        END IF;

        IF source.key IS NOT NULL AND EXISTS (SELECT FROM census_private.shard) THEN
            query := format('SELECT DISTINCT ON (%s) * FROM (%s) AS copies ORDER BY %s',
                            source.key, query, concat_ws(', ', source.key, source.preference));
        END IF;
        EXECUTE format('CREATE OR REPLACE VIEW census_source.%I AS %s', source.name, query);
    END LOOP;
END
$$;

CALL census_private.gather_sources();

CREATE OR REPLACE VIEW census_source.set_member AS
SELECT set_id, file_id, member.evidence
FROM census_source.file_set, unnest(file_ids, file_set.evidence) AS member (file_id, evidence);
