-- What a collector sends. Columns are named, so that it still loads after a migration has added some.
-- In copy_run, JOB_FIELDS stands for the columns that audit/policy/job.h lists under that name.

-- name: prepare_month
SELECT census_load.prepare_month($1)

-- name: loaded_bytes
SELECT census_load.loaded_bytes($1)

-- name: take_staged
SELECT census_load.take_staged()

-- name: take_staged_and_commit
SELECT census_load.take_staged();
COMMIT

-- name: add_up
SELECT census_load.add_up($1)

-- name: copy_segment
COPY census_load.segment (segment_id, from_byte, to_byte, is_imported_record) FROM STDIN

-- name: copy_file
COPY census_load.file (file_id, stamp_id, owner_uid, path, build_id, soname, needed, is_in_image) FROM STDIN

-- name: copy_file_set
COPY census_load.file_set (set_id, file_ids, evidence) FROM STDIN

-- name: copy_set_member
COPY census_load.set_member (set_id, file_id, evidence) FROM STDIN

-- name: copy_environment
COPY census_load.environment (environment_id, modules, variables) FROM STDIN

-- name: copy_run
COPY census_load.run (
    executable_id, set_id, environment_id, in_container, uid, username, cluster, host, job_id,
    directory, JOB_FIELDS script, command, script_id, image,
    run_id, day, started_at, last_started_at, processes, launches, is_partial
) FROM STDIN

-- name: copy_run_dlopen
COPY census_load.run_dlopen (run_id, day, set_id) FROM STDIN

-- name: copy_run_exit
COPY census_load.run_exit (
    run_id, day, exits, failures, seconds, cpu_seconds, peak_memory, exit_status,
    signal, signals, crashes, backtraces, library, function, frames
) FROM STDIN

-- name: copy_run_time
COPY census_load.run_time (run_id, day, seconds, core_hours, uid) FROM STDIN

-- name: copy_run_detail
COPY census_load.run_detail (run_id, day, processes, is_partial, counts_all) FROM STDIN

-- name: copy_run_function
COPY census_load.run_function (
    run_id, day, function_id, file_id, was_called, processes, calls, least_calls, most_calls,
    timed_calls, nanoseconds, own_nanoseconds
) FROM STDIN

-- name: copy_run_point
COPY census_load.run_point (
    run_id, day, point, count, numbers, sum, least_number, most_number, texts, has_more_texts
) FROM STDIN

-- name: copy_run_profile
COPY census_load.run_profile (
    run_id, day, samples, cpu_seconds, threaded_seconds, observed_seconds, has_mpi, gpu, cuda_architectures
) FROM STDIN

-- name: copy_run_sample
COPY census_load.run_sample (
    run_id, day, file_id, name, samples, cpu_seconds, is_unsplit, scalar, sse, avx2, avx512, neon, sve
) FROM STDIN

-- name: copy_collector
COPY census_load.collector (collector_id, cluster, host, backlog_bytes, lag_seconds, version, is_service) FROM STDIN

-- name: copy_function
COPY census_load.function (function_id, name) FROM STDIN

-- name: copy_call
COPY census_load.call (set_id, place, function_id, file_id, caller) FROM STDIN

-- name: copy_unit
COPY census_load.unit (set_id, place, units, compiler, version, language, flags) FROM STDIN

-- name: copy_signature
COPY census_load.signature (holder_id, signature_id) FROM STDIN

-- name: copy_link
COPY census_load.link (
    link_id, linked_at, exit_status, stamp_id, archive_set_id, shared_set_id, environment_id,
    uid, username, cluster, host, job_id, directory, output, build_id, kind, linker, compiler,
    call_set_id, unit_set_id, linker_version, driver, command, unread, is_scanned
) FROM STDIN

-- name: copy_set_aside
COPY census_load.set_aside (segment_id, at_byte, size, uid, cluster, reason, content, kind) FROM STDIN

-- name: copy_installation
COPY census_load.installation (installation_id, owner_uid, source, package, version, prefix, project, module) FROM STDIN

-- name: copy_claim
COPY census_load.claim (file_id, installation_id) FROM STDIN

-- name: copy_postponed_file
COPY census_load.postponed_file (file_id, cluster) FROM STDIN

-- name: copy_examined_file
COPY census_load.examined_file (file_id) FROM STDIN

-- name: day_of_run
SELECT census_load.day_of_run($1)

-- name: may_read
SELECT has_schema_privilege('census', 'USAGE')

-- name: find_run
SELECT run_id FROM census.runs WHERE run_id = $1

-- name: take_accounting
SELECT census_private.take_accounting($1, $2)
