-- What belongs to a person whom `db forget` is to forget. A name alone proves nothing: /sw/julia is
-- not Julia's. So each server gives clues, and the head decides from all of them.

-- The columns that may hold a path. `others` selects the rows that are not the person's own.
CREATE OR REPLACE VIEW census_private.text_place (relation, what, paths, texts, others) AS
VALUES
    ('file', NULL, '{path}'::name[], '{}'::name[], NULL),
    ('file', 'needs of files', '{}', '{needed}', 'true'),
    ('listing', 'needs of installations', '{}', '{needs}', 'true'),
    ('installation', NULL, '{prefix}', '{}', NULL),
    ('run_row', 'runs of others', '{script, directory}', '{command}',
     $$context_id NOT IN (SELECT context_id FROM census_private.run_context WHERE username = $1 ->> 'person')$$),
    ('run_context', 'images of others'' runs', '{image}', '{}', $$username <> $1 ->> 'person'$$),
    ('workload', 'sums of others', '{script, image}', '{modules}', $$username <> $1 ->> 'person'$$),
    ('link', 'links of others', '{output, directory, linker, driver}', '{command, unread}', $$username <> $1 ->> 'person'$$),
    ('environment', 'environments', '{}', '{modules, variables}', 'true'),
    ('run_point', 'points', '{}', '{texts}', 'true'),
    ('scanned', 'scanned binaries', '{}', '{needed}', 'true'),
    ('flag', 'flags', '{}', '{note}', 'true'),
    ('trace', 'traces of others', '{path, program}', '{note, description, tags}', $$owner <> $1 ->> 'person'$$),
    ('trace_content', 'settings of traces', '{}', '{settings}', 'true');

-- A regular expression for any of these texts, as they are. Without any, NULL.
CREATE OR REPLACE FUNCTION census_private.any_of(texts text[]) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT '(?:' || string_agg(regexp_replace(text, '[][\\^$.|?*+(){}]', '\\\&', 'g'), '|') || ')' FROM unnest(texts) AS text
$$;

