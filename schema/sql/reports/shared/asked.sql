-- The rows that answer to the filters and to the viewer's rights.
-- Of two branches that a filter chooses between, the planner drops one.

CREATE OR REPLACE VIEW census_private.left_out_user AS
SELECT username FROM (SELECT username FROM census_private.staff UNION ALL VALUES ('root')) AS staff
WHERE census_asked.has('exclude_staff');

-- A version matches those that it abbreviates: 3.3 matches 3.3.10 and 3.3-GCC, but not 3.30.
CREATE OR REPLACE FUNCTION census_private.is_asked_package(
    package text, project text, version text, asked_package text, asked_version text
) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT asked_package IS NULL OR (
        asked_package IN (translate(lower(package COLLATE "C"), '_.', '--'),
                          translate(lower(project COLLATE "C"), '_.', '--'))
        AND (asked_version IS NULL OR lower(version) = asked_version
             OR starts_with(translate(regexp_replace(lower(version), '^[0-9]+:', ''), '-+~_', '....') || '.',
                            translate(asked_version, '-+~_', '....') || '.')))
$$;

CREATE OR REPLACE VIEW census_private.asked_installation AS
SELECT installation_id
FROM census_private.ranked_installation
WHERE (NOT census_asked.has_package()
       OR census_private.name_keys(package, project) && census_private.name_keys(census_asked.package(), NULL))
    AND census_private.is_asked_package(package, alias, version, census_private.name_key(census_asked.package()), census_asked.version());

CREATE OR REPLACE VIEW census_private.asked_label AS
SELECT *
FROM census_source.label
WHERE census_asked.admits_file(is_system, is_runtime) AND census_asked.admits_origin(origin)
    AND NOT (is_basic AND census_asked.has('exclude_basics'))
    AND (NOT census_asked.has_package() OR EXISTS (
        SELECT FROM unnest(known_as) AS name
        WHERE census_private.is_asked_package(
            split_part(name, '@', 1), NULL, nullif(substr(name, strpos(name, '@') + 1), ''),
            census_private.name_key(census_asked.package()), census_asked.version())));

-- The files that a report may list.
CREATE OR REPLACE VIEW census_private.asked_file AS
SELECT *
FROM census_source.file_name
WHERE (NOT census_asked.filters_files() OR label_id IN (SELECT label_id FROM census_private.asked_label))
    AND (NOT census_asked.has_package() OR file_id = ANY (ARRAY(
        SELECT file_id FROM census_source.any_file_name WHERE label_id = ANY (ARRAY(SELECT label_id FROM census_private.asked_label)))));

-- The sets that hold the package that is asked for.
CREATE OR REPLACE VIEW census_private.asked_set AS
SELECT DISTINCT set_id FROM census_source.holders_of(ARRAY(SELECT file_id FROM census_private.asked_file)) WHERE linkage <> 'symlink';

-- Under all filters but the package. The planner leaves out each of its joins whose columns a report does not use.
CREATE OR REPLACE VIEW census_private.admitted_workload AS
SELECT
    workload.*,
    program.path AS executable,
    program.stamp_id,
    program.build_id,
    program.owner_uid,
    link.link_id,
    link.shared_set_id,
    link.call_set_id,
    link.unit_set_id,
    CASE WHEN NOT link.is_scanned AND census_access.may_see(link.username) THEN link.username END AS linked_by,
    CASE WHEN NOT link.is_scanned AND census_access.may_see(link.username) THEN link.cluster END AS linked_on,
    coalesce(script_name.package, program_name.package) AS package,
    CASE WHEN script_name.package IS NULL THEN program_name.version ELSE script_name.version END AS version,
    -- All that it uses. Its program and script are each a set of one.
    array_remove(ARRAY[set_id, late_set_id, link.archive_set_id, executable_id, script_id] || more_set_ids, NULL) AS sets,
    -- What --exclude-system leaves out of lists of programs.
    census_asked.has('exclude_system') AND program_name.is_system AND coalesce(census_private.is_system(script), true) AS is_excluded
