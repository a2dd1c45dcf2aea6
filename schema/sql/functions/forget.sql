-- The files that tell of a user: under a folder of their name; or not the site's, and theirs or used by them alone.
CREATE OR REPLACE FUNCTION census_private.private_files(person text, uids bigint[]) RETURNS uuid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH used AS (
        SELECT coalesce(set_member.file_id, id) AS file_id, bool_and(username = person) AS is_only_theirs
        FROM (
            SELECT username, unnest(ARRAY[executable_id, script_id, set_id, late_set_id]) FROM census_private.workload
            UNION SELECT username, unnest(ARRAY[archive_set_id, shared_set_id]) FROM census_private.link
        ) AS use (username, id)
        LEFT JOIN census_private.set_member ON set_id = id
        GROUP BY 1
    )
    SELECT array_agg(file_id)
    FROM census_private.file JOIN census_private.file_name USING (file_id) LEFT JOIN used USING (file_id)
    WHERE NOT is_system AND (
        strpos(path || '/', '/' || person || '/') > 0
        OR ((package IS NULL OR origin = 'user') AND (is_only_theirs OR owner_uid = ANY (uids))))
$$;

CREATE OR REPLACE FUNCTION census_private.uids_of(person text) RETURNS bigint[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT uid FROM census_private.workload WHERE username = person
        UNION SELECT uid FROM census_private.link WHERE username = person
        UNION SELECT owner_uid FROM census_private.scanned JOIN census_private.file USING (file_id) WHERE owner = person
        EXCEPT VALUES (4294967295), (NULL))
$$;

