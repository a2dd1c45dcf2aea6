-- A change of the catalogue notes which files it may concern. Only those are then named anew.

CREATE OR REPLACE FUNCTION census_private.note_list_change() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    line jsonb := to_jsonb(coalesce(new, old));
BEGIN
    INSERT INTO census_private.catalog_change (catalog_version, expression, owner_uid)
    SELECT catalog_version + 1, CASE
        WHEN tg_table_name = 'site_convention' THEN ''
        ELSE line ->> 'expression'
    END, (line ->> 'uid')::bigint
    FROM census_private.site;
    RETURN NULL;
END
$$;

DO $$
DECLARE
    list text;
BEGIN
    FOREACH list IN ARRAY '{path_pattern, staff, site_convention}'::text[] LOOP
        EXECUTE format('DROP TRIGGER IF EXISTS renames ON census_private.%1$I;
                        CREATE TRIGGER renames AFTER INSERT OR DELETE ON census_private.%1$I
                        FOR EACH ROW EXECUTE FUNCTION census_private.note_list_change()', list);
    END LOOP;
END
$$;

-- Lists the files that the changes up to a version concern. The loads that knew none of them must have ended.
CREATE OR REPLACE FUNCTION census_private.queue_renaming(version bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    paths text[];
    expressions text[];
    uids bigint[];
    wanted text;
BEGIN
    WITH change AS (DELETE FROM census_private.catalog_change WHERE catalog_version <= queue_renaming.version RETURNING *)
    SELECT array_agg(DISTINCT path) FILTER (WHERE path IS NOT NULL),
        array_agg(DISTINCT expression) FILTER (WHERE expression IS NOT NULL),
        array_agg(DISTINCT owner_uid) FILTER (WHERE owner_uid IS NOT NULL)
    INTO paths, expressions, uids
    FROM change;

    INSERT INTO census_private.file_to_rename
    SELECT file_id
    FROM unnest(paths) AS changed, LATERAL (
        SELECT file_id FROM census_private.file
        WHERE census_private.path_key(path) = census_private.path_key(changed)
            OR census_private.path_key(path) BETWEEN census_private.path_key(changed || '/') AND census_private.path_key(changed || '0')
        OFFSET 0 -- one probe of the index for each path
    ) AS file
    UNION
    SELECT file_id FROM census_private.file WHERE owner_uid = ANY (uids)
    ON CONFLICT DO NOTHING;

    FOREACH wanted IN ARRAY coalesce(expressions, '{}') LOOP
        INSERT INTO census_private.file_to_rename SELECT file_id FROM census_private.file WHERE path ~ wanted ON CONFLICT DO NOTHING;
    END LOOP;

    -- A copy has no name if it was loaded at the same moment as its original.
    INSERT INTO census_private.file_to_rename
    SELECT file_id FROM census_private.file_name
    WHERE rank IS NULL AND named_by IS NULL AND NOT is_system
        AND content IN (SELECT content FROM census_private.file_name WHERE rank IS NOT NULL)
    ON CONFLICT DO NOTHING;
END
$$;

-- One step. Returns how many files it has named; NULL if none was left.
CREATE OR REPLACE FUNCTION census_private.rename_next_files() RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids uuid[] := ARRAY(SELECT file_id FROM census_private.file_to_rename ORDER BY file_id LIMIT 1000);
BEGIN
    -- A load may be claiming these too.
    PERFORM FROM census_private.postponed_file WHERE file_id = ANY (ids) FOR UPDATE NOWAIT;
    PERFORM census_private.name_files(ids);
    DELETE FROM census_private.file_to_rename WHERE file_id = ANY (ids);
    RETURN nullif(cardinality(ids), 0);
END
$$;
