-- Works out the names of these files anew. Those of forgotten files stay, since their paths are gone.
-- Tables are probed whatever the statistics say, since one load may multiply their size.
CREATE OR REPLACE FUNCTION census_private.name_files(ids uuid[]) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET enable_seqscan = off AS $$
BEGIN
    ids := ARRAY(
        SELECT unnest(ids)
        EXCEPT
        SELECT file_id FROM census_private.file_name
        WHERE file_id = ANY (ids) AND (stem LIKE 'forgotten-%' OR census_private.is_forgotten(
            (SELECT path FROM census_private.file WHERE file_id = file_name.file_id))));
    PERFORM census_private.claim_files(ids);

    INSERT INTO census_private.file_name AS old
    SELECT
        file.file_id,
        census_private.is_system(file.path),
        census_private.is_runtime(stem, census_private.name_key(best.package)),
        file.path ~ '\.libs/[^/]*-[0-9a-f]{8}[.-][^/]*$',
        CASE WHEN census_private.kind_of_source(best.source) = 'system' THEN 'vendor' ELSE
            census_private.origin_of(
                file.path,
                census_private.is_system(file.path),
                EXISTS (
                    SELECT FROM census_private.claim JOIN census_private.installation USING (installation_id)
                    WHERE claim.file_id = file.file_id AND source IN ('lmod', 'site')
                ),
                census_private.is_system_account(file.owner_uid) OR file.owner_uid IN (SELECT uid FROM census_private.staff))
        END,
        stem,
        best.package,
        best.version,
        best.project,
        CASE
            WHEN stem ~ '^libcuda(rt(_static)?)?$' THEN 'CUDA'
            WHEN stem ~ '^lib(amdhip64|hsa-runtime64)$' THEN 'ROCm'
            WHEN stem ~ '^lib(ze_loader|sycl)$' THEN 'oneAPI'
            WHEN stem = 'libOpenCL' THEN 'OpenCL'
        END
    FROM census_private.file
    -- OFFSET 0 has the stem worked out once, and not at each of its uses.
    CROSS JOIN LATERAL (SELECT census_private.stem_of(coalesce(file.soname, file.path)) OFFSET 0) AS short (stem)
    LEFT JOIN LATERAL (
        SELECT *
        FROM census_private.claim
        JOIN census_private.installation USING (installation_id)
        WHERE claim.file_id = file.file_id
        ORDER BY census_private.precedence(source), version IS NULL, installation_id
        LIMIT 1
    ) AS best ON true
    WHERE file.file_id = ANY (ids)
    ON CONFLICT (file_id) DO UPDATE
    SET (is_system, is_runtime, is_bundled, origin, stem, package, version, project, gpu_runtime) = (
        excluded.is_system, excluded.is_runtime, excluded.is_bundled, excluded.origin, excluded.stem,
        excluded.package, excluded.version, excluded.project, excluded.gpu_runtime)
    WHERE old IS DISTINCT FROM excluded;
END
$$;

-- One step after a change of the catalogue. Returns the last file that it has named, for the next
-- step to go on from; NULL at the end.
CREATE OR REPLACE FUNCTION census_private.name_files_after(last_id uuid) RETURNS uuid
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids uuid[] := ARRAY(SELECT file_id FROM census_private.file WHERE file_id > last_id ORDER BY file_id LIMIT 1000);
BEGIN
    -- These are the only stored files that a load may be naming too.
    PERFORM FROM census_private.postponed_file WHERE file_id = ANY (ids) FOR UPDATE NOWAIT;
    PERFORM census_private.name_files(ids);
    RETURN ids[cardinality(ids)];
END
$$;
