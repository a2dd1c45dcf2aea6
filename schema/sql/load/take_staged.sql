-- Takes the locks that a load needs before any row's, in the order of docs/internals.md.
CREATE OR REPLACE FUNCTION census_private.begin_load() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    LOCK census_private.load_lock IN ROW SHARE MODE;

    IF EXISTS (SELECT FROM census_private.forgetting) THEN
        PERFORM FROM census_private.forgetting
        WHERE person IN (SELECT username FROM census_load.run) OR uids && ARRAY(SELECT uid FROM census_load.run_time)
        ORDER BY person
        FOR SHARE;
    END IF;

    -- A prune may have dropped a month since the collector prepared it.
    PERFORM census_load.prepare_month(month)
    FROM (
        SELECT DISTINCT date_trunc('month', day::timestamp)::date AS month
        FROM (SELECT day FROM census_load.run UNION SELECT day FROM census_load.run_time) AS staged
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
        INSERT INTO census_private.file SELECT * FROM census_load.file ORDER BY file_id
        ON CONFLICT DO NOTHING
        RETURNING file_id
    )
    SELECT array_agg(file_id) INTO new_files FROM inserted;

    -- A file may have been out of reach at first. One that is locked is being told the same by another load.
    UPDATE census_private.file SET needed = staged.needed
    FROM census_load.file AS staged
    WHERE staged.file_id = file.file_id AND staged.needed IS NOT NULL AND file.file_id = ANY (ARRAY(
        SELECT file_id FROM census_private.file
        WHERE file_id = ANY (ARRAY(SELECT file_id FROM census_load.file WHERE needed IS NOT NULL))
            AND needed IS NULL AND NOT census_private.is_forgotten(path)
        FOR UPDATE SKIP LOCKED));

    IF EXISTS (SELECT FROM census_load.postponed_file) THEN
        WITH staged AS (DELETE FROM census_load.postponed_file RETURNING *)
        INSERT INTO census_private.postponed_file
        SELECT DISTINCT * FROM staged WHERE file_id IN (SELECT unnest(new_files));
    END IF;

    IF EXISTS (SELECT FROM census_load.examined_file) THEN
        WITH staged AS (DELETE FROM census_load.examined_file RETURNING *)
        SELECT array_agg(file_id) INTO examined_files
        FROM (
            SELECT file_id FROM census_private.postponed_file WHERE file_id IN (TABLE staged) ORDER BY file_id FOR UPDATE
        ) AS locked;
        DELETE FROM census_private.postponed_file WHERE file_id = ANY (examined_files);
        UPDATE census_private.file
        SET (path, owner_uid, soname, is_in_image) = (staged.path, staged.owner_uid, staged.soname, staged.is_in_image)
        FROM census_load.file AS staged
        WHERE staged.file_id = file.file_id AND file.file_id = ANY (examined_files)
            AND NOT census_private.is_forgotten(file.path);
    END IF;

    DELETE FROM census_load.file;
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
        DELETE FROM census_load.claim AS staged
        WHERE census_private.is_forgotten((SELECT path FROM census_private.file WHERE file_id = staged.file_id))
        RETURNING installation_id
    )
    SELECT array_agg(installation_id) INTO installations FROM dropped;
    IF installations IS NOT NULL THEN
        DELETE FROM census_load.installation
        WHERE installation_id = ANY (installations) AND installation_id NOT IN (SELECT installation_id FROM census_load.claim);
    END IF;
END
$$;

-- Moves this transaction's staged rows into the tables.
-- Every table is written in the order of its key, so that concurrent loads cannot deadlock.
CREATE OR REPLACE FUNCTION census_load.take_staged() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    part record;
    files uuid[];
BEGIN
    PERFORM census_private.begin_load();

    -- Each range must start where the last one ended. That is what counts every record once.
    FOR part IN SELECT * FROM census_load.segment ORDER BY segment_id, from_byte LOOP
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
    DELETE FROM census_load.segment;

    files := census_private.take_files();
    PERFORM census_private.drop_staged_claims_of_forgotten_files();

    WITH staged AS (DELETE FROM census_load.installation RETURNING *)
    INSERT INTO census_private.installation SELECT * FROM staged ORDER BY installation_id
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_load.claim RETURNING *)
    INSERT INTO census_private.claim SELECT * FROM staged ORDER BY file_id, installation_id
    ON CONFLICT DO NOTHING;

    PERFORM census_private.name_files(files);

    WITH staged AS (DELETE FROM census_load.set_member RETURNING *)
    INSERT INTO census_private.set_member SELECT * FROM staged ORDER BY set_id, file_id
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_load.environment RETURNING *)
    INSERT INTO census_private.environment SELECT * FROM staged ORDER BY environment_id
    ON CONFLICT DO NOTHING;

    PERFORM census_private.roll_up(census_private.merge_runs());

    WITH staged AS (DELETE FROM census_load.run_dlopen RETURNING *)
    INSERT INTO census_private.run_dlopen SELECT * FROM staged ORDER BY run_id, set_id
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_load.run_exit RETURNING *)
    INSERT INTO census_private.run_exit AS old SELECT * FROM staged ORDER BY run_id
    ON CONFLICT (run_id, day) DO UPDATE SET
        exits = old.exits + excluded.exits,
        failures = old.failures + excluded.failures,
        seconds = old.seconds + excluded.seconds,
        cpu_seconds = old.cpu_seconds + excluded.cpu_seconds,
        peak_memory = greatest(old.peak_memory, excluded.peak_memory),
        exit_status = greatest(old.exit_status, excluded.exit_status);

    PERFORM census_private.merge_details();

    WITH staged AS (DELETE FROM census_load.function RETURNING *)
    INSERT INTO census_private.function
    SELECT function_id, name, census_private.family_of(name) FROM staged
    WHERE NOT EXISTS (SELECT FROM census_private.function WHERE function_id = staged.function_id)
    ORDER BY function_id
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_load.call RETURNING *)
    INSERT INTO census_private.call SELECT * FROM staged ORDER BY set_id, place
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_load.unit RETURNING *)
    INSERT INTO census_private.unit SELECT * FROM staged ORDER BY set_id, place
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_load.link RETURNING *)
    INSERT INTO census_private.link SELECT * FROM staged ORDER BY link_id
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_load.set_aside RETURNING *)
    INSERT INTO census_private.set_aside
    SELECT segment_id, at_byte, size, uid, cluster, reason, content, set_aside_at,
        coalesce(kind, census_private.kind_before_schema_8(size, reason))
    FROM staged ORDER BY segment_id, at_byte
    ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_load.collector RETURNING *)
    INSERT INTO census_private.collector SELECT * FROM staged ORDER BY collector_id
    ON CONFLICT (collector_id) DO UPDATE SET (heard_at, backlog_bytes, lag_seconds, version) =
        (excluded.heard_at, excluded.backlog_bytes, excluded.lag_seconds, excluded.version);
END
$$;

REVOKE ALL ON FUNCTION census_load.take_staged FROM PUBLIC;
