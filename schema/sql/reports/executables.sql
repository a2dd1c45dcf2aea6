CREATE OR REPLACE VIEW census.report_executables WITH (security_barrier) AS
SELECT
    runs.executable,
    runs.script,
    sum(runs.processes)::bigint AS processes,
    sum(runs.launches)::bigint AS launches,
    count(DISTINCT ARRAY[runs.cluster, runs.job_id]) FILTER (WHERE runs.job_id IS NOT NULL) AS jobs,
    count(DISTINCT runs.username) AS users,
    string_agg(DISTINCT links.username, ', ') FILTER (WHERE NOT links.is_scanned) AS linked_by,
    max(runs.last_started_at) AS last_run_at
FROM census.runs
LEFT JOIN census.links USING (link_id)
GROUP BY runs.executable, runs.script
ORDER BY launches DESC, runs.executable, runs.script;

COMMENT ON VIEW census.report_executables IS 'libcensus report executables: each program and script, the most launched first.';
COMMENT ON COLUMN census.report_executables.executable IS 'The program''s absolute path.';
COMMENT ON COLUMN census.report_executables.script IS 'The script that it interpreted.';
COMMENT ON COLUMN census.report_executables.processes IS 'How often it started.';
COMMENT ON COLUMN census.report_executables.launches IS 'The starts that were rank 0, or had no rank.';
COMMENT ON COLUMN census.report_executables.jobs IS 'The jobs that ran it.';
COMMENT ON COLUMN census.report_executables.users IS 'The users who ran it.';
COMMENT ON COLUMN census.report_executables.linked_by IS 'The users who linked it, where a link is known.';
COMMENT ON COLUMN census.report_executables.last_run_at IS 'Its latest start.';
