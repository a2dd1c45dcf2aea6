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

-- name: page_packages
SELECT * FROM census.report_packages LIMIT $1

-- name: page_executables
SELECT * FROM census.report_executables LIMIT $1

-- name: page_flagged
SELECT * FROM census.report_flagged LIMIT $1

-- name: page_unused
SELECT * FROM census.report_unused WHERE needed_by IS NULL LIMIT $1

-- name: page_totals
SELECT * FROM census.totals LIMIT $1

-- name: page_adoption
-- The launches of each version, month by month, of the packages whose use is spread the most over versions.
SELECT package, version, month, sum(launches)::bigint AS launches
FROM census.package_usage
WHERE version IS NOT NULL AND package = ANY (ARRAY(
    SELECT package FROM census.report_packages
    WHERE version IS NOT NULL
    GROUP BY package
    HAVING sum(launches) > max(launches)
    ORDER BY sum(launches) - max(launches) DESC, package
    LIMIT $1))
GROUP BY package, version, month
ORDER BY package, month, version

-- name: page_flags
SELECT
    flag, status, note, count(DISTINCT username) AS users, count(DISTINCT executable) AS binaries,
    count(DISTINCT relink) AS relinks, max(last_used_at) AS last_used_at
FROM census.report_flagged
WHERE NOT was_relinked
GROUP BY flag_id, flag, status, note
ORDER BY status DESC, users DESC
LIMIT $1

-- name: page_coverage
SELECT * FROM census.report_coverage WHERE finding <> 'silent node' OR percent >= 50 LIMIT $1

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

-- name: job_differences
TABLE census.job_differences

-- name: keep_before_step
SELECT set_config('census.before_step', current_setting('census.step'), true)

-- name: job_files
SELECT *, extract(epoch FROM started_at)::double precision AS start FROM census.job_files

-- name: files_without_id
-- Scripts never have one, which the manual says.
SELECT count(DISTINCT path), min(path) FROM census.job_files
WHERE NOT has_id AND version IS NULL AND (holder_id IS NULL OR linkage IN ('shared', 'dlopen'))
