-- Where a collector goes on reading a segment.
CREATE OR REPLACE FUNCTION census_load.loaded_bytes(id uuid) RETURNS bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce((SELECT loaded_bytes FROM census_private.segment WHERE segment_id = id), 0)
$$;

REVOKE ALL ON FUNCTION census_load.loaded_bytes FROM PUBLIC;
