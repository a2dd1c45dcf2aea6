CREATE OR REPLACE FUNCTION census_private.linkage_of(evidence text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN evidence IS NULL OR evidence IN ('needed', 'listed') THEN 'shared'
        WHEN evidence IN ('dlopen', 'import', 'symlink', 'program') THEN evidence
        ELSE 'static'
    END
$$;

-- The link that tells what is inside each of these files, if it has a stamp. `runners` says for each who
-- ran it, or is NULL. Its own link is preferred; else the owner's, else one that wrote that path, else the earliest.
CREATE OR REPLACE FUNCTION census_private.links_of(files uuid[], runners bigint[])
RETURNS TABLE (
    file_id uuid, runner_uid bigint, archive_set_id uuid, shared_set_id uuid, unit_set_id uuid, username text, is_scanned boolean
)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH stamped AS (SELECT file_id, stamp_id, owner_uid, path FROM file WHERE file_id = ANY (files) AND stamp_id IS NOT NULL)
    SELECT DISTINCT ON (file_id, runner) file_id, runner, archive_set_id, shared_set_id, unit_set_id, username, is_scanned
    FROM unnest(files, runners) AS wanted (file_id, runner)
    JOIN stamped USING (file_id)
    JOIN (SELECT * FROM link WHERE stamp_id = ANY (ARRAY(SELECT stamp_id FROM stamped)) OFFSET 0) AS link USING (stamp_id)
    ORDER BY file_id, runner, is_scanned, (uid = runner) IS NOT TRUE, (uid = owner_uid) IS NOT TRUE, output <> path, linked_at, link_id;
END
$$;

-- What each of these sets brings: its members, and the archives inside those that are loaded.
-- A program or script is a set of one, under its own id.
CREATE OR REPLACE FUNCTION census_private.contents_of(ids uuid[]) RETURNS SETOF census_private.contents
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH own AS (SELECT * FROM file_set WHERE set_id = ANY (ids)),
    loaded AS (
        SELECT set_id, file_id FROM (SELECT set_id, unnest(file_ids) AS file_id, unnest(evidence) AS evidence FROM own) AS member
        WHERE evidence IS NULL OR evidence = 'dlopen'
    ),
    holder AS (
        SELECT file_id, archive_set_id FROM census_private.links_of(ARRAY(SELECT DISTINCT file_id FROM loaded), NULL)
        WHERE archive_set_id IS NOT NULL
    )
    SELECT set_id, NULL::uuid, file_ids, evidence FROM own
    UNION ALL
    SELECT loaded.set_id, file_id, file_ids, evidence
    FROM loaded
    JOIN holder USING (file_id)
    JOIN (SELECT * FROM file_set WHERE set_id = ANY (ARRAY(SELECT archive_set_id FROM holder)) OFFSET 0) AS archives
        ON archives.set_id = archive_set_id
    UNION ALL
    SELECT id, NULL, ARRAY[id], '{program}'
    FROM (SELECT unnest(ids) EXCEPT SELECT set_id FROM own) AS other (id)
    WHERE id IS NOT NULL;
END
$$;

-- The same with a row for each file.
CREATE OR REPLACE FUNCTION census_private.members_of(ids uuid[]) RETURNS SETOF census_private.member
LANGUAGE sql STABLE AS $$
    SELECT set_id, file_id, census_private.linkage_of(evidence), inside_id, evidence
    FROM (
        SELECT set_id, inside_id, unnest(file_ids) AS file_id, unnest(evidence) AS evidence FROM census_private.contents_of(ids)
    ) AS member
$$;

CALL census_private.offer_to_views('links_of', 1000);
CALL census_private.offer_to_views('members_of', 5000);
