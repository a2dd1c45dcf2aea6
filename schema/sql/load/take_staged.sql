-- Takes the locks that a load needs before any row's, in the order of docs/internals.md.
CREATE OR REPLACE FUNCTION census_private.begin_load() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    LOCK census_private.load_lock IN ROW SHARE MODE;

    IF EXISTS (SELECT FROM census_private.forgetting) THEN
        PERFORM FROM census_private.forgetting
        WHERE person IN (SELECT username FROM census_staged.run) OR uids && ARRAY(SELECT uid FROM census_staged.run_time)
        ORDER BY person
        FOR SHARE;
    END IF;

    -- A prune may have dropped a month since the collector prepared it.
    PERFORM census_load.prepare_month(month)
    FROM (
        SELECT DISTINCT date_trunc('month', day::timestamp)::date AS month
        FROM (SELECT day FROM census_staged.run UNION SELECT day FROM census_staged.run_time) AS staged
        ORDER BY month
    ) AS months
    WHERE to_regclass('census_private.run_row_' || to_char(month, 'YYYY_MM')) IS NULL;
END
$$;

-- Stores the staged files, and returns those that need a name: the new ones, and those that were
-- postponed and have now been examined.
CREATE OR REPLACE FUNCTION census_private.take_files() RETURNS uuid[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    new_files uuid[];
    examined_files uuid[];
BEGIN
    WITH inserted AS (
        INSERT INTO census_private.file SELECT * FROM census_staged.file ORDER BY file_id
        ON CONFLICT DO NOTHING
        RETURNING file_id
    )
    SELECT array_agg(file_id) INTO new_files FROM inserted;

    -- A file may have been out of reach at first. One that is locked is being told the same by another load.
    UPDATE census_private.file SET needed = (
        SELECT needed FROM census_staged.file AS staged WHERE staged.file_id = file.file_id AND needed IS NOT NULL LIMIT 1)
    WHERE file_id = ANY (ARRAY(
        SELECT file_id FROM census_private.file
        WHERE file_id = ANY (ARRAY(SELECT file_id FROM census_staged.file WHERE needed IS NOT NULL))
            AND needed IS NULL AND NOT census_private.is_forgotten(path)
        FOR UPDATE SKIP LOCKED));

    IF EXISTS (SELECT FROM census_staged.postponed_file) THEN
        WITH staged AS (DELETE FROM census_staged.postponed_file RETURNING *)
        INSERT INTO census_private.postponed_file
        SELECT DISTINCT * FROM staged WHERE file_id IN (SELECT unnest(new_files));
    END IF;

    IF EXISTS (SELECT FROM census_staged.examined_file) THEN
        WITH staged AS (DELETE FROM census_staged.examined_file RETURNING *)
        SELECT array_agg(file_id) INTO examined_files
        FROM (
            SELECT file_id FROM census_private.postponed_file WHERE file_id IN (TABLE staged) ORDER BY file_id FOR UPDATE
        ) AS locked;
        DELETE FROM census_private.postponed_file WHERE file_id = ANY (examined_files);
        UPDATE census_private.file
        SET (path, owner_uid, soname, is_in_image) = (staged.path, staged.owner_uid, staged.soname, staged.is_in_image)
        FROM census_staged.file AS staged
        WHERE staged.file_id = file.file_id AND file.file_id = ANY (examined_files)
            AND NOT census_private.is_forgotten(file.path);
    END IF;

    DELETE FROM census_staged.file;
    RETURN new_files || examined_files;
END
$$;

-- A file may be forgotten while its naming is postponed. What is then found out about it is not stored.
CREATE OR REPLACE FUNCTION census_private.drop_staged_claims_of_forgotten_files() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    installations uuid[];
BEGIN
    WITH dropped AS (
        DELETE FROM census_staged.claim AS staged
        WHERE census_private.is_forgotten((SELECT path FROM census_private.file WHERE file_id = staged.file_id))
        RETURNING installation_id
    )
    SELECT array_agg(installation_id) INTO installations FROM dropped;
    IF installations IS NOT NULL THEN
        DELETE FROM census_staged.installation
        WHERE installation_id = ANY (installations) AND installation_id NOT IN (SELECT installation_id FROM census_staged.claim);
    END IF;
END
$$;

-- Stores the staged links. One that tells something new of a stamp's archives changes the sums of that binary's users.
CREATE OR REPLACE FUNCTION census_private.take_links() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    WITH staged AS (DELETE FROM census_staged.link RETURNING *),
    added AS (
        INSERT INTO census_private.link SELECT * FROM staged ORDER BY link_id
        ON CONFLICT DO NOTHING
        RETURNING *
    ),
    changed AS (
        INSERT INTO census_private.sum_change (id)
        SELECT stamp_id FROM added
        WHERE stamp_id IS NOT NULL AND coalesce(
            (SELECT bool_or(archive_set_id IS DISTINCT FROM added.archive_set_id)
             FROM census_private.link WHERE stamp_id = added.stamp_id),
            archive_set_id IS NOT NULL)
    )
    INSERT INTO census_private.unsummed_use
    SELECT day, day, 1, 0, 0, 0, NULL, linked_at, username, ARRAY[link_id]
    FROM added, LATERAL (SELECT (linked_at AT TIME ZONE 'UTC')::date) AS its (day)
    WHERE NOT is_scanned;
END
$$;

-- Moves this transaction's staged rows into the tables.
-- Every table is written in the order of its key, so that concurrent loads cannot deadlock.
CREATE OR REPLACE FUNCTION census_load.take_staged() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off SET enable_seqscan = off AS $$
DECLARE
    part record;
    files uuid[];
    runs census_private.run_change[];
BEGIN
    PERFORM census_private.begin_load();

    -- Each range must start where the last one ended. That is what counts every record once.
    FOR part IN SELECT * FROM census_staged.segment ORDER BY segment_id, from_byte LOOP
        INSERT INTO census_private.segment
        -- Before schema 8, only its size of one byte told an imported record.
        VALUES (part.segment_id, 0, now(), coalesce(part.is_imported_record, part.to_byte = 1))
        ON CONFLICT DO NOTHING;
        UPDATE census_private.segment SET loaded_bytes = part.to_byte, loaded_at = now()
        WHERE segment_id = part.segment_id AND loaded_bytes = part.from_byte;
        IF NOT FOUND THEN
            RAISE EXCEPTION 'another collector has loaded segment %', part.segment_id
            USING ERRCODE = 'serialization_failure';
        END IF;
    END LOOP;
    DELETE FROM census_staged.segment;

    files := census_private.take_files();
    PERFORM census_private.drop_staged_claims_of_forgotten_files();

    PERFORM census_private.store_installations(ARRAY(
        SELECT ROW(staged.*)::census_private.installation FROM census_staged.installation AS staged
    ));
    DELETE FROM census_staged.installation;

    WITH staged AS (DELETE FROM census_staged.claim RETURNING *)
    INSERT INTO census_private.claim SELECT * FROM staged ORDER BY file_id, installation_id
    ON CONFLICT DO NOTHING;

    PERFORM census_private.name_files(files);

    -- Before schema 10, collectors sent a row for each member.
    WITH sets AS (DELETE FROM census_staged.file_set RETURNING *),
    members AS (DELETE FROM census_staged.set_member RETURNING *)
    INSERT INTO census_private.file_set
    TABLE sets
    UNION ALL
    SELECT set_id, array_agg(file_id), CASE WHEN count(evidence) > 0 THEN array_agg(evidence) END
    FROM (SELECT DISTINCT ON (set_id, file_id) * FROM members) AS member
    GROUP BY set_id
    ORDER BY set_id
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_staged.environment RETURNING *)
    INSERT INTO census_private.environment SELECT * FROM staged ORDER BY environment_id
    ON CONFLICT DO NOTHING;

    runs := census_private.merge_runs();
    PERFORM census_private.roll_up(runs, census_private.take_late_sets());

    PERFORM census_private.merge_exits();
    PERFORM census_private.merge_details();
    PERFORM census_private.merge_samples();

    WITH staged AS (DELETE FROM census_staged.function RETURNING *)
    INSERT INTO census_private.function
    SELECT function_id, name, census_private.family_of(name) FROM staged
    WHERE NOT EXISTS (SELECT FROM census_private.function WHERE function_id = staged.function_id)
    ORDER BY function_id
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_staged.call RETURNING *)
    INSERT INTO census_private.call SELECT * FROM staged ORDER BY set_id, place
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_staged.unit RETURNING *)
    INSERT INTO census_private.unit SELECT * FROM staged ORDER BY set_id, place
    ON CONFLICT DO NOTHING;

    PERFORM census_private.take_links();

    WITH staged AS (DELETE FROM census_staged.signature RETURNING *)
    INSERT INTO census_private.signature SELECT * FROM staged ORDER BY holder_id, signature_id
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_staged.set_aside RETURNING *)
    INSERT INTO census_private.set_aside
    SELECT segment_id, at_byte, size, uid, cluster, reason, content, set_aside_at,
        coalesce(kind, census_private.kind_before_schema_8(size, reason))
    FROM staged ORDER BY segment_id, at_byte
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_staged.collector RETURNING *)
    INSERT INTO census_private.collector SELECT * FROM staged ORDER BY collector_id
    ON CONFLICT (collector_id) DO UPDATE SET (heard_at, backlog_bytes, lag_seconds, version, is_service) = (
        excluded.heard_at, excluded.backlog_bytes, excluded.lag_seconds, excluded.version,
        greatest(collector.is_service, excluded.is_service));
END
$$;

REVOKE ALL ON FUNCTION census_load.take_staged FROM PUBLIC;
