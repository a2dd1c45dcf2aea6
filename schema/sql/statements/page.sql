-- The tables of the page. $1 is the most rows.

-- name: page_packages
SELECT * FROM census.report_packages LIMIT $1

-- name: page_executables
SELECT executable, script, package, users, jobs, launches, core_hours, linked_by, last_run_at, run_by
FROM (SELECT row_number() OVER () AS place, *, ARRAY[executable, script] AS name FROM census.report_executables LIMIT $1) AS report
LEFT JOIN (
    SELECT ARRAY[executable, script] AS name, string_agg(DISTINCT username, ', ') AS run_by FROM census.program_users GROUP BY 1
) AS runners USING (name)
ORDER BY place

-- name: page_flagged
SELECT * FROM census.report_flagged WHERE NOT was_relinked LIMIT $1

-- name: page_unused
SELECT * FROM census.report_unused WHERE needed_by IS NULL LIMIT $1

-- name: page_totals
SELECT * FROM census.totals LIMIT $1

-- name: page_adoption
-- The launches of each version, month by month, of the packages whose use is spread the most over versions.
SELECT package, version, month, sum(launches)::bigint AS launches
FROM census.package_usage
WHERE version IS NOT NULL AND package = ANY (ARRAY(
    SELECT package FROM census.report_packages
    WHERE version IS NOT NULL
    GROUP BY package
    HAVING sum(launches) > max(launches)
    ORDER BY sum(launches) - max(launches) DESC, package
    LIMIT 6))
GROUP BY package, version, month
ORDER BY package, month, version
LIMIT $1

-- name: page_flags
SELECT
    flag_id, flag, status, note, count(DISTINCT username) AS users, count(DISTINCT executable) AS binaries,
    count(DISTINCT relink) AS relinks, max(last_used_at) AS last_used_at
FROM census.report_flagged
WHERE NOT was_relinked
GROUP BY flag_id, flag, status, note
ORDER BY status DESC, users DESC, flag_id
LIMIT $1

-- name: page_coverage
-- Of the silent nodes, those that were not heard in their cluster's last week. Most nodes are idle on some days.
WITH coverage AS MATERIALIZED (TABLE census.report_coverage),
heard AS MATERIALIZED ( -- or it is worked out for each node
    SELECT cluster, least(clusters.last_day, coverage.last_day) AS last_day
    FROM census.clusters JOIN coverage USING (cluster) WHERE finding = 'days observed'
)
SELECT * FROM coverage
WHERE finding <> 'silent node' OR last_day + 7 <= (SELECT last_day FROM heard WHERE cluster = coverage.cluster)
LIMIT $1

-- name: page_clusters
SELECT clusters.*, is_sample, secret IS NOT NULL AS sees_all FROM census.site LEFT JOIN census.clusters ON true ORDER BY cluster LIMIT $1

-- name: page_applications
SELECT * FROM census.report_applications LIMIT $1

-- name: page_hours
SELECT * FROM census.report_hours LIMIT $1

-- name: page_hardware
SELECT * FROM census.report_hardware LIMIT $1

-- name: page_crashed_programs
SELECT * FROM census.report_crashes WHERE kind <> 'package' LIMIT $1

-- name: page_crashes
SELECT * FROM census.report_crashes LIMIT $1

-- name: page_application_use
SELECT * FROM census.application_use ORDER BY core_hours DESC NULLS LAST, launches DESC, last_run_at DESC LIMIT $1

-- name: page_versions
SELECT package, version, month, sum(launches)::bigint AS launches FROM census.package_usage GROUP BY 1, 2, 3 ORDER BY 1, 3, 2 LIMIT $1

-- name: page_users
SELECT * FROM census.report_users LIMIT $1

-- name: page_usernames
SELECT * FROM census.usernames ORDER BY username LIMIT $1

-- name: page_programs
SELECT * FROM census.report_executables LIMIT $1

-- name: page_found_programs
SELECT executable, script, count(DISTINCT username) AS users FROM census.program_users GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT $1

-- name: page_program_users
SELECT DISTINCT username FROM census.program_users ORDER BY username LIMIT $1

-- name: page_impact
SELECT * FROM census.report_impact LIMIT $1

-- name: page_jobs
SELECT * FROM census.report_jobs LIMIT $1

-- name: page_jobs_note
SELECT warning AS remark FROM census.filter_warnings WHERE report = 'jobs' LIMIT $1

-- name: page_found_jobs
SELECT * FROM census.job_ids ORDER BY job_id, cluster, username LIMIT $1

-- name: page_job
SELECT * FROM census.report_job WHERE job_id = current_setting('census.job_id', true) LIMIT $1

-- name: page_earlier_job
SELECT * FROM census.earlier_job LIMIT $1

-- name: page_differences
SELECT * FROM census.job_differences LIMIT $1

-- name: limit_time
SELECT set_config('statement_timeout', $1, true)

-- name: page_package_names
SELECT package, count(version) AS versions, max(last_used_at) AS last_used_at FROM census.packages GROUP BY package ORDER BY package LIMIT $1

-- name: keep_filters
SAVEPOINT filters

-- name: restore_filters
ROLLBACK TO filters
