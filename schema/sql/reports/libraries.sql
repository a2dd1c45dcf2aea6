CREATE OR REPLACE VIEW census.report_libraries WITH (security_barrier) AS
WITH uses AS (
    SELECT
        library, linkage, 0 AS links, processes, launches, username, last_started_at AS used_at,
        CASE WHEN job_id IS NOT NULL THEN ARRAY[cluster, job_id] END AS job
    FROM census.run_libraries
    JOIN census.runs USING (run_id)
    UNION ALL
    SELECT library, linkage, 1, 0, 0, username, linked_at, NULL
    FROM census.link_libraries
    JOIN census.links USING (link_id)
    WHERE NOT is_scanned
)
SELECT
    library,
    linkage,
    sum(links) AS links,
    sum(processes)::bigint AS processes,
    sum(launches)::bigint AS launches,
    count(DISTINCT job) AS jobs,
    count(DISTINCT username) AS users,
    max(used_at) AS last_used_at
FROM uses
GROUP BY library, linkage
ORDER BY launches DESC, links DESC, library, linkage;

COMMENT ON VIEW census.report_libraries IS 'libcensus report libraries: each library and linkage, the most launched first.';
COMMENT ON COLUMN census.report_libraries.library IS 'The library''s absolute path.';
COMMENT ON COLUMN census.report_libraries.linkage IS 'static, shared or dlopen.';
COMMENT ON COLUMN census.report_libraries.links IS 'The links that it contributed to.';
COMMENT ON COLUMN census.report_libraries.processes IS 'The processes of the runs that used it.';
COMMENT ON COLUMN census.report_libraries.launches IS 'Those that were rank 0, or had no rank.';
COMMENT ON COLUMN census.report_libraries.jobs IS 'The jobs that ran it.';
COMMENT ON COLUMN census.report_libraries.users IS 'The users who linked or ran it.';
COMMENT ON COLUMN census.report_libraries.last_used_at IS 'Its latest link or start.';
