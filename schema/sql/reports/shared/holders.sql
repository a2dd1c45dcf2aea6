-- From files to what has used them, by indexes. See sums/sources.sql for how these functions are written.

-- The sets that have one of these files as a member.
CREATE OR REPLACE FUNCTION census_private.set_ids_with(files uuid[]) RETURNS uuid[]
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    at_once constant integer := 50; -- the index compares each of its finds with every key
    sets uuid[] := '{}';
BEGIN
    FOR place IN 1..cardinality(files) BY at_once LOOP
        sets := sets || ARRAY(SELECT set_id FROM file_set WHERE file_ids && files[place:place + at_once - 1]);
    END LOOP;
    RETURN sets;
END
$$;

-- Those members of these sets that are among these files.
CREATE OR REPLACE FUNCTION census_private.members_among(sets uuid[], files uuid[]) RETURNS SETOF census_private.member
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN QUERY
    SELECT set_id, file_id, census_private.linkage_of(evidence), NULL::uuid, evidence
    FROM (SELECT set_id, unnest(file_ids) AS file_id, unnest(evidence) AS evidence FROM file_set WHERE set_id = ANY (sets)) AS member
    WHERE file_id IN (SELECT unnest(files));
END
$$;

CREATE OR REPLACE FUNCTION census_private.sets_with(files uuid[]) RETURNS SETOF census_private.member
LANGUAGE sql STABLE AS $$
    SELECT * FROM census_private.members_among(census_private.set_ids_with(files), files)
$$;

-- The same, but only for the sets of what a shared object needs or holds. Most sets are of programs.
CREATE OR REPLACE FUNCTION census_private.library_sets_with(files uuid[]) RETURNS SETOF census_private.member
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN QUERY SELECT * FROM census_private.members_among(ARRAY(
        WITH of_library AS (
            SELECT unnest(ARRAY[shared_set_id, archive_set_id]) FROM link WHERE kind = 'shared'
            UNION ALL
            SELECT shared_set_id FROM scanned WHERE kind = 'shared'
        )
        SELECT set_id FROM unnest(census_private.set_ids_with(files)) AS set_id WHERE set_id IN (TABLE of_library)), files);
END
$$;

-- The files with the stamp of a link that has one of these sets.
CREATE OR REPLACE FUNCTION census_private.files_linked_with(archive_sets uuid[], shared_sets uuid[]) RETURNS uuid[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT file_id FROM file WHERE stamp_id = ANY (ARRAY(
        SELECT stamp_id FROM link WHERE archive_set_id = ANY (archive_sets)
        UNION ALL
        SELECT stamp_id FROM link WHERE shared_set_id = ANY (shared_sets) AND kind = 'shared')));
END
$$;

-- The rows of members_of that have one of these files, from all sets.
CREATE OR REPLACE FUNCTION census_private.holders_of(files uuid[]) RETURNS SETOF census_private.member
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN QUERY
    WITH direct AS (SELECT * FROM census_private.sets_with(files)),
    embedded AS (
        SELECT link.file_id AS inside_id, direct.file_id, direct.linkage, direct.evidence
        FROM census_private.links_of(
            census_private.files_linked_with(ARRAY(SELECT set_id FROM direct WHERE linkage = 'static'), '{}'), NULL) AS link
        JOIN direct ON set_id = archive_set_id
    )
    TABLE direct
    UNION ALL
    SELECT set_id, embedded.file_id, embedded.linkage, embedded.inside_id, embedded.evidence
    FROM census_private.sets_with(ARRAY(SELECT DISTINCT inside_id FROM embedded)) AS loaded
    JOIN embedded ON embedded.inside_id = loaded.file_id
    WHERE loaded.evidence IS NULL OR loaded.evidence = 'dlopen'
    UNION ALL
    SELECT id, id, 'program', NULL, 'program' FROM unnest(files) AS id;
END
$$;

