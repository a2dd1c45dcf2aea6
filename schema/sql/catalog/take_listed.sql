-- Moves what a scan or a map has staged into the catalogue. `at` is when that command began.
CREATE OR REPLACE FUNCTION census_private.take_listed(cluster_name text, at timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    -- The staged installations of a folder replace those that the same source had there.
    WITH staged AS (
        SELECT DISTINCT census_private.id_of(folder) AS folder_id, source, installation_id, folder
        FROM census_staged.listing
        JOIN census_private.installation USING (installation_id)
        WHERE folder IS NOT NULL
    ),
    replaced AS (
        DELETE FROM census_private.folder
        WHERE (folder_id, source) IN (SELECT folder_id, source FROM staged)
            AND (folder_id, source, installation_id) NOT IN (SELECT folder_id, source, installation_id FROM staged)
        RETURNING folder_id
    ),
    added AS (
        INSERT INTO census_private.folder SELECT folder_id, source, installation_id FROM staged ON CONFLICT DO NOTHING
        RETURNING folder_id
    )
    INSERT INTO census_private.catalog_change (catalog_version, path)
    SELECT catalog_version + 1, folder
    FROM staged, census_private.site
    WHERE folder_id IN (TABLE replaced) OR folder_id IN (TABLE added);

    -- A newly scanned file names those of its path that have no id.
    INSERT INTO census_private.catalog_change (catalog_version, path)
    SELECT catalog_version + 1, path
    FROM census_private.file, census_private.site
    WHERE file_id = ANY (ARRAY(SELECT file_id FROM census_staged.scanned))
        AND NOT EXISTS (SELECT FROM census_private.scanned WHERE file_id = file.file_id OFFSET 0)
        AND EXISTS (
            SELECT FROM census_private.file AS twin
            WHERE census_private.path_key(twin.path) = census_private.path_key(file.path) AND twin.build_id IS NULL
                AND twin.file_id <> file.file_id
            OFFSET 0);

    WITH staged AS (DELETE FROM census_staged.listing RETURNING *)
    INSERT INTO census_private.listing
    SELECT DISTINCT ON (installation_id) census_private.id_of(cluster_name), installation_id, at, content, needs
    FROM staged
    ORDER BY installation_id
    ON CONFLICT (cluster_id, installation_id) DO UPDATE
    SET listed_at = at, content = excluded.content, needs = excluded.needs;

    WITH staged AS (DELETE FROM census_staged.scanned RETURNING *)
    INSERT INTO census_private.scanned
    SELECT DISTINCT ON (file_id)
        census_private.id_of(cluster_name), file_id, at, cluster_name, owner, kind, needed, shared_set_id, unit_set_id, inferred_set_id
    FROM staged
    ORDER BY file_id
    ON CONFLICT (file_id, cluster_id) DO UPDATE SET
        scanned_at = at, owner = excluded.owner, needed = excluded.needed, shared_set_id = excluded.shared_set_id,
        inferred_set_id = excluded.inferred_set_id;
END
$$;
