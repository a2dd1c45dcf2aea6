-- What `db forget` changes. It is given `who`, as know_person has described them.

CREATE OR REPLACE FUNCTION census_private.hidden_path(path text, who jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT '/home/' || (who ->> 'pseudonym') || '/' || census_private.id_of((who ->> 'salt') || path)
$$;

-- For a column that holds one path.
CREATE OR REPLACE FUNCTION census_private.path_without(path text, who jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN census_private.is_theirs(path, who) THEN census_private.hidden_path(path, who) ELSE path END
$$;

-- For free text: their paths, and their name in an address. What follows julia@ may also be a version.
CREATE OR REPLACE FUNCTION census_private.text_without(text text, who jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name constant text := census_private.any_of(ARRAY[who ->> 'person']);
    host constant text := '(?!v[0-9]|(?:main|master|develop|latest|stable|nightly|lts)(?![[:alnum:].-]))[[:alpha:]]'
        || '|[0-9]+(?:[.][0-9]+){3}';
BEGIN
    IF text !~ (who ->> 'mention') THEN
        RETURN text;
    END IF;
    text := regexp_replace(text, format($re$(?<![[:alnum:]])~%s(?![[:alnum:]._-])(?:/[^\s"'`:,;=\\(){}<>|&]*)?$re$, name),
                           '~' || (who ->> 'pseudonym'), 'g');
    text := regexp_replace(text, format('(?<![[:alnum:]._-])%s(?=(?:[+][[:alnum:]._-]*)?@(?:%s))', name, host),
                           who ->> 'pseudonym', 'gi');
    RETURN (SELECT string_agg(census_private.path_without(piece, who), '' ORDER BY place) FROM census_private.pieces_of(text));
END
$$;

-- For the output of one of their links, or a script that they ran: all but what stays as a file.
CREATE OR REPLACE FUNCTION census_private.own_path_without(own_path text, who jsonb) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN NOT census_private.is_theirs(own_path, who) AND (
            census_private.origin_by_path(own_path) <> 'user' OR own_path ~ (who ->> 'inside_kept')
            OR EXISTS (SELECT FROM census_private.file
                       WHERE census_private.path_key(path) = census_private.path_key(own_path) AND path = own_path
                           AND NOT who -> 'files' ? file_id::text))
        THEN own_path
        ELSE census_private.hidden_path(own_path, who)
    END
$$;

-- For a module or an account.
CREATE OR REPLACE FUNCTION census_private.label_without(label text, who jsonb) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN census_private.is_theirs(label, who) THEN census_private.hidden_path(label, who)
        WHEN who -> 'labels' ? label THEN regexp_replace(label, who ->> 'word', who ->> 'pseudonym', 'g')
        ELSE label
    END
$$;

-- Keys are hashes of names, so they change too.
CREATE OR REPLACE FUNCTION census_private.hidden_key(key uuid, who jsonb) RETURNS uuid
LANGUAGE sql STABLE AS $$
    SELECT census_private.id_of((who ->> 'key_salt') || key)
$$;

-- The task "forget" goes in steps. "forget at once" is one step, so that sums and their keys agree.
CREATE OR REPLACE VIEW census_private.forget_change (
    place, task, what, relation, condition, assignments, old_example, new_example
) AS
WITH term (person, pseudonym, uids, is_private, new_owner, contexts, workloads) AS (
    VALUES (
        $$($1 ->> 'person')$$,
        $$($1 ->> 'pseudonym')$$,
        $$(SELECT jsonb_array_elements_text($1 -> 'uids')::bigint)$$,
        $$(NOT census_private.is_forgotten(path) AND (
            census_private.is_theirs(path, $1) OR file_id IN (SELECT jsonb_array_elements_text($1 -> 'files')::uuid)))$$,
        -- What staff have installed is the site's, and -1 keeps it so.
        $$owner_uid = CASE WHEN census_private.is_system_account(owner_uid) OR $1 -> 'is_staff' = 'true' THEN -1 END$$,
        $$(SELECT context_id FROM census_private.run_context WHERE username = $1 ->> 'person')$$,
        $$(SELECT workload_id FROM census_private.workload WHERE username = $1 ->> 'person')$$)
)
SELECT change.*
FROM term, LATERAL (
    VALUES
        (1, 'forget', 'runs: deleted', 'run_row', 'context_id IN ' || contexts, NULL,
         $$concat_ws(' ', day, 'job ' || job_id, (
             SELECT path FROM census_private.run_context JOIN census_private.file ON file_id = executable_id
             WHERE context_id = run_row.context_id))$$, NULL),
        (2, 'forget', 'traces: deleted, but not their files', 'trace', 'owner = ' || person, NULL, 'path', NULL),
        (3, 'forget', 'traces of others: no longer shared with them', 'trace', person || ' = ANY (shared_with)',
         format('shared_with = array_remove(shared_with, %s)', person), $$'trace ' || trace_id$$, NULL),
        (4, 'forget', 'records set aside: deleted', 'set_aside', 'uid IN ' || uids, NULL, 'reason', NULL),
        (5, 'forget', 'names of functions in their own code: removed', 'call',
         format('caller IS NOT NULL AND set_id IN (
             SELECT call_set_id FROM census_private.link WHERE username = %1$s
             EXCEPT SELECT call_set_id FROM census_private.link WHERE username <> %1$s)', person),
         'caller = NULL', 'caller', NULL),

        -- A file keeps its package, and its own name where that is a package's or a common one.
        (10, 'forget', NULL, 'file_name',
         format($$stem NOT LIKE 'forgotten-%%' AND (stem ~ ($1 ->> 'word') OR (
                 package IS NULL AND gpu_runtime IS NULL AND NOT is_runtime AND NOT $1 -> 'common_stems' ? stem))
             AND EXISTS (SELECT FROM census_private.file WHERE file_id = file_name.file_id AND %s)$$, is_private),
         format($$stem = %s || '-' || left(census_private.id_of(($1 ->> 'salt') || stem)::text, 8)$$, pseudonym), NULL, NULL),
        (11, 'forget', 'files of theirs: path hidden, package kept', 'file', is_private,
         $$(path, soname, needed) = (
             SELECT census_private.hidden_path(path, $1) || CASE WHEN keeps_name THEN substring(path FROM '/[^/]*$') ELSE '' END,
                 CASE WHEN keeps_name THEN soname END, NULL::text[]
             FROM (
                 SELECT bool_and(stem NOT LIKE 'forgotten-%') FROM census_private.file_name WHERE file_id = file.file_id
             ) AS named (keeps_name))$$,
         'path', 'census_private.hidden_path(path, $1)'),
        (12, 'forget', 'installations in their directories: prefix hidden', 'installation',
         'census_private.is_theirs(prefix, $1)',
         'prefix = census_private.hidden_path(prefix, $1), module = census_private.label_without(module, $1)',
         'prefix', 'census_private.hidden_path(prefix, $1)'),
        (13, 'forget', 'files: their uid removed as the owner', 'file', 'owner_uid IN ' || uids, new_owner, 'path', NULL),
        (14, 'forget', 'installations: their uid removed as the owner', 'installation', 'owner_uid IN ' || uids, new_owner,
         'prefix', NULL),
        (15, 'forget', 'scanned files: owner''s name replaced', 'scanned', 'owner = ' || person, 'owner = ' || pseudonym,
         '(SELECT path FROM census_private.file WHERE file_id = scanned.file_id)', NULL),

        (100, 'forget at once', NULL, 'run_row', 'context_id IN ' || contexts, NULL, NULL, NULL),
        (101, 'forget at once', NULL, 'run_context', 'username = ' || person, NULL, NULL, NULL),
        (102, 'forget at once', NULL, 'uneven_job', 'username = ' || person, NULL, NULL, NULL),
        (103, 'forget at once', NULL, 'job',
         format('group_id IN (SELECT group_id FROM census_private.job_group WHERE username = %s)', person), NULL, NULL, NULL),
        (104, 'forget at once', NULL, 'job_group', 'username = ' || person,
         $$group_id = census_private.short_id_of(convert_to(($1 ->> 'key_salt') || group_id, 'UTF8')),
           mix_id = census_private.hidden_key(mix_id, $1), username = $1 ->> 'pseudonym',
           mix = ARRAY(SELECT census_private.hidden_key(id, $1) FROM unnest(mix) AS id)$$, NULL, NULL),
        (105, 'forget at once', NULL, 'usage_day', 'workload_id IN ' || workloads,
         'workload_id = census_private.hidden_key(workload_id, $1)', NULL, NULL),
        (106, 'forget at once', 'sums in reports: kept under the pseudonym', 'workload', 'username = ' || person,
         format($$workload_id = census_private.hidden_key(workload_id, $1), username = %s, uid = 4294967295,
             script = census_private.own_path_without(script, $1), account = census_private.label_without(account, $1),
             image = census_private.own_path_without(image, $1),
             modules = (SELECT array_agg(census_private.label_without(module, $1)) FROM unnest(modules) AS module)$$, pseudonym),
         $$concat_ws(' ', username, account, script, image, modules)$$,
         format($$concat_ws(' ', %s, census_private.label_without(account, $1), census_private.own_path_without(script, $1),
             census_private.own_path_without(image, $1),
             (SELECT array_agg(census_private.label_without(module, $1)) FROM unnest(modules) AS module))$$, pseudonym)),
        (107, 'forget at once', 'links: kept under the pseudonym, without host, job, directory, modules and command', 'link',
         'username = ' || person,
         format($$link_id = census_private.hidden_key(link_id, $1), username = %1$s, uid = 4294967295, host = NULL,
             job_id = CASE WHEN job_id IS NOT NULL THEN %1$s END, directory = NULL, command = NULL, environment_id = NULL,
             output = census_private.own_path_without(output, $1), linker = census_private.path_without(linker, $1),
             driver = census_private.path_without(driver, $1), unread = census_private.text_without(unread::text, $1)::text[]$$,
             pseudonym),
         'output', 'census_private.own_path_without(output, $1)'),
        (108, 'forget at once', 'accounts that only they used: renamed', 'account_field', $$$1 -> 'labels' ? account$$,
         'account = census_private.label_without(account, $1)', 'account', 'census_private.label_without(account, $1)'),
        (109, 'forget at once', 'entry in the list of staff: renamed', 'staff', 'username = ' || person,
         format('username = %s, uid = NULL', pseudonym), 'username', pseudonym),
        (110, 'forget at once', NULL, 'job_state', 'username = ' || person, NULL, NULL, NULL)
) AS change

UNION ALL
-- What has arrived of a run of theirs whose start has not.
SELECT 20 + place, 'forget', what, relation, condition, NULL, CASE WHEN what IS NOT NULL THEN 'day::text' END, NULL
FROM term, LATERAL (
    SELECT place::integer, NULL, relation, format('run_id IN (SELECT run_id FROM census_private.early_time WHERE uid IN %s)', uids)
    FROM unnest('{run_dlopen, run_exit, run_detail, run_function, run_point, run_profile, run_sample}'::text[]) WITH ORDINALITY AS part (relation, place)
    UNION ALL
    VALUES
        (8, 'times without a run or an owner, from before schema 8: deleted', 'early_time', 'uid IS NULL'),
        (9, 'parts of runs whose start has not arrived: deleted', 'early_time', 'uid IN ' || uids)
) AS early (place, what, relation, condition)

UNION ALL
SELECT
    30 + row_number() OVER (ORDER BY relation)::integer, 'forget', what || ': their paths and addresses replaced', relation,
    format($$concat(%s) ~ ($1 ->> 'mention') AND (%s) AND %s$$,
           string_agg(name, ', '), string_agg(is_changed, ' OR '), others),
    string_agg(format('%s = %s', name, new_value), ', '),
    format('CASE %s END', string_agg(format('WHEN %s THEN %s::text', is_changed, name), ' ')),
    format('CASE %s END', string_agg(format('WHEN %s THEN %s::text', is_changed, new_value), ' '))
FROM census_private.text_place
CROSS JOIN unnest(paths || texts) AS name
JOIN pg_attribute ON attrelid = to_regclass('census_private.' || relation) AND attname = name
CROSS JOIN format('census_private.%s(%s::text, $1)::%s', CASE WHEN name = ANY (paths) THEN 'path_without' ELSE 'text_without' END,
                  name, atttypid::regtype) AS new_value
CROSS JOIN format('%s <> %s', name, new_value) AS is_changed
WHERE what IS NOT NULL
GROUP BY relation, what, others;

-- What the plan must also say: where the name stays, and what is left for the operator to do.
CREATE OR REPLACE FUNCTION census_private.left_by_forget(who jsonb) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT '  The site''s installation ' || prefix || ' stays.' FROM jsonb_array_elements_text(who -> 'kept') AS prefix
    UNION ALL
    SELECT format('  %s records of others that are set aside hold a path of theirs, and stay until they are pruned.', count(*))
    FROM census_private.set_aside
    WHERE NOT who -> 'uids' @> to_jsonb(uid) AND EXISTS (
        SELECT FROM jsonb_array_elements_text(who -> 'directories') AS path
        WHERE position(convert_to(path || '/', 'UTF8') IN content) > 0)
    HAVING count(*) > 0
    UNION ALL
    SELECT DISTINCT format('  Some runs stand under their bare uid; to forget those too: libcensus db forget %s', username)
    FROM census_private.workload
    WHERE username = uid::text AND username <> who ->> 'person' AND who -> 'uids' @> to_jsonb(uid)
    UNION ALL
    SELECT '  Delete this copy in the store of traces yourself: ' || store_name FROM census_private.trace
    WHERE owner = who ->> 'person' AND store_name ~ '^[0-9a-f]+$'
$$;

-- Loads that hold a record of the person's wait for this step. No other load does.
CREATE OR REPLACE FUNCTION census_private.forget_at_once(who jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    change record;
BEGIN
    PERFORM FROM census_private.forgetting WHERE person = who ->> 'person' FOR UPDATE;
    FOR change IN SELECT number, relation FROM census_private.change WHERE task = 'forget at once' ORDER BY number LOOP
        PERFORM census_private.change_rows(change.number, who, to_regclass('census_private.' || change.relation), NULL);
    END LOOP;
END
$$;
