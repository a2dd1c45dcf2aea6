CREATE OR REPLACE VIEW census.runs WITH (security_barrier) AS
SELECT
    run.run_id,
    run.started_at,
    run.cluster,
    run.host,
    run.username,
    run.job_id,
    run.account,
    run.queue,
    executable.path AS executable,
    run.script,
    run.command,
    run.directory,
    run.processes,
    run.launches,
    coalesce(run.seconds + run_exit.seconds, run.seconds, run_exit.seconds) AS seconds,
    run.core_hours,
    (
        SELECT link.link_id
        FROM census_source.link
        WHERE link.stamp_id = executable.stamp_id
        ORDER BY
            link.is_scanned,
            census_private.link_preference(
                link.uid, link.linked_at, run.uid, run.started_at, executable.owner_uid),
            link.link_id
        LIMIT 1
    ) AS link_id,
    run.last_started_at,
    run.step,
    nullif(run.uid, 4294967295) AS uid,
    encode(executable.build_id, 'hex') AS build_id,
    replace(executable.stamp_id::text, '-', '') AS stamp_id,
    environment.modules,
    environment.variables,
    run.in_container,
    run.is_partial,
    run_exit.exits,
    run_exit.failures,
    run_exit.exit_status,
    run_exit.cpu_seconds,
    run_exit.peak_memory,
    name.package,
    name.version
FROM census_source.run
JOIN census_source.file AS executable ON executable.file_id = run.executable_id
LEFT JOIN census_source.environment USING (environment_id)
LEFT JOIN census_source.run_exit USING (run_id, day)
LEFT JOIN census_source.file_name AS name ON name.file_id = run.executable_id
WHERE run.username = (SELECT name FROM census_private.viewer) OR (SELECT sees_all FROM census_private.viewer);

COMMENT ON VIEW census.runs IS
    'One row for the processes of a UTC day that share cluster, host, user, job, step, executable, script and start-up libraries.';
COMMENT ON COLUMN census.runs.run_id IS 'Identifies the run; joins census.run_libraries.';
COMMENT ON COLUMN census.runs.started_at IS 'When the first of the processes started.';
COMMENT ON COLUMN census.runs.cluster IS 'The collector''s setting "cluster".';
COMMENT ON COLUMN census.runs.host IS 'The name of the node.';
COMMENT ON COLUMN census.runs.username IS 'The user; the uid as text where it has no name.';
COMMENT ON COLUMN census.runs.job_id IS 'The scheduler''s job; NULL outside jobs.';
COMMENT ON COLUMN census.runs.account IS 'The account that the job is charged to.';
COMMENT ON COLUMN census.runs.queue IS 'The job''s queue or partition.';
COMMENT ON COLUMN census.runs.executable IS 'The program''s absolute path; for a script, its interpreter.';
COMMENT ON COLUMN census.runs.script IS 'The script that the program interpreted.';
COMMENT ON COLUMN census.runs.command IS 'One process''s arguments, quoted for a shell, where policy keeps them.';
COMMENT ON COLUMN census.runs.directory IS 'One process''s working folder.';
COMMENT ON COLUMN census.runs.processes IS 'How many processes the row stands for.';
COMMENT ON COLUMN census.runs.launches IS 'How many of them were rank 0, or had no rank.';
COMMENT ON COLUMN census.runs.seconds IS 'Elapsed time, summed over the processes that were timed.';
COMMENT ON COLUMN census.runs.core_hours IS 'Cores times hours, over the timed processes in a job or with a rank. One that waits for another adds none.';
COMMENT ON COLUMN census.runs.link_id IS 'The link that made the executable; joins census.links.';
COMMENT ON COLUMN census.runs.last_started_at IS 'When the last of the processes started.';
COMMENT ON COLUMN census.runs.step IS 'Slurm''s step, or the index in another scheduler''s job array.';
COMMENT ON COLUMN census.runs.uid IS 'The owner of the spool file, which a user cannot forge.';
COMMENT ON COLUMN census.runs.build_id IS 'The executable''s GNU build-id.';
COMMENT ON COLUMN census.runs.stamp_id IS 'The executable''s stamp, as linkstamp show prints it.';
COMMENT ON COLUMN census.runs.modules IS 'One process''s loaded modules.';
COMMENT ON COLUMN census.runs.variables IS 'One process''s variables from the site''s allow-list.';
COMMENT ON COLUMN census.runs.in_container IS 'Whether it ran in a container or chroot.';
COMMENT ON COLUMN census.runs.is_partial IS 'True where libraries may be missing from census.run_libraries.';
COMMENT ON COLUMN census.runs.exits IS 'At level exit: how many processes called exit or returned from main.';
COMMENT ON COLUMN census.runs.failures IS 'At level exit: how many of those had a status other than 0.';
COMMENT ON COLUMN census.runs.exit_status IS 'At level exit: the highest status.';
COMMENT ON COLUMN census.runs.cpu_seconds IS 'At level exit: user and system time, summed.';
COMMENT ON COLUMN census.runs.peak_memory IS 'At level exit: the largest resident size of any process, in bytes.';
COMMENT ON COLUMN census.runs.package IS 'The executable''s package.';
COMMENT ON COLUMN census.runs.version IS 'That package''s version.';
