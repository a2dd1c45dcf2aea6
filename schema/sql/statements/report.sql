-- What `libcensus report` sends.

-- name: begin_report
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO';
SET LOCAL jit = off;
SET LOCAL work_mem = '128MB';

-- name: ask
SELECT set_config('census.' || $1, $2, true)

-- name: is_sample
SELECT is_sample FROM census.site

-- name: secret
SELECT encode(secret, 'hex') FROM census.site

-- name: public_prefixes
SELECT DISTINCT prefix FROM census.installations WHERE origin <> 'user' AND prefix <> '/'
    AND census_access.owns_its_prefix(source)

-- name: public_names
SELECT unnest(ARRAY[package, package || '/' || version, module])
FROM census.installations
WHERE origin <> 'user' OR source = 'inferred'
UNION ALL
SELECT application FROM census.applications UNION ALL VALUES ('not recognised')
UNION ALL
-- A flag may spell its package in another way, or name a library.
SELECT name FROM census.flags
WHERE advisory IS NULL AND CASE kind
    WHEN 'package' THEN translate(lower(name), '_.', '--') IN (
        SELECT translate(lower(package), '_.', '--') FROM census.installations WHERE origin <> 'user')
    WHEN 'soname' THEN split_part(name, '.', 1) IN (
        SELECT split_part(regexp_replace(library, '.*/', ''), '.', 1) FROM census.report_libraries WHERE origin <> 'user')
END

-- name: filter_warnings
-- What is to be removed may be a module or a compiler that is no package.
SELECT warning FROM census.filter_warnings
WHERE (report IS NULL OR report = $1 OR (report = '--job' AND $1 <> 'job'))
    AND CASE WHEN $1 = 'impact' AND starts_with(warning, 'no package') THEN NOT EXISTS (TABLE census.report_impact) ELSE true END

-- name: find_job
SELECT DISTINCT job_id, step FROM census.job_ids ORDER BY job_id LIMIT 2

-- name: job_owners
SELECT DISTINCT cluster, username FROM census.job_ids ORDER BY cluster, username

-- name: earlier_job
SELECT job_id FROM census.earlier_job

-- name: keep_before_step
SELECT set_config('census.before_step', current_setting('census.step'), true)

-- name: job_files
SELECT *, extract(epoch FROM started_at)::double precision AS start FROM census.job_files

-- name: files_without_id
-- Scripts never have one, which the manual says.
SELECT count(DISTINCT path), min(path) FROM census.job_files
WHERE NOT has_id AND version IS NULL AND (holder_id IS NULL OR linkage IN ('shared', 'dlopen'))

-- name: recorded_period
SELECT min(first_day), max(last_day), string_agg(cluster, ', ' ORDER BY cluster), coalesce(sum(asked_days), 0) FROM census.clusters

-- name: overview_flags
SELECT count(DISTINCT username) FILTER (WHERE status = 'faulty'), count(DISTINCT username) FILTER (WHERE status = 'deprecated')
FROM census.report_flagged WHERE NOT was_relinked
