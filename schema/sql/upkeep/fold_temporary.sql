-- Workflow managers, job arrays and build loops run each script or program once, and each makes a workload.
-- Once their runs are pruned, those of one temporary directory become one, with a path such as /tmp/*.

-- What each workload would become. A file stays if it has a package, a stamp or a signature, or a build-id that another file or a flag has.
CREATE OR REPLACE VIEW census_private.temporary_workload AS
WITH temporary (expression) AS (SELECT '^.*?' || census_private.directories_expression('temporary_directories'))
SELECT workload_id, username, new_script, new_program, owner_uid,
    CASE WHEN new_script IS NULL THEN executable_id::text ELSE script END AS old_name
FROM census_private.workload
JOIN census_private.file AS program ON program.file_id = executable_id
CROSS JOIN LATERAL (
    SELECT
        CASE WHEN script ~ (TABLE temporary)
            AND NOT EXISTS (SELECT FROM census_private.file_name WHERE file_id = script_id AND named_by IS NOT NULL)
            THEN nullif(substring(script FROM (TABLE temporary)) || '*', script) END,
        CASE WHEN path ~ (TABLE temporary) AND stamp_id IS NULL
                AND NOT EXISTS (SELECT FROM census_private.file_name WHERE file_id = executable_id AND named_by IS NOT NULL)
                AND NOT EXISTS (SELECT FROM census_private.file WHERE build_id = program.build_id AND file_id <> executable_id)
                AND NOT EXISTS (SELECT FROM census_private.signature WHERE holder_id = executable_id)
                AND NOT EXISTS (SELECT FROM census_private.flag WHERE kind = 'build-id' AND name = encode(build_id, 'hex'))
            THEN nullif(substring(path FROM (TABLE temporary)) || '*', path) END
) AS folded (new_script, new_program)
WHERE new_script IS NOT NULL OR new_program IS NOT NULL;

-- In lists of a size for one step. A user's few are more use by their names.
CREATE OR REPLACE FUNCTION census_private.workloads_to_fold(first_kept date) RETURNS SETOF uuid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT array_agg(workload_id)
    FROM (
        SELECT workload_id, username, row_number() OVER (PARTITION BY username) / 500 AS step
        FROM (
            SELECT username, unnest(array_agg(workload_id)) AS workload_id
            FROM census_private.temporary_workload AS workload
            WHERE NOT EXISTS (SELECT FROM census_private.usage_day WHERE workload_id = workload.workload_id AND day >= first_kept)
            GROUP BY username, new_script, new_program
            HAVING count(DISTINCT old_name) >= 20
        ) AS old
    ) AS listed
    GROUP BY username, step
$$;

-- These are of one user. Loads must be stopped.
CREATE OR REPLACE FUNCTION census_private.fold_workloads(ids uuid[], first_kept date) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET enable_seqscan = off AS $$
DECLARE
    person text := (SELECT min(username) FROM census_private.workload WHERE workload_id = ANY (ids));
    new_ids jsonb; -- by the old ones
    new_files uuid[];
    old_files uuid[];
BEGIN
    -- A kept run or job may have come meanwhile.
    ids := ARRAY(
        SELECT unnest(ids)
        EXCEPT SELECT workload_id FROM census_private.usage_day WHERE workload_id = ANY (ids) AND day >= first_kept
        EXCEPT SELECT unnest(mix) FROM census_private.job_group WHERE username = person AND last_day >= first_kept);

    WITH change AS (
        SELECT *, census_private.id_of(concat('temporary ', owner_uid) || new_program) AS program_id
        FROM census_private.temporary_workload
        WHERE workload_id = ANY (ids)
    ),
    programs AS (
        INSERT INTO census_private.file (file_id, owner_uid, path)
        SELECT program_id, owner_uid, new_program FROM change WHERE new_program IS NOT NULL
        ON CONFLICT DO NOTHING
        RETURNING file_id
    ),
    old AS (DELETE FROM census_private.workload WHERE workload_id = ANY (ARRAY(SELECT workload_id FROM change)) RETURNING *),
    folded AS (
        SELECT workload_id AS old_id, census_private.id_of('temporary ' || new::text) AS new_id, new.*,
            ARRAY[nullif(old.executable_id, new.executable_id), nullif(old.script_id, new.script_id)] AS dropped_ids
        FROM old
        JOIN change USING (workload_id)
        CROSS JOIN LATERAL (
            SELECT coalesce(program_id, executable_id) AS executable_id, CASE WHEN new_script IS NULL THEN script_id END AS script_id,
                set_id, late_set_id, uid, in_job, cluster, old.username, account, coalesce(new_script, script) AS script, modules,
                more_set_ids, is_libcensus, image
        ) AS new
    ),
    stored AS (
        INSERT INTO census_private.workload
        SELECT new_id, executable_id, script_id, set_id, late_set_id, uid, in_job, cluster, username, account, script, modules,
            more_set_ids, is_libcensus, image
        FROM folded
        ON CONFLICT DO NOTHING
    )
    SELECT jsonb_object_agg(old_id, new_id), ARRAY(TABLE programs), ARRAY(SELECT unnest(dropped_ids) FROM folded)
    INTO new_ids, new_files, old_files
    FROM folded;
    PERFORM census_private.name_files(new_files);

    WITH old AS (DELETE FROM census_private.usage_day WHERE workload_id = ANY (ids) AND new_ids ? workload_id::text RETURNING *)
    INSERT INTO census_private.usage_day AS stored
    SELECT sum(processes), sum(launches), sum(timed_launches), sum(core_hours), max(last_started_at), day,
        (new_ids ->> workload_id::text)::uuid
    FROM old
    GROUP BY 6, 7
    ON CONFLICT (day, workload_id) DO UPDATE SET
        processes = stored.processes + excluded.processes,
        launches = stored.launches + excluded.launches,
        timed_launches = stored.timed_launches + excluded.timed_launches,
        core_hours = census_private.plus(stored.core_hours, excluded.core_hours),
        last_started_at = greatest(stored.last_started_at, excluded.last_started_at);

    WITH old AS (DELETE FROM census_private.job_group WHERE username = person AND new_ids ?| mix::text[] RETURNING *)
    INSERT INTO census_private.job_group AS stored
    SELECT sum(jobs), first_day, last_day, census_private.job_group_id(first_day, last_day, new_mix),
        census_private.id_of(new_mix::text), new_mix, person
    FROM old, census_private.sort_array(ARRAY(SELECT coalesce((new_ids ->> id::text)::uuid, id) FROM unnest(mix) AS id)) AS new_mix
    GROUP BY first_day, last_day, new_mix
    ON CONFLICT (group_id) DO UPDATE SET jobs = stored.jobs + excluded.jobs;

    -- The files go too, unless something else refers to them.
    old_files := array_remove(old_files, NULL);
    old_files := ARRAY(
        SELECT unnest(old_files)
        EXCEPT SELECT executable_id FROM census_private.workload WHERE executable_id = ANY (old_files)
        EXCEPT SELECT script_id FROM census_private.workload WHERE script_id = ANY (old_files)
        EXCEPT SELECT unnest(file_ids) FROM census_private.file_set WHERE file_ids && old_files
        EXCEPT SELECT unnest(files) FROM census_private.trace_build WHERE files && old_files
        EXCEPT SELECT file_id FROM census_private.scanned WHERE file_id = ANY (old_files)
        EXCEPT SELECT file_id FROM census_private.postponed_file WHERE file_id = ANY (old_files));
    DELETE FROM census_private.file_name WHERE file_id = ANY (old_files);
    DELETE FROM census_private.file WHERE file_id = ANY (old_files);

    INSERT INTO census_private.sum_change (username) VALUES (person);
END
$$;
