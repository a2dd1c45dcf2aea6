-- Several links may have made one stamp. A run takes the one that sorts first by this key:
-- the runner's latest before the run, else the earliest of the runner, the file's owner, or anyone.
-- The order of trust matters, since a link record is only its writer's claim.
CREATE OR REPLACE FUNCTION census_private.link_preference(
    linker_uid bigint, linked_at timestamptz, runner_uid bigint, started_at timestamptz,
    owner_uid bigint
) RETURNS double precision[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN linker_uid = runner_uid AND linked_at <= started_at
            THEN ARRAY[0, date_part('epoch', started_at - linked_at)]
        WHEN linker_uid = runner_uid THEN ARRAY[1, date_part('epoch', linked_at - started_at)]
        WHEN linker_uid = owner_uid THEN ARRAY[2, date_part('epoch', linked_at - started_at)]
        ELSE ARRAY[3, date_part('epoch', linked_at - started_at)]
    END
$$;
