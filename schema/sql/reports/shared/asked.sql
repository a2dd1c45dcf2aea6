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
    AND (NOT census_asked.has_package() OR label_id = ANY (ARRAY(
        SELECT label_id
        FROM census_source.any_label, unnest(known_as) AS name
        WHERE strpos(array_to_string(known_as, ' '), census_private.name_key(census_asked.package()) || '@') > 0 -- a quick first test
            AND census_private.is_asked_package(
                split_part(name, '@', 1), NULL, nullif(substr(name, strpos(name, '@') + 1), ''),
                census_private.name_key(census_asked.package()), census_asked.version()))));

-- The files that a report may list.
CREATE OR REPLACE VIEW census_private.asked_file AS
SELECT *
FROM census_source.file_name
WHERE (NOT census_asked.filters_files() OR label_id IN (SELECT label_id FROM census_private.asked_label))
    AND (NOT census_asked.has_package() OR file_id = ANY (ARRAY(
        SELECT file_id FROM census_source.any_file_name WHERE label_id = ANY (ARRAY(SELECT label_id FROM census_private.asked_label)))));

-- The sets that hold the package that is asked for.
CREATE OR REPLACE VIEW census_private.asked_set AS
WITH asked (files) AS (SELECT ARRAY(SELECT file_id FROM census_private.asked_file))
SELECT set_id FROM census_source.holders_of((TABLE asked)) WHERE linkage <> 'symlink'
UNION
SELECT set_id FROM census_source.inferred_holders_of((TABLE asked));

-- The workloads of the package and the job that are asked for, else of the users that are; NULL for all.
CREATE OR REPLACE VIEW census_private.asked_workload_ids AS
SELECT CASE
    WHEN census_asked.has_package() THEN ARRAY(
        SELECT workload_id FROM census_source.workloads_with(ARRAY(TABLE census_private.asked_set))
        WHERE NOT census_asked.has_job() OR workload_id IN (SELECT workload_id FROM census_private.asked_job_run))
    WHEN census_asked.has_job() THEN ARRAY(SELECT DISTINCT workload_id FROM census_private.asked_job_run)
    WHEN census_asked.usernames() IS NOT NULL
        THEN ARRAY(SELECT workload_id FROM census_source.workload WHERE username = ANY (census_asked.usernames()))
END AS ids;

CREATE OR REPLACE VIEW census_private.asked_workload AS
SELECT * FROM census_source.workloads_of((TABLE census_private.asked_workload_ids), census_asked.since(), census_asked.until())
WHERE census_asked.admits(username, cluster, in_job, is_libcensus) AND username NOT IN (TABLE census_private.left_out_user);

-- Those that have run in the period.
CREATE OR REPLACE VIEW census_private.asked_usage AS
SELECT * FROM census_private.asked_workload WHERE last_used_at IS NOT NULL;

-- Their figures alone, without what --exclude-system leaves out. A workload may have several rows.
-- For the whole centre that needs no program.
CREATE OR REPLACE VIEW census_private.asked_figures AS
SELECT cluster, account, in_job, executable_id, launches, timed_launches, core_hours
FROM census_private.asked_usage
WHERE NOT is_excluded AND (census_asked.is_narrow() OR census_asked.has('exclude_system'))
UNION ALL
SELECT cluster, account, in_job, executable_id, launches, timed_launches,
    CASE WHEN core_hours <> 0 OR timed_launches > 0 THEN core_hours END
FROM census_source.usage_day JOIN census_source.workload USING (workload_id)
WHERE NOT (census_asked.is_narrow() OR census_asked.has('exclude_system')) AND census_asked.covers(day)
    AND census_asked.admits(username, cluster, in_job, is_libcensus) AND username NOT IN (TABLE census_private.left_out_user);

-- The recorded links of the period.
CREATE OR REPLACE VIEW census_private.asked_link AS
SELECT link.*, array_remove(ARRAY[shared_set_id, archive_set_id], NULL) AS sets
FROM census_source.link
WHERE NOT is_scanned AND census_asked.covers((linked_at AT TIME ZONE 'UTC')::date)
    AND census_asked.admits(username, cluster, job_id IS NOT NULL, false)
    AND (NOT census_asked.has('exclude_staff') OR username NOT IN (TABLE census_private.left_out_user))
    AND (NOT census_asked.has_job() OR job_id = census_asked.text('job_id'))
    AND (NOT census_asked.has_package()
         OR link_id = ANY (ARRAY(SELECT link_id FROM census_source.links_with(ARRAY(TABLE census_private.asked_set)))));

-- The workloads of the program or script that is asked for.
CREATE OR REPLACE VIEW census_private.asked_program_workload AS
SELECT workload_id, username FROM census_source.workload
WHERE script = census_asked.text('program') OR executable_id = ANY (ARRAY(
    SELECT file_id FROM census_source.any_file WHERE path = census_asked.text('program')));

-- The users of the package or program that is asked for, else those that are; NULL for everyone.
CREATE OR REPLACE VIEW census_private.asked_users AS
SELECT CASE WHEN census_asked.has_package()
    THEN ARRAY(
        SELECT username FROM census_source.workload
        WHERE workload_id = ANY ((TABLE census_private.asked_workload_ids)::uuid[])
            AND census_asked.admits(username, cluster, in_job, is_libcensus)
        UNION
        SELECT username FROM census_private.asked_link)
    WHEN census_asked.text('program') IS NOT NULL AND census_asked.usernames() IS NULL
        THEN ARRAY(SELECT DISTINCT username FROM census_private.asked_program_workload)
    ELSE census_asked.usernames()
END AS usernames;

-- The jobs with a day in the period, by their mix. Join it with asked_workload.
CREATE OR REPLACE VIEW census_private.period_jobs AS
SELECT mix_id, jobs, unnest(mix) AS workload_id
FROM (
    SELECT mix_id, census_private.total(jobs) AS jobs, min(mix) AS mix
    FROM census_source.job_group
    WHERE NOT census_asked.has_job()
        AND (NOT census_asked.has_period() OR (last_day >= census_asked.since() AND first_day <= census_asked.until()))
        AND (NOT census_asked.is_narrow() OR username = ANY ((TABLE census_private.asked_users)::text[]))
    GROUP BY mix_id
    UNION ALL
    SELECT md5(ROW(cluster, username)::text)::uuid, 1, array_agg(DISTINCT workload_id)
    FROM census_private.asked_job_run
    WHERE census_asked.has_job()
    GROUP BY cluster, username
) AS mix;

-- report_jobs lists the jobs with a run from `since` on, which begin no earlier than `first_day`.
-- A centre has millions, so where no first day is asked for, it is the latest that gives a long list.
CREATE OR REPLACE VIEW census_private.listed_days AS
WITH day AS (
    SELECT last_day, min(first_day) AS first_day, sum(sum(jobs)) OVER (ORDER BY last_day DESC) - sum(jobs) >= 5000 AS is_left_out
    FROM census_source.job_group
    WHERE census_asked.since() = '-infinity' AND NOT census_asked.has_job() AND first_day <= census_asked.until()
        AND (NOT (census_asked.is_narrow() OR census_asked.text('program') IS NOT NULL)
             OR username = ANY ((TABLE census_private.asked_users)::text[]))
    GROUP BY last_day
)
SELECT
    coalesce(max(last_day) FILTER (WHERE is_left_out) + 1, census_asked.since()) AS since,
    CASE WHEN bool_or(is_left_out) THEN min(first_day) FILTER (WHERE NOT is_left_out) ELSE census_asked.since() END AS first_day
FROM day;
