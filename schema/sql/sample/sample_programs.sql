-- What the made-up centre's 500 users link and run.

-- name: sample_programs
-- Each has four lines of work, and renews the program of each twice in the year, some with old versions.
CREATE TEMP TABLE choice AS
SELECT
    slot * 3 + era AS number, slot, 3000000 + person AS uid, username,
    'sample-project-' || lpad((1 + floor(60 * pg_temp.chance(20, person) ^ 1.5))::text, 2, '0') AS account,
    CASE WHEN pg_temp.chance(21, person) < 0.7 THEN 'sample-north' ELSE 'sample-south' END AS cluster,
    first_day, first_day + 182 AS last_day, first_day - 700 * pg_temp.chance(22, slot) ^ 5 AS as_of,
    kind, kind = 'own' AND pg_temp.chance(23, slot) < 0.25 AS is_static,
    (
        SELECT package FROM software WHERE software.kind = chosen.kind AND share > 0
        ORDER BY ln(1 - pg_temp.chance(24, slot * 100 + software.number)) / share DESC
        LIMIT 1
    ) AS package
FROM generate_series(1, 500) AS person,
    concat('sample-user-', lpad(person::text, 3, '0')) AS username,
    generate_series(person * 4, person * 4 + 3) AS slot,
    generate_series(0, 2) AS era,
    LATERAL (SELECT era * 183 - floor(183 * pg_temp.chance(25, slot))::integer) AS start (first_day),
    LATERAL (
        SELECT ('{own, own, own, own, application, application, application, python, python, shell}'::text[])
            [1 + floor(10 * pg_temp.chance(26, slot))]
    ) AS chosen (kind)
WHERE first_day < 365;
ANALYZE choice;

-- `role` is program, static, linked, shared or later. A few programs load newer libraries than they were linked with.
CREATE TEMP TABLE part AS
SELECT choice.number, role, file.file_id, file.path, file.package, file.version, software.calls, software.kind
FROM choice
LEFT JOIN software AS main ON main.package = choice.package
JOIN software ON software.package = ANY (main.needs || main.package) OR (
    pg_temp.chance(27, slot * 100 + software.number) < software.share AND (
        software.kind = 'system' OR (software.kind, choice.kind) IN (('library', 'own'), ('wheel', 'python'))))
CROSS JOIN unnest(CASE
    WHEN software.package = main.package THEN '{program}'
    WHEN software.kind = 'wheel' THEN '{later}'
    WHEN is_static THEN '{static}'
    WHEN choice.kind = 'own' THEN '{linked, shared}'
    ELSE '{shared}'::text[]
END) AS role
CROSS JOIN LATERAL (
    SELECT * FROM release_file
    WHERE package = software.package
        AND form = CASE WHEN role IN ('program', 'static') THEN role ELSE 'shared' END
        AND released <= CASE WHEN role = 'shared' AND pg_temp.chance(28, slot) < 0.04 THEN last_day ELSE as_of END
    ORDER BY released DESC
    LIMIT 1
) AS file;

CREATE TEMP TABLE part_set AS
SELECT number, role, census_private.id_of(role || string_agg(file_id::text, '' ORDER BY file_id)) AS set_id
FROM part
GROUP BY number, role;
CREATE INDEX ON part (number);
CREATE INDEX ON part_set (number);
ANALYZE part, part_set;

CREATE TEMP TABLE program AS
SELECT
    choice.*,
    coalesce((SELECT file_id FROM part WHERE number = choice.number AND role = 'program'), own_id) AS executable_id,
    own_id,
    '/home/' || username || '/bin/' || name AS own_path,
    CASE WHEN kind = 'python' THEN '/home/' || username || '/' || name || '.py' END AS script,
    (SELECT set_id FROM part_set WHERE number = choice.number AND role = 'shared') AS set_id,
    (SELECT set_id FROM part_set WHERE number = choice.number AND role = 'later') AS late_set_id,
    (SELECT set_id FROM part_set WHERE number = choice.number AND role = 'linked') AS linked_set_id,
    (SELECT set_id FROM part_set WHERE number = choice.number AND role = 'static') AS archive_set_id,
    census_private.id_of('sample environment ' || number) AS environment_id