-- Replaces the name, and any path that goes on from it, wherever else it stands.
CREATE OR REPLACE FUNCTION census_private.replace_name(person text, pseudonym text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pattern text := format('(?<![[:alnum:]_-])%s(?![[:alnum:]_-])(/[^[:space:]",}\\]*)?',
                           regexp_replace(person, '[^[:alnum:]]', '\\\&', 'g'));
    place record;
BEGIN
    FOR place IN
        SELECT attrelid::regclass AS relation, attname, atttypid::regtype AS type
        FROM (
            VALUES
                ('run_row', '{script, command, directory}'), ('setting', '{account}'), ('run_point', '{texts}'),
                ('workload', '{script, modules, account}'), ('environment', '{modules, variables}'),
                ('link', '{directory, output, linker, driver, command, unread}'), ('scanned', '{owner, needed}'),
                ('installation', '{prefix, module}'), ('flag', '{note}'), ('path_pattern', '{expression}'),
                ('trace', '{program, note, description, tags}'), ('trace_content', '{settings}'),
                ('account_field', '{account}'::name[])
        ) AS places (name, columns)
        JOIN pg_attribute ON attrelid = ('census_private.' || name)::regclass AND attname = ANY (columns)
    LOOP
        EXECUTE format('UPDATE %1$s SET %2$I = regexp_replace(%2$I::text, $1, $2, ''g'')::%3$s
                        WHERE strpos(%2$I::text, $3) > 0 AND NOT census_private.is_system(%2$I::text)',
                       place.relation, place.attname, place.type)
        USING pattern, pseudonym, person;
    END LOOP;
END
$$;

-- Removes a user's runs, and leaves their sums and links under a pseudonym that nothing leads back from.
CREATE OR REPLACE FUNCTION census_private.forget(person text, salt text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pseudonym text := 'forgotten-' || left(census_private.id_of(salt)::text, 8);
    home text := '/home/' || pseudonym || '/';
    unknown_uid bigint := 4294967295;
    uids bigint[];
    files uuid[];
    workloads uuid[];
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('libcensus load'));
    uids := census_private.uids_of(person);
    files := census_private.private_files(person, uids);
    workloads := ARRAY(SELECT workload_id FROM census_private.workload WHERE username = person);

    WITH runs AS (
        DELETE FROM census_private.run_row
        WHERE setting_id IN (SELECT setting_id FROM census_private.setting WHERE username = person)
        RETURNING run_id
    ),
    later AS (DELETE FROM census_private.run_dlopen WHERE run_id IN (TABLE runs)),
    details AS (DELETE FROM census_private.run_detail WHERE run_id IN (TABLE runs)),
    functions AS (DELETE FROM census_private.run_function WHERE run_id IN (TABLE runs)),
    points AS (DELETE FROM census_private.run_point WHERE run_id IN (TABLE runs))
    DELETE FROM census_private.run_exit WHERE run_id IN (TABLE runs);
    DELETE FROM census_private.uneven_job WHERE username = person;
    DELETE FROM census_private.trace WHERE owner = person;
    UPDATE census_private.trace SET shared_with = array_remove(shared_with, person) WHERE person = ANY (shared_with);
    PERFORM census_private.drop_unused_trace_names();
    DELETE FROM census_private.staff WHERE username = person;
    DELETE FROM census_private.set_aside
    WHERE uid = ANY (uids) OR position(convert_to('/' || person || '/', 'UTF8') IN content) > 0;

    -- Keys are hashes of names, so they change too.
    DELETE FROM census_private.job
    WHERE group_id IN (SELECT group_id FROM census_private.job_group WHERE mix[1] = ANY (workloads));
    UPDATE census_private.job_group SET
        group_id = census_private.short_id_of(convert_to(salt || group_id, 'UTF8')),
        mix_id = census_private.id_of(salt || mix_id),
        mix = ARRAY(SELECT census_private.id_of(salt || id) FROM unnest(mix) AS id)
    WHERE mix[1] = ANY (workloads);
    UPDATE census_private.usage_day SET workload_id = census_private.id_of(salt || workload_id)
    WHERE workload_id = ANY (workloads);
    UPDATE census_private.workload SET
        workload_id = census_private.id_of(salt || workload_id), username = pseudonym, uid = unknown_uid,
        script = CASE WHEN census_private.is_system(script) THEN script
            ELSE home || census_private.id_of(salt || script) END
    WHERE username = person;

    UPDATE census_private.call SET caller = NULL
    WHERE set_id IN (SELECT call_set_id FROM census_private.link WHERE username = person);
    UPDATE census_private.link SET
        link_id = census_private.id_of(salt || link_id), username = pseudonym, uid = unknown_uid, host = NULL,
        job_id = CASE WHEN job_id IS NOT NULL THEN pseudonym END, directory = NULL, command = NULL,
        environment_id = NULL, output = home || census_private.id_of(salt || output)
    WHERE username = person;
    PERFORM census_private.drop_unused_settings();

    -- A file keeps its package, and then its own name, though its path no longer shows why.
    UPDATE census_private.claim SET is_fixed = true WHERE file_id = ANY (files);
    UPDATE census_private.installation SET prefix = home || census_private.id_of(salt || prefix)
    WHERE installation_id IN (SELECT installation_id FROM census_private.claim WHERE file_id = ANY (files))
        AND (owner_uid = ANY (uids) OR strpos(prefix || '/', '/' || person || '/') > 0);
    UPDATE census_private.file SET
        soname = NULL,
        path = home || census_private.id_of(salt || path) || CASE
            WHEN (package IS NOT NULL OR gpu_runtime IS NOT NULL OR is_runtime) AND strpos(stem, person) = 0
            THEN '/' || stem ELSE '' END
    FROM census_private.file_name
    WHERE file_name.file_id = file.file_id AND file.file_id = ANY (files);
    UPDATE census_private.file SET owner_uid = NULL WHERE owner_uid = ANY (uids) AND owner_uid <> 0;
    UPDATE census_private.installation SET owner_uid = NULL WHERE owner_uid = ANY (uids) AND owner_uid <> 0;
    PERFORM census_private.replace_name(person, pseudonym);
    PERFORM census_private.name_files(files);
    RETURN pseudonym;
END
$$;
