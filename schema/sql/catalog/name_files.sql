-- A forgotten file keeps its name, since its path is gone.
CREATE OR REPLACE FUNCTION census_private.keeps_its_name(name census_private.file_name) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT name.stem LIKE 'forgotten-%'
        OR census_private.is_forgotten((SELECT path FROM census_private.file WHERE file_id = name.file_id))
$$;

-- Works out the names of these files anew, and of their copies.
-- Tables are probed whatever the statistics say, since one load may multiply their size.
CREATE OR REPLACE FUNCTION census_private.name_files(ids uuid[]) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET enable_seqscan = off AS $$
DECLARE
    originals bytea[] := ARRAY(SELECT content FROM census_private.file_name WHERE file_id = ANY (ids) AND rank IS NOT NULL);
    alike uuid[];
BEGIN
    ids := ARRAY(
        SELECT unnest(ids)
        EXCEPT
        SELECT file_id FROM census_private.file_name WHERE file_id = ANY (ids) AND census_private.keeps_its_name(file_name));
    PERFORM census_private.claim_files(ids);

    -- Originals come before their copies: first the listed files, then the guessed ones, then the rest.
    FOR alike IN
        SELECT array_agg(id)
        FROM unnest(ids) AS id
        CROSS JOIN LATERAL (
            SELECT bool_and(source = 'path') AS is_guessed
            FROM census_private.claim JOIN census_private.installation USING (installation_id)
            WHERE file_id = id
        ) AS claimed
        GROUP BY is_guessed
        ORDER BY is_guessed NULLS LAST
    LOOP
        PERFORM census_private.store_names(alike);
        originals := originals || ARRAY(
            SELECT content FROM census_private.file_name WHERE file_id = ANY (alike) AND rank IS NOT NULL);
    END LOOP;

    -- A copy that is locked is being named by another. This waits for none, so that no two can deadlock.
    PERFORM census_private.store_names(nullif(ARRAY(
        SELECT file_id FROM census_private.file_name
        WHERE content = ANY (originals) AND named_by IS DISTINCT FROM 'listed'
            AND file_id NOT IN (SELECT unnest(ids)) AND NOT census_private.keeps_its_name(file_name)
        FOR UPDATE SKIP LOCKED), '{}'));
END
$$;

-- One step after a change of the catalogue. Returns the last file that it has named, for the next
-- step to go on from; NULL at the end.
CREATE OR REPLACE FUNCTION census_private.name_files_after(last_id uuid) RETURNS uuid
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids uuid[] := ARRAY(SELECT file_id FROM census_private.file WHERE file_id > last_id ORDER BY file_id LIMIT 1000);
BEGIN
    -- A load may be claiming these too.
    PERFORM FROM census_private.postponed_file WHERE file_id = ANY (ids) FOR UPDATE NOWAIT;
    PERFORM census_private.name_files(ids);
    RETURN ids[cardinality(ids)];
END
$$;
