CREATE OR REPLACE VIEW census_private.run AS
SELECT
    context_id, started_at, last_started_at, processes, launches, seconds, core_hours, day, run_id, is_partial, host,
    job_id, step, script, command, directory, uid, executable_id, set_id, environment_id, script_id, in_container,
    cluster, username, account, queue, array_task, image
FROM census_private.run_row
JOIN census_private.run_context USING (context_id);

-- Few runs are detailed, so each is looked up, on the server that has it.
CREATE OR REPLACE VIEW census_private.detailed_run AS
SELECT detail.run_id, detail.day, detail.processes, detail.is_partial, detail.counts_all, run.*
FROM census_private.run_detail AS detail
CROSS JOIN LATERAL (
    SELECT cluster, username, job_id, step, executable_id, script, launches, core_hours, last_started_at
    -- OFFSET 0 makes this one probe of the index for each row, and not a join with the whole table.
    FROM census_private.run WHERE run_id = detail.run_id AND day = detail.day OFFSET 0
) AS run;
