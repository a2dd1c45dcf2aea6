-- Only the holder of sums_lock writes the sums, so no load ever waits for them.

-- With DISTINCT ON, a user who makes two keys collide spoils only their own sums, and stops nobody's.
CREATE OR REPLACE FUNCTION census_private.add_to_sums(uses census_private.use[]) RETURNS void
LANGUAGE plpgsql STRICT AS $$
DECLARE
    facts census_private.fact[] := census_private.facts_of(uses);
    contents census_private.contents[] := ARRAY(SELECT census_private.contents_of(census_private.sets_of(facts)));
    files census_private.file_traits[] := census_private.traits_of(contents);
    held census_private.set_parts[] := census_private.parts_of(contents, files);
    -- Rows that cannot meet an old one are quicker to insert.
    newcomers text[] := ARRAY(
        SELECT name FROM (SELECT DISTINCT username FROM unnest(facts)) AS users (name)
        WHERE (SELECT true FROM package_sum WHERE username = name LIMIT 1) IS NULL
            AND (SELECT true FROM module_sum WHERE username = name LIMIT 1) IS NULL
            AND (SELECT true FROM file_sum WHERE username = name LIMIT 1) IS NULL);
    emptied tid[];
BEGIN
    INSERT INTO set_parts
    SELECT set_id, used.username, package_keys, parts
    FROM (SELECT DISTINCT username, unnest(sets) AS set_id FROM unnest(facts)) AS used JOIN unnest(held) USING (set_id)
    ON CONFLICT DO NOTHING;

    WITH sums AS (SELECT DISTINCT ON (username COLLATE "C", month, row_key) * FROM census_private.package_sums(facts, held)),
    first AS (INSERT INTO package_sum SELECT * FROM sums WHERE username = ANY (newcomers))
    INSERT INTO package_sum AS old SELECT * FROM sums WHERE username <> ALL (newcomers)
    ON CONFLICT (username, month, row_key) DO UPDATE SET
        links = old.links + excluded.links,
        processes = old.processes + excluded.processes,
        launches = old.launches + excluded.launches,
        jobs = old.jobs + excluded.jobs,
        core_hours = census_private.plus(old.core_hours, excluded.core_hours),
        last_used_at = greatest(old.last_used_at, excluded.last_used_at);

    WITH sums AS (SELECT DISTINCT ON (username COLLATE "C", month, row_key) * FROM census_private.module_sums(facts, contents, files)),
    first AS (INSERT INTO module_sum SELECT * FROM sums WHERE username = ANY (newcomers))
    INSERT INTO module_sum AS old SELECT * FROM sums WHERE username <> ALL (newcomers)
    ON CONFLICT (username, month, row_key) DO UPDATE SET
        launches = old.launches + excluded.launches,
        last_used_at = greatest(old.last_used_at, excluded.last_used_at);

    WITH sums AS (SELECT DISTINCT ON (file_id, username, row_key) * FROM census_private.file_sums(facts, contents, files)),
    first AS (
        INSERT INTO file_sum SELECT * FROM sums
        WHERE username = ANY (newcomers) AND (other_ids IS NULL OR (links, processes, jobs) <> (0, 0, 0))
    ),
    summed AS (
        INSERT INTO file_sum AS old SELECT * FROM sums WHERE username <> ALL (newcomers)
        ON CONFLICT (file_id, username, row_key) DO UPDATE SET
            links = old.links + excluded.links,
            processes = old.processes + excluded.processes,
            launches = old.launches + excluded.launches,
            jobs = old.jobs + excluded.jobs,
            core_hours = census_private.plus(old.core_hours, excluded.core_hours),
            last_used_at = greatest(old.last_used_at, excluded.last_used_at)
        RETURNING ctid, other_ids IS NOT NULL AND (links, processes, jobs) = (0, 0, 0) AS is_empty
    )
    SELECT array_agg(ctid) INTO emptied FROM summed WHERE is_empty;
    DELETE FROM file_sum WHERE ctid = ANY (emptied);
END
$$;

