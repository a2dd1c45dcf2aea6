-- Adds the staged samples to the stored ones.
CREATE OR REPLACE FUNCTION census_private.merge_samples() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM census_staged.run_profile) THEN
        RETURN;
    END IF;

    WITH staged AS (DELETE FROM census_staged.run_profile RETURNING *)
    INSERT INTO census_private.run_profile AS old SELECT * FROM staged ORDER BY run_id
    ON CONFLICT (run_id, day) DO UPDATE SET
        samples = old.samples + excluded.samples,
        cpu_seconds = old.cpu_seconds + excluded.cpu_seconds,
        threaded_seconds = old.threaded_seconds + excluded.threaded_seconds,
        observed_seconds = old.observed_seconds + excluded.observed_seconds,
        gpu = greatest(old.gpu, excluded.gpu),
        has_mpi = old.has_mpi OR excluded.has_mpi,
        cuda_architectures = nullif(ARRAY(SELECT DISTINCT unnest(old.cuda_architectures || excluded.cuda_architectures)), '{}');

    WITH staged AS (DELETE FROM census_staged.run_sample RETURNING *)
    INSERT INTO census_private.run_sample AS old
    SELECT samples, cpu_seconds, scalar, sse, avx2, avx512, neon, sve, day, run_id,
        coalesce(file_id, '00000000-0000-0000-0000-000000000000') AS file_id, is_unsplit, coalesce(name, '') AS name
    FROM staged ORDER BY run_id, file_id, name
    ON CONFLICT (run_id, day, file_id, name) DO UPDATE SET
        samples = old.samples + excluded.samples,
        cpu_seconds = old.cpu_seconds + excluded.cpu_seconds,
        scalar = old.scalar + excluded.scalar,
        sse = old.sse + excluded.sse,
        avx2 = old.avx2 + excluded.avx2,
        avx512 = old.avx512 + excluded.avx512,
        neon = old.neon + excluded.neon,
        sve = old.sve + excluded.sve,
        is_unsplit = old.is_unsplit OR excluded.is_unsplit;
END
$$;