FROM choice,
    census_private.id_of('sample program ' || number) AS own_id,
    LATERAL (
        SELECT ('{solver, model, simulate, train, analyse, transport, relax, fit}'::text[])
            [1 + floor(8 * pg_temp.chance(29, slot))] || slot % 4 + 1
    ) AS named (name);
ANALYZE program;

INSERT INTO census_load.file (file_id, stamp_id, owner_uid, path, build_id)
SELECT own_id, own_id, uid, own_path, uuid_send(own_id) FROM program WHERE kind = 'own';

INSERT INTO census_load.set_member (set_id, file_id, evidence)
SELECT DISTINCT set_id, file_id, CASE role WHEN 'static' THEN 'traced' WHEN 'linked' THEN 'needed' END
FROM part JOIN part_set USING (number, role)
WHERE role <> 'program';

-- Some keep a module loaded that they never use.
INSERT INTO census_load.environment (environment_id, modules)
SELECT environment_id, nullif(
    ARRAY(SELECT package || '/' || version FROM part
          WHERE number = program.number AND role <> 'linked' AND kind NOT IN ('system', 'shell') ORDER BY 1)
        || CASE WHEN pg_temp.chance(30, uid) < 0.05 THEN '{silo/4.11}'::text[] END,
    '{}')
FROM program;

CREATE TEMP TABLE compiler AS
SELECT place, census_private.id_of(name || version) AS unit_set_id, name, version
FROM unnest('{GCC, GCC, GCC, GCC, Intel, clang, NVIDIA}'::text[], '{12.2.0, 13.2.0, 11.4.0, 8.5.0, 2024.1, 17.0.6, 24.5}'::text[])
    WITH ORDINALITY AS given (name, version, place);

INSERT INTO census_load.unit (set_id, place, units, compiler, version, language, flags)
SELECT unit_set_id, 0, 20, name, version, 'Fortran', '-O2' FROM compiler;

INSERT INTO census_load.function (function_id, name)
SELECT DISTINCT census_private.id_of(name), name FROM software, unnest(calls) AS name;

INSERT INTO census_load.call (set_id, place, function_id, file_id, caller)
SELECT own_id, row_number() OVER (PARTITION BY number ORDER BY name, file_id), census_private.id_of(name), file_id, 'main'
FROM program JOIN part USING (number), unnest(calls) AS name
WHERE role IN ('static', 'linked') AND pg_temp.chance(31, slot + hashtext(name)::bigint) < 0.7;

INSERT INTO census_load.link (
    link_id, linked_at, uid, exit_status, stamp_id, archive_set_id, shared_set_id, environment_id, cluster,
    host, username, directory, output, build_id, kind, linker, compiler, call_set_id, unit_set_id
)
SELECT
    census_private.id_of(own_id::text || attempt),
    least(now(), (current_setting('census.sample_start')::date + greatest(first_day, 0))::timestamp AT TIME ZONE 'UTC'
        + attempt * interval '1 second'),
    uid, 0, own_id, archive_set_id, linked_set_id, environment_id, cluster, 'login1', username,
    '/home/' || username, own_path, uuid_send(own_id), CASE WHEN is_static THEN 'static' ELSE 'dynamic' END,
    '/usr/bin/ld', name || ' ' || version, own_id, unit_set_id
FROM program
JOIN compiler ON place = 1 + floor(7 * pg_temp.chance(32, slot) ^ 2)
CROSS JOIN generate_series(0, floor(20 * pg_temp.chance(33, number) ^ 2)::integer) AS attempt
WHERE kind = 'own';

SELECT census_load.take_staged();
SELECT census_private.take_listed('sample-north', now());
SELECT census_private.name_files(array_agg(file_id)) FROM census_private.file;
SELECT census_load.prepare_month(current_setting('census.sample_start')::date + day)
FROM (SELECT generate_series(0, 364, 28) UNION SELECT 364) AS days (day);
