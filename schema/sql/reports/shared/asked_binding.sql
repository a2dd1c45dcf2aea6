-- The functions that were bound in each run that is asked for. A `program` is all ranks of a job's step.
CREATE OR REPLACE VIEW census_private.asked_binding AS
WITH run AS MATERIALIZED (
    SELECT run_id, day, username, launches, core_hours, last_started_at,
        dense_rank() OVER (ORDER BY cluster, username, job_id, step, executable_id, script) AS program,
        sum(processes) OVER (PARTITION BY cluster, username, job_id, step, executable_id, script) AS ranks
    FROM census_source.detailed_run
    WHERE census_asked.covers(day) AND census_asked.admits(username, cluster, job_id IS NOT NULL, false)
        AND username NOT IN (TABLE census_private.left_out_user)
        AND (census_asked.text('job_id') IS NULL OR job_id = census_asked.text('job_id'))
        AND (census_asked.text('step') IS NULL OR step = census_asked.text('step'))
)
SELECT run.*, function_id, package, was_called, processes, calls, least_calls, most_calls, nanoseconds
FROM run
JOIN census_source.run_function USING (run_id, day)
JOIN census_private.asked_file USING (file_id);
