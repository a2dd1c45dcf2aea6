-- What the programs send. Each "name:" line starts the constant sql_<name> in C.

-- name: begin_write
BEGIN ISOLATION LEVEL READ COMMITTED;
-- A segment is deleted once its commit returns, so that commit must be on disk.
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';

-- name: begin_report
BEGIN READ ONLY;
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO';
SET LOCAL jit = off;

-- name: commit
COMMIT

-- name: rollback
ROLLBACK

-- name: find_database
SELECT FROM pg_database WHERE datname = 'census'

-- name: create_database
CREATE DATABASE census

-- name: prepare_migration
SELECT pg_advisory_xact_lock(hashtext('libcensus migration'));
CREATE SCHEMA IF NOT EXISTS census_private;
CREATE TABLE IF NOT EXISTS census_private.migration (
    version integer PRIMARY KEY,
    name text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
);
SELECT coalesce(max(version), 0), current_setting('server_encoding') FROM census_private.migration;

-- name: note_migration
INSERT INTO census_private.migration (version, name) VALUES ($1, $2)

-- name: prepare_month
SELECT census_load.prepare_month($1)

-- name: loaded_bytes
SELECT census_load.loaded_bytes($1)

-- name: take_staged
SELECT census_load.take_staged()

-- Columns are named, so that this collector still loads after a migration has added some.

-- name: copy_segment
COPY census_load.segment (segment_id, from_byte, to_byte) FROM STDIN

-- name: copy_file
COPY census_load.file (file_id, stamp_id, owner_uid, path, build_id) FROM STDIN

-- name: copy_set_member
COPY census_load.set_member (set_id, file_id, evidence) FROM STDIN

-- name: copy_environment
COPY census_load.environment (environment_id, modules, variables) FROM STDIN

-- name: copy_run
COPY census_load.run (
    executable_id, set_id, environment_id, in_container, uid, username, cluster, host, job_id,
    directory, step, account, queue, script, command,
    run_id, day, started_at, last_started_at, processes, launches, is_partial
) FROM STDIN

-- name: copy_run_dlopen
COPY census_load.run_dlopen (run_id, day, set_id) FROM STDIN

-- name: copy_run_exit
COPY census_load.run_exit (
    run_id, day, exits, failures, seconds, cpu_seconds, peak_memory, exit_status
) FROM STDIN

-- name: copy_function
COPY census_load.function (function_id, name) FROM STDIN

-- name: copy_call
COPY census_load.call (set_id, place, function_id, file_id, caller) FROM STDIN

-- name: copy_unit
COPY census_load.unit (set_id, place, units, compiler, version, language, flags) FROM STDIN

-- name: copy_link
COPY census_load.link (
    link_id, linked_at, exit_status, stamp_id, archive_set_id, shared_set_id, environment_id,
    uid, username, cluster, host, job_id, directory, output, build_id, kind, linker, compiler,
    call_set_id, unit_set_id, linker_version, driver, command, unread, is_scanned
) FROM STDIN

-- name: copy_set_aside
COPY census_load.set_aside (segment_id, at_byte, size, uid, cluster, reason, content) FROM STDIN

-- name: lock_functions
LOCK census_private.function IN SHARE ROW EXCLUSIVE MODE

-- name: clear_family_rules
DELETE FROM census_private.family_rule WHERE is_built_in = $1

-- name: copy_family_rule
COPY census_private.family_rule (is_built_in, place, is_wild, pattern, family) FROM STDIN

-- name: assign_families
ANALYZE census_private.family_rule;
UPDATE census_private.function SET family = census_private.family_of(name)
WHERE family IS DISTINCT FROM census_private.family_of(name);

-- name: report_libraries
SELECT * FROM census.report_libraries LIMIT $1

-- name: report_executables
SELECT * FROM census.report_executables LIMIT $1

-- name: find_run
SELECT FROM census.runs, census.run_libraries
WHERE runs.run_id = $1 AND run_libraries.run_id = $1
