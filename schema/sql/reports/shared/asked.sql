-- What a report is asked for, and the rows that answer to that and to the viewer's rights.
-- Each filter stands in a coalesce: the planner, which cannot know the settings, then guesses at half.

-- The options of `libcensus report` are the settings census.NAME, which psql users can SET too.
CREATE OR REPLACE VIEW census_private.asked AS
SELECT
    coalesce(nullif(current_setting('census.since', true), '')::date, '-infinity') AS since,
    coalesce(nullif(current_setting('census.until', true), '')::date, 'infinity') AS until,
    regexp_split_to_array(nullif(current_setting('census.cluster', true), ''), ' *, *') AS clusters,
    regexp_split_to_array(nullif(current_setting('census.username', true), ''), ' *, *') AS usernames,
    census_private.name_key(substring(current_setting('census.package', true) FROM '^[^/@]+')) AS package,
    lower(substring(current_setting('census.package', true) FROM '[/@](.+)')) AS version,
    nullif(lower(current_setting('census.origin', true)), '') AS origin,
    nullif(current_setting('census.order_by', true), '') AS order_by,
    nullif(current_setting('census.in_jobs', true), '')::boolean IS TRUE AS in_jobs,
    nullif(current_setting('census.exclude_staff', true), '')::boolean IS TRUE AS exclude_staff,
    nullif(current_setting('census.exclude_system', true), '')::boolean IS TRUE AS exclude_system,
    nullif(current_setting('census.exclude_runtimes', true), '')::boolean IS TRUE AS exclude_runtimes,
    nullif(current_setting('census.all_versions', true), '')::boolean IS TRUE AS all_versions,
    nullif(current_setting('census.by_family', true), '')::boolean IS TRUE AS by_family,
    nullif(current_setting('census.by_field', true), '')::boolean IS TRUE AS by_field,
    -- For the page's charts: the system's files, but for scientific libraries.
    nullif(current_setting('census.exclude_basics', true), '')::boolean IS TRUE AS exclude_basics,
    nullif(current_setting('census.job_id', true), '') AS job_id, -- this and step are for the reports functions and job
    nullif(current_setting('census.step', true), '') AS step,
    nullif(current_setting('census.include_libcensus', true), '')::boolean IS TRUE AS include_libcensus;

-- Both NULL for everyone.
CREATE OR REPLACE VIEW census_private.asked_users AS
SELECT
    CASE WHEN census_access.sees_all() THEN usernames ELSE ARRAY(
        SELECT name FROM census_access.planned_viewer() AS name WHERE usernames IS NULL OR name = ANY (usernames)
    ) END AS included,
    CASE WHEN exclude_staff
        THEN ARRAY(SELECT username FROM census_private.staff) || text 'root' END AS excluded
FROM census_private.asked;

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
FROM census_private.ranked_installation, census_private.asked
WHERE census_private.is_asked_package(
    ranked_installation.package, alias, ranked_installation.version, asked.package, asked.version);

-- The files that a report may list.
CREATE OR REPLACE VIEW census_private.asked_file AS
SELECT
    file_id, is_system, is_runtime, is_bundled, origin, stem, package, version, project, gpu_runtime, path, build_id,
    soname
FROM census_source.file_name
JOIN census_source.file USING (file_id)
WHERE coalesce(
    NOT (is_system AND (SELECT exclude_system FROM census_private.asked))
    AND NOT (is_runtime AND (SELECT exclude_runtimes FROM census_private.asked))
    AND origin = coalesce((SELECT origin FROM census_private.asked), origin)
    AND NOT (is_system AND (SELECT exclude_basics FROM census_private.asked)
             AND path !~ '/(dist-packages|site-packages|site-library)/|blas|lapack|fftw|hdf|netcdf|gsl|petsc|boost')
    AND ((SELECT package IS NULL FROM census_private.asked) OR file_id IN (
        SELECT file_id FROM census_source.file_name, unnest(own_ids) AS installation_id
        WHERE installation_id IN (TABLE census_private.asked_installation))),
    false
);

