-- Each server keeps its own traces. The head reads those of its shards only to export them.
CREATE OR REPLACE PROCEDURE census_private.gather_shard_traces()
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shard text;
    query text := 'SELECT NULL::text AS shard, NULL::text AS owner, NULL::jsonb AS trace WHERE false';
BEGIN
    FOR shard IN SELECT name FROM census_private.shard ORDER BY name LOOP
        CALL census_private.reach_shard('census_shard_' || shard, 'census', 'traces');
        query := format('%s UNION ALL SELECT %L, owner, to_jsonb(traces) FROM %I.traces', query, shard, 'census_shard_' || shard);
    END LOOP;
    EXECUTE 'CREATE OR REPLACE VIEW census_source.shard_trace AS ' || query;
END
$$;

CALL census_private.gather_shard_traces();

CREATE OR REPLACE VIEW census_body.shard_traces AS
SELECT shard, owner, trace FROM census_source.shard_trace WHERE census_access.may_see(owner);

CALL census_private.publish(
    'shard_traces',
    'One row for each trace of yours that was added on a shard. Analysts see all.', $$
    shard  The shard's name.
    owner  Who added it.
    trace  Its row of census.traces there, as an object.
$$);
