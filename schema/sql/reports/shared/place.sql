-- What disappears with an installation: the files and symbolic links that its tree holds.
-- A copy keeps its original in use.
CREATE OR REPLACE VIEW census_private.place AS
SELECT file_id, installation_id, false AS is_copy FROM census_source.claim
UNION ALL
SELECT file_id, unnest(original_ids), true FROM census_source.any_file_name WHERE original_ids IS NOT NULL
UNION ALL
-- conda's liblapack is only a link to OpenBLAS. The loader needs it, but reports no file that it has by another name.
SELECT scanned.file_id, installation_id, false
FROM census_source.scanned
JOIN census_source.set_member AS link ON link.set_id = scanned.shared_set_id AND evidence = 'symlink'
JOIN census_source.claim ON claim.file_id = link.file_id
JOIN census_source.installation USING (installation_id)
WHERE source = 'conda';

-- When each of these installations, or with NULL each, was last linked or run by one of these users, or with NULL by
-- anyone. No filter narrows it, so that nothing in use is offered for removal. A copy does not show a user where
-- another keeps the original.
CREATE OR REPLACE FUNCTION census_source.last_uses(installations uuid[], usernames text[])
RETURNS TABLE (installation_id uuid, last_used_at timestamptz)
LANGUAGE plpgsql STABLE ROWS 200 SECURITY DEFINER SET search_path = pg_catalog, census_source, pg_temp
SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    stale text[] := census_source.stale_users();
BEGIN
    RETURN QUERY
    WITH held AS NOT MATERIALIZED (
        SELECT * FROM census_private.place
        WHERE (installations IS NULL OR installation_id = ANY (installations)) AND (usernames IS NULL OR NOT is_copy)
    ),
    used AS (
        SELECT file_id, max(last_used_at) AS last_used_at
        FROM (
            SELECT file_id, last_used_at FROM file_sum
            WHERE (usernames IS NULL OR username = ANY (usernames)) AND username <> ALL (stale)
                AND (installations IS NULL OR usernames IS NOT NULL OR file_id = ANY (ARRAY(SELECT file_id FROM held)))
            UNION ALL
            SELECT file_id, last_used_at
            FROM census_source.unsummed_uses(usernames, stale, '-infinity', 'infinity', '-infinity', 'infinity') AS uses,
                census_source.file_sums_of(uses)
        ) AS every_use
        GROUP BY file_id
    )
    SELECT installation_id, max(last_used_at)
    FROM used JOIN held USING (file_id) WHERE last_used_at IS NOT NULL GROUP BY installation_id;
END
$$;
GRANT EXECUTE ON FUNCTION census_source.last_uses TO PUBLIC;

CREATE OR REPLACE VIEW census_private.last_use AS
SELECT * FROM census_source.last_uses(NULL, census_access.visible_users());
