-- A change of a name, a link or a user's rows makes the sums of some users stale. Theirs are then made anew.

CREATE OR REPLACE FUNCTION census_private.note_sum_change() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CASE tg_table_name
    WHEN 'file', 'file_name' THEN
        INSERT INTO census_private.sum_change (id) VALUES (new.file_id);
    WHEN 'installation' THEN
        INSERT INTO census_private.sum_change (id) SELECT file_id FROM census_private.claim WHERE installation_id = new.installation_id;
    WHEN 'environment' THEN
        INSERT INTO census_private.sum_change (username)
        SELECT DISTINCT username FROM census_private.link WHERE environment_id = new.environment_id;
    ELSE
        INSERT INTO census_private.sum_change (username) SELECT old.username UNION SELECT new.username;
    END CASE;
    RETURN NULL;
END
$$;

DO $$
DECLARE
    watched record;
BEGIN
    FOR watched IN
        SELECT * FROM (VALUES
            ('file', '@path'),
            ('file_name', '@label_id, @holder_ids, @original_ids, @stem, @named_by'),
            ('installation', '@module, @prefix'),
            ('environment', '@modules'),
            ('workload', '@username, @modules'),
            ('link', '@username, @environment_id')
        ) AS each_table (name, columns)
    LOOP
        EXECUTE format('DROP TRIGGER IF EXISTS changes_sums ON census_private.%1$I;
                        CREATE TRIGGER changes_sums AFTER UPDATE ON census_private.%1$I
                        FOR EACH ROW WHEN ((%2$s) IS DISTINCT FROM (%3$s)) EXECUTE FUNCTION census_private.note_sum_change()',
                       watched.name, replace(watched.columns, '@', 'old.'), replace(watched.columns, '@', 'new.'));
    END LOOP;
END
$$;

-- The users whose sums rest on one of these files or stamps.
CREATE OR REPLACE FUNCTION census_private.users_of(ids uuid[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT username FROM file_sum WHERE file_id = ANY (ids || ARRAY(SELECT file_id FROM file WHERE stamp_id = ANY (ids)));
END
$$;

-- Those whose sums on this server are stale.
CREATE OR REPLACE FUNCTION census_private.users_of_changes() RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, census_private, pg_temp AS $$
    SELECT ARRAY(
        SELECT username FROM sum_change WHERE username IS NOT NULL
        UNION SELECT census_private.users_of((SELECT array_agg(id) FROM sum_change WHERE id IS NOT NULL)))
$$;

-- Those whose sums a report cannot use: they are stale on some server, or rest on something that another knows otherwise.
CREATE OR REPLACE FUNCTION census_source.stale_users() RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, census_source, pg_temp SET jit = off AS $$
DECLARE
    ids uuid[] := (SELECT array_agg(id) FROM sum_change WHERE id IS NOT NULL);
BEGIN
    IF EXISTS (SELECT FROM census_private.shard) THEN
        ids := ids || ARRAY(
            WITH doubtful AS (SELECT id, value FROM basis WHERE may_differ)
            SELECT id
            FROM (TABLE doubtful UNION ALL SELECT id, value FROM basis WHERE NOT may_differ AND id = ANY (ARRAY(SELECT id FROM doubtful)))
                AS known
            GROUP BY id
            HAVING min(value) < max(value));
    END IF;
    RETURN ARRAY(SELECT username FROM sum_change WHERE username IS NOT NULL UNION SELECT census_private.users_of(ids));
END
$$;
GRANT EXECUTE ON FUNCTION census_source.stale_users TO PUBLIC;