-- Like holders_of, for the binaries that a scan has inferred to hold one of these files.
CREATE OR REPLACE FUNCTION census_private.inferred_holders_of(files uuid[]) RETURNS SETOF census_private.member
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN QUERY
    WITH scan AS (SELECT file_id AS holder_id, inferred_set_id AS set_id FROM scanned WHERE inferred_set_id IS NOT NULL AND files <> '{}'),
    inferred AS (
        SELECT DISTINCT holder_id, file_id
        FROM scan JOIN census_private.members_among(ARRAY(SELECT DISTINCT set_id FROM scan), files) USING (set_id)
    )
    SELECT set_id, inferred.file_id, 'static', nullif(holder_id, set_id), 'inferred'
    FROM inferred JOIN census_private.holders_of(ARRAY(SELECT DISTINCT holder_id FROM inferred)) AS holder ON holder.file_id = holder_id
    WHERE linkage IN ('program', 'shared', 'dlopen', 'import');
END
$$;

-- The workloads that have one of these as a set, program or script, or as the archives in their program.
CREATE OR REPLACE FUNCTION census_private.workloads_with(ids uuid[]) RETURNS TABLE (workload_id uuid)
LANGUAGE plpgsql STABLE STRICT AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH linked AS (
        SELECT workload_id, executable_id, uid
        FROM workload WHERE executable_id = ANY (ARRAY(SELECT unnest(census_private.files_linked_with(ids, '{}'))))
    )
    SELECT workload_id FROM workload WHERE set_id = ANY (ids)
    UNION SELECT workload_id FROM workload WHERE late_set_id = ANY (ids)
    UNION SELECT workload_id FROM workload WHERE executable_id = ANY (ids)
    UNION SELECT workload_id FROM workload WHERE script_id = ANY (ids)
    UNION
    SELECT workload_id FROM (SELECT workload_id, unnest(more_set_ids) AS id FROM workload WHERE more_set_ids IS NOT NULL) AS more
    WHERE id IN (SELECT unnest(ids))
    UNION
    SELECT workload_id
    FROM linked
    JOIN census_private.links_of(ARRAY(SELECT executable_id FROM linked), ARRAY(SELECT uid FROM linked))
        ON (file_id, runner_uid) = (executable_id, uid)
    WHERE archive_set_id IN (SELECT unnest(ids));
END
$$;

CREATE OR REPLACE FUNCTION census_private.links_with(ids uuid[]) RETURNS TABLE (link_id uuid)
LANGUAGE plpgsql STABLE STRICT AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY SELECT link_id FROM link WHERE shared_set_id = ANY (ids)
    UNION SELECT link_id FROM link WHERE archive_set_id = ANY (ids);
END
$$;

-- The links that wrote one of these paths, as census_private.known_link has them.
CREATE OR REPLACE FUNCTION census_private.links_to(paths text[])
RETURNS TABLE (cluster text, output text, username text, linked_at timestamptz)
LANGUAGE plpgsql STABLE STRICT AS $$
#variable_conflict use_column
DECLARE
    at_once constant integer := 100; -- the index compares each of its finds with every path
BEGIN
    FOR place IN 1..cardinality(paths) BY at_once LOOP
        RETURN QUERY
        SELECT cluster, output, username, linked_at FROM link
        WHERE output = ANY (paths[place:place + at_once - 1]) AND exit_status = 0
            AND NOT (is_scanned AND (SELECT bool_or(NOT is_scanned) FROM link AS recorded WHERE stamp_id = link.stamp_id) IS TRUE);
    END LOOP;
END
$$;

-- These files, with their names.
CREATE OR REPLACE FUNCTION census_private.files_of(ids uuid[])
RETURNS TABLE (name census_private.file_name, path text, build_id bytea, soname text, owner_uid bigint, needed text[])
LANGUAGE plpgsql STABLE STRICT AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT ROW(name.*)::census_private.file_name, path, build_id, soname, owner_uid, needed
    FROM (SELECT * FROM file WHERE file_id = ANY (ids) OFFSET 0) AS file
    JOIN (SELECT * FROM file_name WHERE file_id = ANY (ids) OFFSET 0) AS name ON name.file_id = file.file_id;
END
$$;

CALL census_private.offer_to_views('files_of', 1000);
CALL census_private.offer_to_views('holders_of', 2000);
CALL census_private.offer_to_views('inferred_holders_of', 10);
CALL census_private.offer_to_views('library_sets_with', 100);
CALL census_private.offer_to_views('workloads_with', 1000);
CALL census_private.offer_to_views('links_with', 500);
CALL census_private.offer_to_views('links_to', 500);
