-- The one rule for which link a run joins, where identical links have made the same stamp.
-- Callers take the link that sorts first by this key. A link record is only its writer's claim,
-- so the order is one of trust:
--   1. a recorded link, before a stamp that a scan found
--   2. the runner's latest link before the run
--   3. the earliest link of the runner, then of the file's owner, then of anyone
-- The key is bytes so that PostgreSQL can inline the function. A time that is not negative sorts as its bytes do.
CREATE OR REPLACE FUNCTION census_private.link_preference(
    link census_source.link, runner_uid bigint, started_at timestamptz, owner_uid bigint
) RETURNS bytea
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT boolsend(link.is_scanned)
        || CASE
            WHEN link.uid = runner_uid AND link.linked_at <= started_at
                THEN int4send(0) || float8send(date_part('epoch', started_at - link.linked_at))
            ELSE int4send(CASE link.uid WHEN runner_uid THEN 1 WHEN owner_uid THEN 2 ELSE 3 END)
                || float8send(date_part('epoch', link.linked_at - timestamptz 'epoch'))
        END
        || uuid_send(link.link_id)
$$;