-- Drops the sums of these users, and lists all their uses as unsummed.
-- It is one statement, so that it sees each load whole or not at all.
CREATE OR REPLACE FUNCTION census_private.restart_sums(usernames text[]) RETURNS void
LANGUAGE plpgsql STRICT SET enable_nestloop = on AS $$
BEGIN
    WITH changes AS (DELETE FROM sum_change WHERE username = ANY (usernames)),
    packages AS (DELETE FROM package_sum WHERE username = ANY (usernames)),
    parts AS (DELETE FROM set_parts WHERE username = ANY (usernames)),
    modules AS (DELETE FROM module_sum WHERE username = ANY (usernames)),
    files AS (DELETE FROM file_sum WHERE username = ANY (usernames)),
    uses AS (DELETE FROM unsummed_use WHERE username = ANY (usernames))
    INSERT INTO unsummed_use SELECT * FROM stored_use WHERE username = ANY (usernames);
END
$$;

-- One step, of about a second. Returns for how many users it has done all; NULL if there was nothing to do.
-- It takes a user's uses together, since they have the most in common.
CREATE OR REPLACE FUNCTION census_private.sum_next_uses() RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, census_private, pg_temp SET work_mem = '32MB'
SET jit = off SET enable_seqscan = off SET enable_nestloop = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    uses_max constant integer := 2500;
    first_id bigint;
    oldest_open bigint := txid_snapshot_xmin(txid_current_snapshot());
    ids uuid[];
    usernames text[];
    uses census_private.use[];
BEGIN
    LOCK sums_lock IN EXCLUSIVE MODE;
    -- Transactions have other numbers after a restore.
    SELECT CASE WHEN first_load_id <= oldest_open THEN first_load_id ELSE 0 END INTO first_id FROM summing;

    WITH taken AS (DELETE FROM sum_change WHERE load_id >= first_id AND id IS NOT NULL RETURNING id)
    SELECT array_agg(id) INTO ids FROM taken;
    INSERT INTO sum_change (username) SELECT census_private.users_of(ids);

    IF NOT EXISTS (SELECT FROM unsummed_use WHERE load_id >= first_id OFFSET uses_max) THEN
        PERFORM census_private.restart_sums(array_agg(username))
        FROM (SELECT DISTINCT username FROM sum_change WHERE load_id >= first_id AND username IS NOT NULL LIMIT 20) AS next;
    END IF;

    usernames := ARRAY(
        SELECT DISTINCT username
        FROM (SELECT username FROM unsummed_use WHERE load_id >= first_id ORDER BY load_id LIMIT uses_max) AS oldest);
    WITH taken AS (
        DELETE FROM unsummed_use
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM unsummed_use WHERE username = ANY (usernames) AND load_id >= first_id ORDER BY username LIMIT uses_max))
        RETURNING day, last_day, links, processes, launches, jobs, core_hours, last_used_at, username, unsummed_use.ids
    )
    SELECT array_agg(ROW(taken.*)::census_private.use), array_agg(DISTINCT username) INTO uses, usernames FROM taken;
    PERFORM census_private.add_to_sums(uses);

    UPDATE summing SET
        first_load_id = least(
            oldest_open,
            (SELECT min(load_id) FROM unsummed_use WHERE load_id >= first_id),
            (SELECT min(load_id) FROM sum_change WHERE load_id >= first_id)),
        finished_at = CASE WHEN uses IS NULL THEN now() ELSE finished_at END;
    IF uses IS NULL AND NOT EXISTS (SELECT FROM sum_change WHERE load_id >= first_id) THEN
        RETURN NULL;
    END IF;
    RETURN (
        SELECT count(*) FROM unnest(usernames) AS name
        WHERE (SELECT true FROM unsummed_use WHERE username = name AND load_id >= first_id LIMIT 1) IS NULL);
END
$$;

-- A collector's share: one step, unless another is at work, or the sums were whole within `seconds`. Returns whether to go on.
CREATE OR REPLACE FUNCTION census_load.add_up(seconds integer) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (SELECT now() BETWEEN finished_at AND finished_at + seconds * interval '1 second' FROM census_private.summing) THEN
        RETURN false;
    END IF;
    BEGIN
        LOCK census_private.sums_lock IN EXCLUSIVE MODE NOWAIT;
    EXCEPTION WHEN lock_not_available THEN
        RETURN false;
    END;
    RETURN census_private.sum_next_uses() IS NOT NULL;
END
$$;

REVOKE ALL ON FUNCTION census_load.add_up FROM PUBLIC;