-- The sets that hold the package that is asked for.
CREATE OR REPLACE VIEW census_private.asked_set AS
SELECT DISTINCT set_id
FROM census_private.set_file
JOIN census_private.asked_file USING (file_id);

-- `sets` is all that it uses. Its program and script are among them only if they are a package's.
CREATE OR REPLACE VIEW census_private.asked_workload AS
WITH wanted AS MATERIALIZED (SELECT set_id FROM census_private.asked_set)
SELECT
    workload.*,
    program.path AS executable,
    program.stamp_id,
    link.link_id,
    link.shared_set_id,
    link.call_set_id,
    link.unit_set_id,
    CASE WHEN link.is_visible THEN link.username END AS linked_by,
    CASE WHEN link.is_visible THEN link.cluster END AS linked_on,
    coalesce(script_name.package, program_name.package) AS package,
    CASE WHEN script_name.package IS NULL THEN program_name.version ELSE script_name.version END AS version,
    array_remove(ARRAY[
        workload.set_id, workload.late_set_id, link.archive_set_id,
        CASE WHEN program_name.named_by IS NOT NULL THEN workload.executable_id END,
        CASE WHEN script_name.named_by IS NOT NULL THEN workload.script_id END
    ], NULL) AS sets,
    -- What --exclude-system leaves out of lists of programs.
    (SELECT exclude_system FROM census_private.asked) AND program_name.is_system
        AND coalesce(census_private.is_system(workload.script), true) AS is_excluded
FROM census_source.workload
JOIN census_source.file AS program ON program.file_id = workload.executable_id
JOIN census_source.file_name AS program_name ON program_name.file_id = workload.executable_id
LEFT JOIN census_source.file_name AS script_name ON script_name.file_id = workload.script_id
-- A workload takes the link of its latest run in or before the period.
LEFT JOIN LATERAL (
    SELECT last_started_at AS started_at
    FROM census_source.usage_day
    WHERE workload_id = workload.workload_id AND program.stamp_id IS NOT NULL
        AND day <= (SELECT until FROM census_private.asked)
    ORDER BY day DESC
    LIMIT 1
) AS latest ON true
LEFT JOIN LATERAL (
    SELECT
        link_id, archive_set_id, shared_set_id, call_set_id, unit_set_id, username, cluster,
        NOT is_scanned AND census_access.may_see(username) AS is_visible
    FROM census_source.link
    WHERE link.stamp_id = program.stamp_id AND program.stamp_id IS NOT NULL
    ORDER BY census_private.link_preference(link, workload.uid, latest.started_at, program.owner_uid)
    LIMIT 1
) AS link ON true
WHERE coalesce(
    coalesce(workload.username = ANY ((SELECT included FROM census_private.asked_users)::text[]), true)
    AND coalesce(workload.username <> ALL ((SELECT excluded FROM census_private.asked_users)::text[]), true)
    AND coalesce(workload.cluster = ANY ((SELECT clusters FROM census_private.asked)::text[]), true)
    AND (workload.in_job OR NOT (SELECT in_jobs FROM census_private.asked))
    AND (NOT census_private.is_libcensus(program.path) OR (SELECT include_libcensus FROM census_private.asked)),
    false
) AND coalesce(
    (SELECT package IS NULL FROM census_private.asked)
    OR workload.set_id IN (TABLE wanted) OR workload.late_set_id IN (TABLE wanted)
    OR link.archive_set_id IN (TABLE wanted)
    OR workload.executable_id IN (TABLE wanted) OR workload.script_id IN (TABLE wanted),
    false
);

-- Recorded links, of any date.
CREATE OR REPLACE VIEW census_private.asked_link_ever AS
WITH wanted AS MATERIALIZED (SELECT set_id FROM census_private.asked_set)
SELECT
    link.*,
    array_remove(ARRAY[shared_set_id, archive_set_id], NULL) AS sets,
    (linked_at AT TIME ZONE 'UTC')::date AS day
