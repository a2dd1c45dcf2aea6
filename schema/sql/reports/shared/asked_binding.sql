-- The functions that were bound in each run that is asked for. A `program` is all ranks of a job's step.
CREATE OR REPLACE VIEW census_private.asked_binding AS
WITH run AS MATERIALIZED (
    SELECT run_id, day, username, launches, core_hours, last_started_at,
        dense_rank() OVER (ORDER BY cluster, username, job_id, step, executable_id, script) AS program,
        sum(processes) OVER (PARTITION BY cluster, username, job_id, step, executable_id, script) AS ranks
    FROM census_source.detailed_run
    WHERE coalesce(
        day BETWEEN (SELECT since FROM census_private.asked) AND (SELECT until FROM census_private.asked)
        AND coalesce(username = ANY ((SELECT included FROM census_private.asked_users)::text[]), true)
        AND coalesce(username <> ALL ((SELECT excluded FROM census_private.asked_users)::text[]), true)
        AND coalesce(cluster = ANY ((SELECT clusters FROM census_private.asked)::text[]), true)
        AND (job_id IS NOT NULL OR NOT (SELECT in_jobs FROM census_private.asked))
        AND (job_id = (SELECT job_id FROM census_private.asked) OR (SELECT job_id IS NULL FROM census_private.asked))
        AND (step = (SELECT step FROM census_private.asked) OR (SELECT step IS NULL FROM census_private.asked)),
        false
    )
)
SELECT run.*, function_id, package, was_called, processes, calls, least_calls, most_calls
FROM run
JOIN census_source.run_function USING (run_id, day)
JOIN census_private.asked_file USING (file_id);