FROM census_source.workload
LEFT JOIN census_source.file AS program ON program.file_id = executable_id
LEFT JOIN census_source.file_name AS program_name ON program_name.file_id = executable_id
LEFT JOIN census_source.file_name AS script_name ON script_name.file_id = script_id
LEFT JOIN census_source.link ON link.link_id = CASE WHEN program.stamp_id IS NOT NULL THEN (
    -- Of identical links, a workload takes that of its latest run in or before the period.
    SELECT link_id
    FROM (SELECT its, link_id, count(*) OVER () FROM census_source.link AS its WHERE its.stamp_id = program.stamp_id) AS candidate
    ORDER BY CASE WHEN count > 1 THEN census_private.link_preference(its, workload.uid, (
        SELECT last_started_at FROM census_source.usage_day
        WHERE workload_id = workload.workload_id AND day <= census_asked.until()
        ORDER BY day DESC LIMIT 1), program.owner_uid) END
    LIMIT 1
) END
WHERE census_asked.admits(workload.username, workload.cluster, in_job, is_libcensus)
    AND (NOT census_asked.has('exclude_staff') OR workload.username NOT IN (TABLE census_private.left_out_user));

CREATE OR REPLACE VIEW census_private.asked_workload AS
SELECT * FROM census_private.admitted_workload WHERE NOT census_asked.has_package()
UNION ALL
SELECT * FROM census_private.admitted_workload
JOIN census_source.workloads_with(ARRAY(TABLE census_private.asked_set)) USING (workload_id)
WHERE census_asked.has_package();

-- The recorded links of the period.
CREATE OR REPLACE VIEW census_private.asked_link AS
WITH admitted AS NOT MATERIALIZED (
    SELECT link.*, array_remove(ARRAY[shared_set_id, archive_set_id], NULL) AS sets
    FROM census_source.link
    WHERE NOT is_scanned AND census_asked.covers((linked_at AT TIME ZONE 'UTC')::date)
        AND census_asked.admits(username, cluster, job_id IS NOT NULL, false)
        AND (NOT census_asked.has('exclude_staff') OR username NOT IN (TABLE census_private.left_out_user))
)
SELECT admitted.* FROM admitted WHERE NOT census_asked.has_package()
UNION ALL
SELECT admitted.* FROM admitted JOIN census_source.links_with(ARRAY(TABLE census_private.asked_set)) USING (link_id)
WHERE census_asked.has_package();

-- The period's sums of each workload. It is quick for all of them, and for one that a LATERAL join names.
CREATE OR REPLACE VIEW census_private.period_usage AS
SELECT
    workload_id, census_private.total(processes) AS processes, census_private.total(launches) AS launches,
    census_private.total(timed_launches) AS timed_launches,
    sum(core_hours) FILTER (WHERE core_hours <> 0 OR timed_launches > 0) AS core_hours,
    max(last_started_at) AS last_used_at
FROM census_source.usage_day
WHERE census_asked.covers(day)
GROUP BY workload_id;

CREATE OR REPLACE VIEW census_private.asked_usage AS
SELECT * FROM census_private.admitted_workload JOIN census_private.period_usage USING (workload_id) WHERE NOT census_asked.is_narrow()
UNION ALL
SELECT *
FROM census_private.asked_workload AS workload
JOIN LATERAL (SELECT * FROM census_private.period_usage WHERE workload_id = workload.workload_id OFFSET 0) AS usage USING (workload_id)
WHERE census_asked.is_narrow();

-- The users of the package that is asked for, else those that are; NULL for everyone.
CREATE OR REPLACE VIEW census_private.asked_users AS
SELECT CASE WHEN census_asked.has_package()
    THEN ARRAY(SELECT username FROM census_private.asked_workload UNION SELECT username FROM census_private.asked_link)
    ELSE census_asked.usernames()
END AS usernames;

-- The jobs with a day in the period, by their mix. Join it with asked_workload.
CREATE OR REPLACE VIEW census_private.period_jobs AS
SELECT mix_id, jobs, unnest(mix) AS workload_id
FROM (
    SELECT mix_id, census_private.total(jobs) AS jobs, min(mix) AS mix
    FROM census_source.job_group
    WHERE (NOT census_asked.has_period() OR (last_day >= census_asked.since() AND first_day <= census_asked.until()))
        AND (NOT census_asked.is_narrow() OR username = ANY ((TABLE census_private.asked_users)::text[]))
    GROUP BY mix_id
) AS mix;
