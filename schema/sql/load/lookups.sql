-- The little that a collector may ask of the tables.

-- Where it goes on reading a segment.
CREATE OR REPLACE FUNCTION census_load.loaded_bytes(id uuid) RETURNS bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce((SELECT loaded_bytes FROM census_private.segment WHERE segment_id = id), 0)
$$;

-- The day of a run whose id it knows, counted from 1970; NULL if that is not loaded.
CREATE OR REPLACE FUNCTION census_load.day_of_run(id uuid) RETURNS integer
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT min(day) - date '1970-01-01' FROM census_private.run_row WHERE run_id = id
$$;

REVOKE ALL ON FUNCTION census_load.loaded_bytes, census_load.day_of_run FROM PUBLIC;
