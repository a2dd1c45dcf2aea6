CREATE OR REPLACE VIEW census_body.job_differences AS
WITH every_run AS (
    SELECT is_after, census_private.base_name(executable) AS program, run.*
    FROM (
        VALUES
            (false, census_asked.text('before_job_id'), census_asked.text('before_step')),
            (true, census_asked.text('job_id'), census_asked.text('step'))
    ) AS asked (is_after, id, step)
    CROSS JOIN census_source.job_runs(coalesce(id, ''), asked.step, census_asked.usernames(), '-infinity', 'infinity') AS run
    WHERE census_asked.admits_cluster(cluster)
),
-- That only one of the jobs ran `ls` is no cause of anything.
run AS MATERIALIZED (
    SELECT * FROM every_run
    WHERE NOT is_routine OR place = 1 OR program IN (SELECT program FROM every_run GROUP BY program HAVING count(DISTINCT is_after) = 2)
),
main AS (SELECT * FROM run WHERE place = 1),
built AS (
    SELECT DISTINCT is_after, archive_set_id, coalesce(link.unit_set_id, scanned.unit_set_id) AS unit_set_id
    FROM run
    LEFT JOIN census_source.links_of(ARRAY(SELECT executable_id FROM run), ARRAY(SELECT uid FROM run)) AS link
        ON (file_id, runner_uid) = (executable_id, uid)
    LEFT JOIN (SELECT * FROM census_source.scanned WHERE file_id = ANY (ARRAY(SELECT executable_id FROM run))) AS scanned
        ON scanned.file_id = executable_id
),
part AS (SELECT is_after, unnest(sets) AS set_id FROM run UNION SELECT is_after, archive_set_id FROM built),
member AS (
    SELECT DISTINCT is_after, file_id, linkage
    FROM part JOIN census_source.members_of(ARRAY(SELECT DISTINCT set_id FROM part)) USING (set_id)
    WHERE linkage <> 'symlink'
),
file AS MATERIALIZED (
    SELECT is_after, linkage, (name).*,
        path || coalesce(' (build ' || left(coalesce(encode(build_id, 'hex'), (name).content::text), 12) || ')', '') AS build
    FROM member JOIN census_source.files_of(ARRAY(SELECT DISTINCT file_id FROM member)) ON (name).file_id = member.file_id
    WHERE ((name).stem, linkage) IS DISTINCT FROM ('libgcc_s', 'dlopen') -- a handler loads that after a crash
),
unit AS (
    SELECT DISTINCT is_after, compiler, version, flags
    FROM built JOIN census_source.unit ON set_id = unit_set_id
    WHERE set_id = ANY (ARRAY(SELECT unit_set_id FROM built)) AND compiler !~ '^(GNU AS|[$]|@[(]#[)])'
        AND (flags LIKE '%-fbuilding-libgcc%') IS NOT TRUE -- the compiler's own objects
),
flag AS (SELECT DISTINCT is_after, compiler, unnest(string_to_array(flags, ' ')) AS word FROM unit),
seconds AS (SELECT is_after, sum(seconds) / sum(processes) FILTER (WHERE seconds IS NOT NULL) AS mean FROM main GROUP BY is_after),
-- A share differs if it does so by 10 points, and by more than chance would make it.
main_runs AS (
    SELECT is_after, array_agg(run_id) AS run_ids
    FROM (SELECT DISTINCT is_after, job_id, step, cluster, username, executable_id FROM main) AS program
    CROSS JOIN LATERAL (
        SELECT run_id FROM census_source.run
        WHERE (job_id, cluster, username, executable_id) = (program.job_id, program.cluster, program.username, program.executable_id)
            AND step IS NOT DISTINCT FROM program.step AND octet_length(job_id) <= 255
    ) AS its_runs
    GROUP BY is_after
),
share AS MATERIALIZED (SELECT is_after, its.* FROM main_runs, census_source.shares_of(run_ids, '-infinity', 'infinity') AS its),
changed_share AS (
    SELECT name, coalesce(min(percent) FILTER (WHERE NOT is_after), 0) AS before, coalesce(min(percent) FILTER (WHERE is_after), 0) AS after
    FROM share
    WHERE (SELECT count(DISTINCT is_after) = 2 FROM share)
    GROUP BY name
),
-- What the system's own programs and packages show comes after the rest of its kind.
fact (is_after, kind, name, value, package, is_minor) AS (
    SELECT run.is_after, 'executable', program, build, NULL, place > 1
    FROM run JOIN file ON (file.is_after, file_id) = (run.is_after, executable_id)
    UNION ALL
    SELECT is_after, 'package', package, coalesce(version, 'unknown version'), NULL, is_system FROM file WHERE package IS NOT NULL
    UNION ALL
    SELECT is_after, 'library', stem, build, package, is_system FROM file WHERE linkage NOT IN ('program', 'import')
    UNION ALL
    SELECT is_after, 'compiler', compiler, coalesce(version, 'unknown version'), NULL, false FROM unit
    UNION ALL -- only the flags that differ
    SELECT bool_or(is_after), 'flags', compiler, word, NULL, false FROM flag GROUP BY compiler, word HAVING count(*) = 1
    UNION ALL
    SELECT is_after, 'image', 'image', image, NULL, false FROM main
    UNION ALL
    SELECT is_after, 'module', split_part(module, '/', 1), module, NULL, false FROM main, unnest(modules) AS module
    UNION ALL
    SELECT is_after, 'variable', key, coalesce(nullif(value, ''), '""'), NULL, false FROM main, jsonb_each_text(variables)
    UNION ALL
    SELECT is_after, 'command', name, value, NULL, false
    FROM main, LATERAL (VALUES ('script', census_private.script_without_job(script)), ('command', command)) AS its (name, value)
    WHERE launches > 0
    UNION ALL
    SELECT is_after, 'ranks', 'ranks', round(sum(processes) / greatest(sum(launches), 1))::text, NULL, false FROM main GROUP BY is_after
    UNION ALL
    SELECT is_after, 'nodes', 'nodes', nullif(count(DISTINCT host), 0)::text, NULL, false FROM every_run GROUP BY is_after
    UNION ALL
    SELECT is_after, 'nodes', name, value, NULL, true
    FROM main, LATERAL (VALUES ('cluster', cluster), ('queue', queue)) AS its (name, value)
    UNION ALL -- a long list of names says little
    SELECT is_after, 'nodes', 'names', array_to_string((array_agg(DISTINCT host))[:4], ', ')
        || CASE WHEN count(DISTINCT host) > 4 THEN ', ...' ELSE '' END, NULL, true
    FROM every_run GROUP BY is_after
    UNION ALL
    SELECT is_after, 'time', 'seconds', census_private.rounded(mean)::text, NULL, false FROM seconds
    WHERE (SELECT max(mean) - min(mean) > greatest(1, min(mean) / 10) FROM seconds)
    UNION ALL
    SELECT is_after, 'share', name, round(percent) || '%', NULL, false
    FROM changed_share, LATERAL (VALUES (false, before), (true, after)) AS its (is_after, percent)
    WHERE abs(after - before) >= greatest(10, 200 / sqrt((SELECT min(all_samples) FROM share)))
    UNION ALL
    SELECT is_after, 'exit', 'status', coalesce(
        census_private.signal_name(census_private.worst_signal(signal) FILTER (WHERE place = 1 OR census_private.is_crash(signal))),
        max(exit_status) FILTER (WHERE place = 1)::text, 'none, as after a signal'), NULL, false
    FROM every_run GROUP BY is_after HAVING count(exit_status) + count(signal) > 0
    UNION ALL
    SELECT is_after, 'exit', 'state', state, NULL, false FROM main, census_source.state_of_job(job_id, cluster, username, day)
),
compared AS (
    SELECT kind, name, array_agg(package) AS packages, every(is_minor) AS is_minor,
        string_agg(DISTINCT value, CASE kind WHEN 'flags' THEN ' ' ELSE ', ' END) FILTER (WHERE NOT is_after) AS before,
        string_agg(DISTINCT value, CASE kind WHEN 'flags' THEN ' ' ELSE ', ' END) FILTER (WHERE is_after) AS after
    FROM fact
    GROUP BY kind, name
),
difference AS (SELECT * FROM compared WHERE before IS DISTINCT FROM after)
SELECT kind, name, before, after
FROM difference
WHERE (SELECT count(DISTINCT is_after) = 2 FROM run)
    AND (kind <> 'library' OR NOT packages && ARRAY(SELECT name FROM difference WHERE kind = 'package'))
    -- What was recorded of one job alone is not known to differ.
    AND (kind NOT IN ('compiler', 'flags') OR (SELECT count(DISTINCT is_after) = 2 FROM unit))
    AND (kind NOT IN ('command', 'exit') OR (before, after) IS NOT NULL)
ORDER BY
    array_position('{executable, package, library, compiler, flags, image, module, variable, command, ranks, nodes, time, share, exit}', kind),
    before IS NULL OR after IS NULL, is_minor, name;

CALL census_private.publish(
    'job_differences',
    'libcensus diff: what differs between the jobs census.before_job_id and census.job_id, the likeliest cause first.', $$
    kind    executable, package, library, compiler, flags, image, module, variable, command, ranks, nodes, time, share or exit.
    name    Which one of that kind.
    before  What the first job had; NULL if it had none.
    after   What the second had.
$$);
