-- A forgotten file keeps its name, since its path is gone.
CREATE OR REPLACE FUNCTION census_private.keeps_its_name(name census_private.file_name) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT name.stem LIKE 'forgotten-%'
        OR census_private.is_forgotten((SELECT path FROM census_private.file WHERE file_id = name.file_id))
$$;

-- Locks the files that may be copies of these originals, and returns them. Once several originals are
-- alike, one more matters only to its owner's copies. A copy that is locked is being named by another.
-- This waits for none, so that no two can deadlock.
CREATE OR REPLACE FUNCTION census_private.lock_copies_of(originals census_private.file_name[], ids uuid[]) RETURNS SETOF uuid
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
    SELECT file_id FROM census_private.file_name
    WHERE file_id = ANY (ARRAY(
        SELECT copy.file_id
        FROM (
            SELECT content, named_by, rank, label_id, array_agg(DISTINCT user_uid) AS uids, count(*)
            FROM unnest(originals) GROUP BY 1, 2, 3, 4
        )
            AS original
        CROSS JOIN LATERAL (
            SELECT -2 <> ALL (uids) AND EXISTS (
                SELECT FROM census_private.file_name
                WHERE (content, named_by, rank, label_id) = (original.content, original.named_by, original.rank, original.label_id)
                OFFSET count + 8) AS is_common
            WHERE original.named_by = 'listed'
                OR EXISTS (SELECT FROM census_private.file_name WHERE content = original.content AND rank IS NULL)
            OFFSET 0 -- worked out once for the three cases below
        ) AS others
        CROSS JOIN LATERAL (
            SELECT file_id FROM census_private.file_name WHERE NOT is_common AND content = original.content AND rank IS NULL
            UNION ALL
            SELECT file_id
            FROM census_private.file_name WHERE is_common AND content = original.content AND rank IS NULL AND user_uid = ANY (uids)
            UNION ALL
            SELECT file_id FROM census_private.file_name
            WHERE original.named_by = 'listed' AND content = original.content AND named_by = 'guess' AND rank IS NOT NULL
        ) AS copy
        EXCEPT
        SELECT unnest(ids)))
        AND NOT census_private.keeps_its_name(file_name)
    FOR UPDATE SKIP LOCKED;
END
$$;

-- Works out the names of these files anew, and of their twins and copies.
-- Tables are probed whatever the statistics say, since one load may multiply their size.
CREATE OR REPLACE FUNCTION census_private.name_files(ids uuid[]) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET enable_seqscan = off
SET enable_hashjoin = off SET enable_mergejoin = off SET plan_cache_mode = force_generic_plan SET work_mem = '32MB' AS $$
DECLARE
    before census_private.file_name[];
    after census_private.file_name[];
    labels census_private.label[];
    alike uuid[];
BEGIN
    ids := ids || ARRAY(
        SELECT file_id FROM census_private.file_name
        WHERE file_id = ANY (ARRAY(
            SELECT twin.file_id
            FROM census_private.file, census_private.twins_of(file) AS twin
            WHERE file.file_id = ANY (ARRAY(SELECT file_id FROM census_private.claim WHERE file_id = ANY (ids) AND is_fixed))
                AND file.build_id IS NOT NULL AND NOT census_private.has_versioned_claim(twin.file_id)))
        FOR UPDATE SKIP LOCKED);
    before := ARRAY(SELECT file_name FROM census_private.file_name WHERE file_id = ANY (ids));
    ids := ARRAY(SELECT unnest(ids) EXCEPT SELECT file_id FROM unnest(before) AS name WHERE census_private.keeps_its_name(name));
    PERFORM census_private.claim_files(ids);

    -- Originals come before their copies: first the listed files, then the guessed ones, then the rest.
    FOR alike IN
        SELECT array_agg(id)
        FROM unnest(ids) AS id
        CROSS JOIN LATERAL (
            SELECT bool_and((
                SELECT source = 'path' FROM census_private.installation WHERE installation_id = claim.installation_id
            )) AS is_guessed
            FROM census_private.claim
            WHERE file_id = id
        ) AS claimed
        GROUP BY is_guessed
        ORDER BY is_guessed NULLS LAST
    LOOP
        labels := labels || census_private.store_names(alike);
    END LOOP;

    -- The originals that have come or changed; and those that have gone, as if they were the site's, which matters to all copies.
    after := ARRAY(SELECT file_name FROM census_private.file_name WHERE file_id = ANY (ids) AND rank IS NOT NULL);
    IF before <> '{}' THEN
        after := ARRAY(SELECT unnest(after) EXCEPT SELECT unnest(before)) || ARRAY(
            SELECT jsonb_populate_record(gone, '{"user_uid": -2}')
            FROM (SELECT unnest(before) EXCEPT SELECT unnest(after)) AS old (gone)
            WHERE (gone).rank IS NOT NULL);
    END IF;
    labels := labels || census_private.store_names(nullif(ARRAY(SELECT census_private.lock_copies_of(after, ids)), '{}'));

    INSERT INTO census_private.label
    SELECT DISTINCT * FROM unnest(labels) AS new WHERE NOT EXISTS (SELECT FROM census_private.label WHERE label_id = new.label_id);
END
$$;
