CREATE OR REPLACE VIEW census_body.runs AS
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
        ORDER BY census_private.link_preference(link, run.uid, run.started_at, executable.owner_uid)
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
    name.version,
    name.named_by,
    run.array_task,
    run.day,
    run.image,
    run_exit.signal,
    greatest(run_exit.crashes, run_exit.backtraces) AS crashes,
    run_exit.frames
FROM census_source.run
JOIN census_source.file AS executable ON executable.file_id = run.executable_id
LEFT JOIN census_source.environment USING (environment_id)
LEFT JOIN census_source.run_exit USING (run_id, day)
LEFT JOIN census_source.file_name AS name ON name.file_id = run.executable_id
WHERE census_access.may_see(run.username);

CALL census_private.publish(
    'runs',
    'One row for the processes of a UTC day that share cluster, host, user, job, step, modules, image, executable, script and start-up libraries, loaded by the same names in the same order.', $$
    run_id           Identifies the run; joins census.run_libraries.
    started_at       When the first of the processes started.
    cluster          The collector's setting "cluster".
    host             The name of the node.
    username         The user; the uid as text where it has no name.
    job_id           The scheduler's job; NULL outside jobs.
    account          The account that the job is charged to.
    queue            The job's queue or partition.
    executable       The program's absolute path; for a script, its interpreter.
    script           The #! script, or the first operand of Python, R, Perl, Ruby, Julia, Node, Lua, Tcl or a shell; or the file after java -jar.
    command          One process's arguments, quoted for a shell, where policy keeps them. Past 4 KiB they end in [cut].
    directory        One process's working directory.
    processes        How many processes the row stands for.
    launches         How many of them were rank 0, or had no rank.
    seconds          Elapsed time, summed over the processes that were timed; or XALT's figure. See collector.md#times-and-core-hours.
    core_hours       Cores times hours, over the timed processes in a job or with a rank. One that waits for another adds none.
    link_id          The link that made the executable; joins census.links. See links.md#which-link-a-run-joins.
    last_started_at  When the last of the processes started.
    step             Slurm's step, the index in another scheduler's job array, or a Flux job inside the job.
    uid              The owner of the spool file, which a user cannot forge.
    build_id         The executable's GNU build-id.
    stamp_id         The executable's stamp, as linkstamp show prints it.
    modules          The loaded modules.
    variables        One process's variables from the site's allow-list.
    in_container     Whether it ran in a container or chroot. See containers.md#the-mark.
    is_partial       True where libraries may be missing from census.run_libraries. See noticing.md#what-is-not-recorded.
    exits            How many processes are known to have ended with a status. See crashes.md#how-a-run-ended.
    failures         How many of those had a status other than 0.
    exit_status      The highest of those statuses.
    cpu_seconds      At level exit: user and system time, summed.
    peak_memory      At level exit: the largest resident size of any process, in bytes.
    package          The executable's package.
    version          That package's version.
    array_task       Slurm's name for a task of a job array, such as 200_4.
    day              The UTC day of its starts. A condition on it, or on started_at, reads only those months.
    image            The container's image that it ran in; for a launcher, the one that it started. See containers.md#images.
    signal           The signal that ended one of the processes, a crash before any other; NULL if none is known.
    crashes          How many processes were seen to crash; NULL if none was.
    frames           With backtraces on: the innermost calls of the first crash, each as FUNCTION (LIBRARY).
$$);
