-- Moves what a scan or a map has staged into the catalogue. `at` is when that command began.
CREATE OR REPLACE FUNCTION census_private.take_listed(cluster_name text, at timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The staged installations of a folder replace those that the same source had there.
    WITH staged AS (
        SELECT DISTINCT census_private.id_of(folder) AS folder_id, source, installation_id
        FROM census_load.listing
        JOIN census_private.installation USING (installation_id)
        WHERE folder IS NOT NULL
    ),
    replaced AS (
        DELETE FROM census_private.folder
        WHERE (folder_id, source) IN (SELECT folder_id, source FROM staged)
            AND (folder_id, source, installation_id) NOT IN (TABLE staged)
    )
    INSERT INTO census_private.folder SELECT * FROM staged ON CONFLICT DO NOTHING;

    WITH staged AS (DELETE FROM census_load.listing RETURNING *)
    INSERT INTO census_private.listing
    SELECT DISTINCT ON (installation_id) census_private.id_of(cluster_name), installation_id, at, content, needs
    FROM staged
    ORDER BY installation_id
    ON CONFLICT (cluster_id, installation_id) DO UPDATE
    SET listed_at = at, content = excluded.content, needs = excluded.needs;

    WITH staged AS (DELETE FROM census_load.scanned RETURNING *)
    INSERT INTO census_private.scanned
    SELECT DISTINCT ON (file_id)
        census_private.id_of(cluster_name), file_id, at, cluster_name, owner, kind, needed, shared_set_id, unit_set_id
    FROM staged
    ORDER BY file_id
    ON CONFLICT (file_id, cluster_id) DO UPDATE SET
        scanned_at = at, owner = excluded.owner, needed = excluded.needed, shared_set_id = excluded.shared_set_id;
END
$$;