FROM census_source.link
WHERE NOT is_scanned AND coalesce(
    coalesce(username = ANY ((SELECT included FROM census_private.asked_users)::text[]), true)
    AND coalesce(username <> ALL ((SELECT excluded FROM census_private.asked_users)::text[]), true)
    AND coalesce(cluster = ANY ((SELECT clusters FROM census_private.asked)::text[]), true)
    AND (job_id IS NOT NULL OR NOT (SELECT in_jobs FROM census_private.asked))
    AND ((SELECT package IS NULL FROM census_private.asked)
         OR shared_set_id IN (TABLE wanted) OR archive_set_id IN (TABLE wanted)),
    false
);

CREATE OR REPLACE VIEW census_private.asked_link AS
SELECT * FROM census_private.asked_link_ever
WHERE coalesce(day BETWEEN (SELECT since FROM census_private.asked) AND (SELECT until FROM census_private.asked), false);

CREATE OR REPLACE VIEW census_private.asked_day AS
SELECT * FROM census_source.usage_day
WHERE coalesce(day BETWEEN (SELECT since FROM census_private.asked) AND (SELECT until FROM census_private.asked), false);

-- The period's sums, for every workload. Join it with asked_workload.
CREATE OR REPLACE VIEW census_private.period_usage AS
SELECT
    workload_id, sum(processes)::bigint AS processes, sum(launches)::bigint AS launches,
    sum(timed_launches)::bigint AS timed_launches,
    sum(core_hours) FILTER (WHERE core_hours <> 0 OR timed_launches > 0) AS core_hours,
    max(last_started_at) AS last_used_at
FROM census_private.asked_day
GROUP BY workload_id;

-- The jobs with a day in the period, by their mix. Join it with asked_workload.
CREATE OR REPLACE VIEW census_private.period_jobs AS
SELECT mix_id, jobs, unnest(mix) AS workload_id
FROM (
    SELECT mix_id, sum(jobs)::bigint AS jobs, min(mix) AS mix
    FROM census_source.job_group
    WHERE coalesce(last_day >= (SELECT since FROM census_private.asked)
           AND first_day <= (SELECT until FROM census_private.asked), false)
    GROUP BY mix_id
) AS mix;

CREATE OR REPLACE VIEW census_private.asked_usage AS
SELECT * FROM census_private.period_usage JOIN census_private.asked_workload USING (workload_id);

-- For what a report shows. It sorts by the exact figure.
CREATE OR REPLACE FUNCTION census_private.rounded(figure double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT round(figure::numeric, 2)::double precision
$$;

-- What --by sorts a report by.
CREATE OR REPLACE FUNCTION census_private.measure(
    order_by text, links bigint, launches bigint, jobs bigint, users bigint, core_hours double precision
) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(CASE order_by
        WHEN 'links' THEN links
        WHEN 'jobs' THEN jobs
        WHEN 'users' THEN users
        WHEN 'core-hours' THEN core_hours
        WHEN 'core_hours' THEN core_hours
        ELSE launches
    END, 0)
$$;

-- The days on which each node was heard, up to the period's end. Only for those who see everything.
CREATE OR REPLACE VIEW census_private.asked_node_day_so_far AS
SELECT node.*, day, launches, partial_launches
FROM census_source.node_day
JOIN census_source.node USING (node_id)
WHERE coalesce(
    census_access.sees_all()
    AND day <= (SELECT until FROM census_private.asked)
    AND coalesce(cluster = ANY ((SELECT clusters FROM census_private.asked)::text[]), true),
    false
);

CREATE OR REPLACE VIEW census_private.asked_node_day AS
SELECT * FROM census_private.asked_node_day_so_far
WHERE coalesce(day >= (SELECT since FROM census_private.asked), false);

-- What is installed on a cluster from which no run is known in the period. The cluster "default" stands for any.
CREATE OR REPLACE VIEW census_private.unobserved_installation AS
SELECT installation_id
FROM (
    SELECT cluster_id, installation_id FROM census_source.listing
    UNION ALL
    SELECT cluster_id, installation_id FROM census_source.scanned JOIN census_source.claim USING (file_id)
) AS listed
WHERE cluster_id NOT IN (
    SELECT census_private.id_of(cluster)
    FROM (
        SELECT cluster FROM census_source.node_day JOIN census_source.node USING (node_id), census_private.asked
        WHERE day BETWEEN since AND until
        UNION VALUES ('default')
    ) AS heard
);
