-- summary: what one job ran, with what, and how that ended
-- operand: job
-- screen: executable script processes seconds core_hours outcome
-- empty: no run of it is known

CREATE OR REPLACE VIEW census_body.report_job AS
SELECT
    program.job_id, program.cluster, program.username, step, executable.path AS executable, script,
    started_at, nodes, processes, launches, seconds, core_hours, name.package, name.version,
    link.username AS linked_by, link.cluster AS linked_on, link.linked_at, link.output AS linked_as,
    link.compiler,
    (
        SELECT string_agg(DISTINCT coalesce(package || '/' || version, package, stem), ', ')
        FROM census_source.file_name
        WHERE file_id = ANY (ARRAY(
                SELECT file_id FROM census_source.set_member
                WHERE set_id = ANY (program.sets || program.late_sets || chosen.archive_set_id) AND evidence IS DISTINCT FROM 'symlink'))
            AND census_asked.admits_file(is_system, is_runtime)
    ) AS contents,
    account, queue, image, program.command, program.directory, array_to_string(modules, ', ') AS modules,
    (SELECT string_agg(key || '=' || value, E'\n' ORDER BY key) FROM jsonb_each_text(variables)) AS variables,
    program.exit_status, failures, cpu_seconds, peak_memory, signal, crashes, frames, state, cores,
    census_private.outcome(signal, program.exit_status, NULL) AS outcome,
    (
        SELECT string_agg(name || ' ' || round(percent) || '%', ', ' ORDER BY percent DESC, name) || ' (' || min(all_samples) || ' samples)'
        FROM census_source.shares_of(run_ids, first_day, program.day) WHERE percent >= 1
    ) AS time_by_package
FROM (
    SELECT
        job_id, cluster, username, uid, step, executable_id, script, min(started_at) AS started_at,
        nullif(count(DISTINCT host), 0) AS nodes, sum(processes)::bigint AS processes, sum(launches)::bigint AS launches,
        census_private.rounded(sum(all_seconds)) AS seconds,
        census_private.rounded(sum(core_hours)) AS core_hours,
        array_agg(DISTINCT set_id) AS sets,
        string_to_array(string_agg(DISTINCT late_sets, ','), ',')::uuid[] AS late_sets,
        min(account) AS account, min(queue) AS queue, min(image) AS image,
        (array_agg(command ORDER BY command IS NULL, launches = 0, started_at))[1] AS command,
        (array_agg(directory ORDER BY command IS NULL, launches = 0, started_at))[1] AS directory,
        (array_agg(environment_id ORDER BY launches = 0, started_at))[1] AS environment_id,
        max(coalesce(exit_status, step_status)) AS exit_status, sum(failures)::bigint AS failures, max(day) AS day,
        min(day) AS first_day, array_agg(run_id) AS run_ids,
        census_private.worst_signal(coalesce(signal, step_signal)) AS signal, sum(crashes)::bigint AS crashes,
        min(array_to_string(frames, E'\n')) AS frames,
        census_private.rounded(sum(cpu_seconds)) AS cpu_seconds, max(peak_memory) AS peak_memory
    FROM (
        SELECT
            run.*, exit_status, failures, cpu_seconds, peak_memory, signal, step_signal, step_status, frames,
            greatest(crashes, backtraces) AS crashes,
            coalesce(run.seconds + run_exit.seconds, run.seconds, run_exit.seconds) AS all_seconds,
            (SELECT string_agg(set_id::text, ',') FROM census_source.run_dlopen WHERE run_id = run.run_id AND day = run.day) AS late_sets
        FROM census_source.run
        LEFT JOIN LATERAL (
            SELECT * FROM census_source.run_exit WHERE run_id = run.run_id AND day = run.day OFFSET 0
        ) AS run_exit ON true
    ) AS run
    -- A user's own condition on the job does not reach this far, so the command also sets census.job_id.
    WHERE octet_length(job_id) <= 255 AND census_asked.covers(day)
        AND (census_asked.text('job_id') IS NULL OR job_id = census_asked.text('job_id'))
        AND (census_asked.text('step') IS NULL OR step = census_asked.text('step'))
        AND census_asked.admits(username, cluster, true, false) AND username NOT IN (TABLE census_private.left_out_user)
    GROUP BY job_id, cluster, username, uid, step, executable_id, script
) AS program
CROSS JOIN LATERAL (SELECT * FROM census_source.file WHERE file_id = executable_id LIMIT 1) AS executable
CROSS JOIN LATERAL (SELECT * FROM census_source.file_name WHERE file_id = executable_id LIMIT 1) AS name
LEFT JOIN LATERAL (
    SELECT modules, variables FROM census_source.environment WHERE environment_id = program.environment_id LIMIT 1
) AS environment ON true
LEFT JOIN LATERAL (
    SELECT link_id, archive_set_id
    FROM census_source.link
    WHERE link.stamp_id = executable.stamp_id
    ORDER BY census_private.link_preference(link, program.uid, started_at, executable.owner_uid)
    LIMIT 1
) AS chosen ON true
LEFT JOIN LATERAL (SELECT * FROM census_private.known_link WHERE link_id = chosen.link_id OFFSET 0) AS link ON true
LEFT JOIN census_source.state_of_job(program.job_id, program.cluster, program.username, program.day) AS accounted ON true
WHERE NOT (name.is_system AND coalesce(census_private.is_system(script), true)
           AND census_asked.has('exclude_system'))
    AND (NOT census_private.is_libcensus(executable.path) OR census_asked.has('include_libcensus'))
    AND (NOT census_asked.has_package() OR EXISTS (
        SELECT FROM unnest(program.sets || program.late_sets || chosen.archive_set_id || executable_id) AS id
        WHERE id IN (TABLE census_private.asked_set)))
ORDER BY program.cluster, started_at, executable.path, script, program.step;

CALL census_private.publish(
    'report_job',
    'libcensus report job: what each job ran, and where each binary came from. Ask for one, by its whole id: WHERE job_id = ''...''. census.job_ids finds that.', $$
    job_id      The scheduler's job.
    step        Slurm's step, the index in another scheduler's job array, or a Flux job inside the job.
    started_at  The first start.
    nodes       On how many nodes it ran.
    seconds     Elapsed time, summed over the processes that were timed.
    package     The program's package.
    linked_by   Who linked the program, where that is known.
    linked_on   On which cluster.
    linked_at   When.
    linked_as   The path that the link wrote.
    compiler    The compilers that it names.
    contents    The packages that it held or loaded; a library's short name where it has no package.
    account      The account that the job is charged to.
    queue        The job's queue or partition.
    image        The container's image that it ran in.
    command      The arguments of its first launch, quoted for a shell, where policy keeps them.
    directory    That launch's working directory.
    modules      The modules that it had loaded.
    variables    Its variables from the site's allow-list, one NAME=VALUE to a line.
    exit_status  The highest status of any process whose end is known.
    failures     How many processes had a status other than 0.
    cpu_seconds  At level exit: user and system time, summed.
    peak_memory  At level exit: the largest resident size of any process, in bytes.
    signal       The signal that ended one of its processes, a crash before any other.
    crashes      How many processes were seen to crash.
    frames       With backtraces on: the innermost calls of one crash, one to a line.
    state        The scheduler's word for the end of the whole job, from libcensus import sacct.
    cores        The cores that the whole job was given, from libcensus import sacct.
    outcome      How the program ended, in short: ok, failed, crashed or killed. NULL if nothing is known.
    time_by_package  From libcensus profile: the packages that took 1% of its CPU time or more.
$$);
