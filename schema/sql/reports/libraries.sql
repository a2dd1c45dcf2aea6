-- summary: the most used libraries, static against dynamic
-- options: --job --origin --by --all-versions
-- screen: library linkage launches users links package last_used_at
-- figure: launches
-- empty: no run or link had a library

CREATE OR REPLACE VIEW census_body.report_libraries AS
-- Stored sums are read twice below. Those of a period are worked out, and so only once.
WITH of_period AS MATERIALIZED (SELECT * FROM census_private.asked_file_sum WHERE census_asked.has_period()),
sums AS NOT MATERIALIZED (
    SELECT *
    FROM (SELECT * FROM census_private.asked_file_sum WHERE NOT census_asked.has_period() UNION ALL TABLE of_period) AS sums
    WHERE linkage NOT IN ('program', 'symlink')
),
listed AS (SELECT file_id FROM census_private.asked_file),
used AS (
    SELECT CASE WHEN census_asked.has('all_versions') THEN stem_id ELSE path_id END AS library_id, file_id, linkage, username,
        links, processes, launches, jobs, core_hours, last_used_at
    FROM sums
    WHERE other_ids IS NULL AND CASE WHEN census_asked.has_package() AND NOT census_asked.has_period()
        THEN file_id = ANY (ARRAY(TABLE listed))
        ELSE NOT census_asked.filters_files() OR file_id IN (TABLE listed) END
    UNION ALL -- files of one stem that were used together count once for each library among them
    SELECT together.*, linkage, username, links, processes, launches, jobs, core_hours, last_used_at
    FROM sums, LATERAL (
        SELECT DISTINCT ON (1) CASE WHEN census_asked.has('all_versions') THEN stem_id ELSE its.path_id END, its.file_id
        FROM unnest(file_id || other_ids, path_id || other_path_ids) AS its (file_id, path_id)
        WHERE NOT census_asked.filters_files() OR its.file_id IN (TABLE listed)
    ) AS together
    WHERE other_ids IS NOT NULL
),
summed AS (
    SELECT *, census_private.measure(census_asked.text('order_by'), links, launches, jobs, users, core_hours)
    FROM (
        SELECT
            linkage, census_private.total(links) AS links, census_private.total(processes) AS processes,
            census_private.total(launches) AS launches,
            census_private.total(jobs) AS jobs, count(DISTINCT username COLLATE "C") FILTER (WHERE last_used_at IS NOT NULL) AS users,
            max(last_used_at) AS last_used_at, sum(core_hours) AS core_hours, array_agg(file_id) AS file_ids
        FROM used
        GROUP BY library_id, linkage
    ) AS library
    WHERE users > 0
    ORDER BY measure DESC, launches DESC, links DESC
)
-- The figures are sorted first, so that only the rows that are read get their names.
SELECT library, linkage, links, processes, launches, jobs, users, last_used_at,
    census_private.rounded(core_hours) AS core_hours, package, version, origin
FROM summed, LATERAL (
    SELECT
        CASE
            WHEN census_asked.has('all_versions') THEN min(stem)
            ELSE (SELECT path FROM census_source.file WHERE file_id = file_ids[1])
        END AS library,
        string_agg(DISTINCT package, ', ') AS package, string_agg(DISTINCT version, ', ') AS version,
        string_agg(DISTINCT origin, ', ') AS origin
    FROM census_source.file_name
    WHERE file_id = ANY (file_ids)
) AS named
ORDER BY measure DESC, launches DESC, links DESC, library, linkage;

CALL census_private.publish(
    'report_libraries',
    'libcensus report libraries: each library and linkage, the most used first.', $$
    library  The library's absolute path; with --all-versions its short name, such as libfftw3.
    linkage  static, shared, dlopen or import.
    version  The package's version; a list, where the file was replaced.
$$);