-- Cuts a text into absolute paths, and what lies between them. A slash starts one only after a
-- separator or an option: ../work/x, $HOME/x and https://host/x hold none.
CREATE OR REPLACE FUNCTION census_private.pieces_of(text text) RETURNS TABLE (piece text, place bigint)
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT part[1], place
    FROM regexp_matches(text, $re$(?x)
        (?: (?<= (?:^ | [\s"'`,;=({<>|&@] | \\[nt]) (?:-[[:alnum:]-]*)? ) (?<! \$[[:alnum:]_{}]+\\?" )
          | (?<= : ) (?! //[^/] ) )
        / (?: [^\s"'`:,;=\\(){}<>|&]* [^\s"'`:,;=\\(){}<>|&.] )?
        | / | [^/]+
    $re$, 'g') WITH ORDINALITY AS parts (part, place)
$$;

-- Who installed what lies at a path, as far as the path alone tells.
CREATE OR REPLACE FUNCTION census_private.origin_by_path(path text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT census_private.origin_of(path || '/', census_private.is_system(path || '/'), false, false)
$$;

-- Of these uids, those that no other user has here. Root's is no one person's.
CREATE OR REPLACE FUNCTION census_private.own_uids(person text, uids bigint[]) RETURNS bigint[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT unnest(uids)
        EXCEPT SELECT uid FROM census_private.workload WHERE uid = ANY (uids) AND username NOT IN (person, uid::text)
        EXCEPT SELECT uid FROM census_private.link WHERE uid = ANY (uids) AND username NOT IN (person, uid::text)
        EXCEPT VALUES (0), (4294967295), (-1), (NULL))
$$;

-- The person's uids, the modules and accounts with their name that others use, and what this server
-- knows of each directory that may be theirs: their home, and each that has their name.
CREATE OR REPLACE FUNCTION census_private.clues_to(person text, home text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    name constant text := '/' || person || '/';
    uids bigint[] := census_private.own_uids(person, ARRAY(
        SELECT uid FROM census_private.workload WHERE username = person
        UNION SELECT uid FROM census_private.link WHERE username = person
        UNION SELECT owner_uid FROM census_private.scanned JOIN census_private.file USING (file_id) WHERE owner = person
        UNION SELECT uid FROM census_private.staff WHERE username = person
        UNION SELECT substring(person FROM '^[0-9]{1,10}$')::bigint));
    workplaces text[] := ARRAY(
        SELECT directory FROM census_private.run WHERE username = person
        UNION SELECT directory FROM census_private.link WHERE username = person AND NOT is_scanned);
    place record;
    found text[];
    directories text[] := ARRAY[rtrim(home, '/')];
BEGIN
    FOR place IN SELECT * FROM census_private.text_place LOOP
        EXECUTE format($query$
            SELECT array_agg(DISTINCT left(path, strpos(path, $1) + length($1) - 2))
            FROM (SELECT ARRAY[%2$s]::text[] AS paths, concat_ws(' ', %3$s) AS text FROM census_private.%1$I) AS stored,
            LATERAL (
                SELECT regexp_replace(piece, '/+', '/', 'g') || '/'
                FROM (SELECT unnest(paths) UNION ALL SELECT piece FROM census_private.pieces_of(text)) AS part (piece)
            ) AS mentioned (path)
            WHERE strpos(paths::text || text, $2) > 0 AND strpos(path, $1) > 0
        $query$, place.relation, array_to_string(place.paths, ', '), array_to_string(place.texts || name 'NULL', ', '))
        INTO found USING name, person;
        directories := directories || found;
    END LOOP;

    RETURN (
        -- MATERIALIZED has these two read once, and not for each directory.
        WITH inside AS MATERIALIZED (
            SELECT path, owner_uid = ANY (uids) AS is_theirs, origin <> 'user' AS is_sites
            FROM census_private.file JOIN census_private.file_name USING (file_id)
            WHERE strpos(path, name) > 0 OR (home <> '' AND starts_with(path, home))
        ),
        other_user AS MATERIALIZED (
            SELECT username FROM census_private.workload UNION SELECT username FROM census_private.link EXCEPT SELECT person
        )
        SELECT jsonb_build_object(
            'uids', uids,
            'directories', coalesce(jsonb_agg(clue), '[]'),
            'others_labels', ARRAY(
                SELECT DISTINCT label FROM census_private.workload, unnest(modules || account) AS label
                WHERE username <> person AND strpos(label, person) > 0))
        FROM (
            SELECT
                directory,
                directory = rtrim(home, '/') OR bool_or(is_theirs)
                    OR EXISTS (SELECT FROM unnest(workplaces) AS path WHERE starts_with(path || '/', directory || '/'))
                    AS is_used,
                bool_or(is_sites) AS has_site_files,
                bool_or(is_sites AND is_theirs IS NOT TRUE) AS has_others_site_files,
                -- Below the top, since a user may be called as a file system is.
                (string_to_array(directory, '/'))[3:] && ARRAY(TABLE other_user) AS is_in_anothers
            FROM (SELECT DISTINCT unnest(directories)) AS candidate (directory)
            LEFT JOIN inside ON starts_with(path, directory || '/')
            WHERE directory LIKE '/%'
            GROUP BY directory
        ) AS clue
    );
END
$$;

-- The person as all servers are to know them. `clues` is an array of what clues_to has given, and
-- `chosen` the directories that the operator has named in place of those found; or NULL.
CREATE OR REPLACE FUNCTION census_private.identify(name text, clues jsonb, chosen text[], new_salt text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Large sites put a level of letters or numbers between these and the users.
    homes constant text := format('/(homes?[0-9]*|j?users?|u)(/(.|%s|[0-9]+))*$', census_private.any_of(ARRAY[left(name, 2)]));
    scratch constant text := '/(p?scratch|work|tmp|nobackup)[0-9]*(/(.{1,2}|[0-9]+))*$';
    begun census_private.forgetting := (SELECT f FROM census_private.forgetting AS f WHERE person = name);
    refused text := (
        SELECT min(path) FROM unnest(chosen) AS path WHERE path !~ '^/[^/]+/.' OR census_private.origin_by_path(path) <> 'user');
    named text[];
    theirs text[];
BEGIN
    IF refused IS NOT NULL THEN
        RAISE '% cannot be a person''s own directory; give absolute paths outside the site''s and the vendors'' software', refused;
    END IF;
    SELECT array_agg(directory ORDER BY directory), array_agg(directory) FILTER (WHERE CASE
        WHEN parent = '' OR is_in_anothers OR census_private.origin_by_path(directory) <> 'user' THEN false
        WHEN substring(parent FROM '/(?:homes?[0-9]*|users)(/.*)') ~ '/(work|scratch|tmp)' THEN is_used
        WHEN parent ~ homes THEN true
        WHEN parent ~ scratch THEN has_others_site_files IS NOT TRUE
        ELSE is_used AND has_site_files IS NOT TRUE
    END)
    INTO named, theirs
    FROM (
        SELECT directory, regexp_replace(directory, '/[^/]*$', '') AS parent, bool_or(is_used) AS is_used,
            bool_or(has_site_files) AS has_site_files, bool_or(has_others_site_files) AS has_others_site_files,
            bool_or(is_in_anothers) AS is_in_anothers
        FROM jsonb_array_elements(clues) AS server, jsonb_to_recordset(server -> 'directories') AS clue (
            directory text, is_used boolean, has_site_files boolean, has_others_site_files boolean, is_in_anothers boolean)
        GROUP BY directory
    ) AS weighed;

    theirs := ARRAY(SELECT DISTINCT rtrim(unnest(coalesce(chosen, theirs || begun.directories)), '/') ORDER BY 1);
    RETURN jsonb_build_object(
        'person', name,
        'is_begun', begun.person IS NOT NULL,
        'salt', coalesce(begun.salt, new_salt),
        'key_salt', new_salt,
        'pseudonym', 'forgotten-' || left(census_private.id_of(coalesce(begun.salt, new_salt))::text, 8),
        'uids', ARRAY(
            SELECT jsonb_array_elements_text(server -> 'uids')::bigint FROM jsonb_array_elements(clues) AS server
            UNION SELECT unnest(begun.uids)),
        'directories', theirs,
        'others_labels', ARRAY(
            SELECT jsonb_array_elements_text(server -> 'others_labels') FROM jsonb_array_elements(clues) AS server),
        'namesakes', ARRAY(
            SELECT path FROM unnest(named) AS path
            WHERE (path ~ ('^' || census_private.any_of(theirs) || '(/|$)')) IS NOT TRUE));
END
$$;

-- Whether a path lies in the person's directories, and outside what the site has installed there.
CREATE OR REPLACE FUNCTION census_private.is_theirs(path text, who jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT (path ~ (who ->> 'inside')) IS TRUE AND (path ~ (who ->> 'inside_kept')) IS NOT TRUE
$$;

-- Adds what only this server knows to what identify has given.
CREATE OR REPLACE FUNCTION census_private.know_person(who jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    person constant text := who ->> 'person';
    directories constant text[] := census_private.texts_of(who -> 'directories');
    uids constant bigint[] := census_private.own_uids(person, census_private.texts_of(who -> 'uids')::bigint[]);
    inside constant text := '^' || replace(census_private.any_of(directories), '/', '/+') || '(/|$)';
    word constant text := format('(?<![[:alnum:]])%s(?![[:alnum:]])', census_private.any_of(ARRAY[person]));
    kept text[];
    files uuid[];
BEGIN
    kept := ARRAY(
        SELECT DISTINCT prefix FROM census_private.installation
        WHERE prefix ~ inside AND source IN ('lmod', 'site', 'cray'));
    who := who || jsonb_build_object(
        'uids', uids, 'inside', inside, 'word', word, 'kept', kept,
        'inside_kept', '^/*' || census_private.any_of(kept) || '(/|$)',
        'mention', '(?i)' || replace(census_private.any_of(directories || person), '/', '/+'),
        'is_staff', person IN (SELECT username FROM census_private.staff));

    -- Elsewhere, a file is as one of their rows if it is in no package, they own it, and nobody else used it.
    WITH use AS (
        SELECT coalesce(set_member.file_id, id) AS file_id, username
        FROM (
            SELECT username, unnest(ARRAY[executable_id, script_id, set_id, late_set_id] || more_set_ids) FROM census_private.workload
            UNION SELECT username, unnest(ARRAY[archive_set_id, shared_set_id]) FROM census_private.link
        ) AS use (username, id)
        LEFT JOIN census_private.set_member ON set_id = id
        UNION ALL
        SELECT file_id, owner FROM census_private.scanned
    )
    SELECT array_agg(file_id) INTO files
    FROM (SELECT file_id FROM use GROUP BY file_id HAVING bool_and(username = person)) AS only_theirs
    JOIN census_private.file USING (file_id)
    JOIN census_private.file_name USING (file_id)
    WHERE origin = 'user' AND package IS NULL AND (path ~ inside) IS NOT TRUE AND NOT census_private.is_forgotten(path)
        AND owner_uid = ANY (uids);

    RETURN who || jsonb_build_object(
        'files', coalesce(files, '{}'),
        -- Their copy of a library that others have too gives nothing away by its name.
        'common_stems', ARRAY(
            SELECT stem FROM census_private.file JOIN census_private.file_name USING (file_id)
            WHERE stem LIKE 'lib%'
            GROUP BY stem
            HAVING bool_or(census_private.is_theirs(path, who) OR file_id IN (SELECT unnest(files)))
                AND (bool_or(origin <> 'user') OR stem IN (
                    SELECT census_private.stem_of(name) FROM census_private.flag WHERE kind = 'soname'))),
        -- The modules and accounts that have their name, and that neither others nor the site use.
        'labels', ARRAY(
            SELECT label FROM census_private.workload, unnest(modules || account) AS label
            WHERE username = person AND label ~ word AND NOT who -> 'others_labels' ? label
            EXCEPT
            SELECT coalesce(module, package || '/' || version) FROM census_private.installation
            WHERE NOT census_private.is_theirs(prefix, who)));
END
$$;
