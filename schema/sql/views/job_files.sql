CREATE OR REPLACE VIEW census_body.job_files AS
WITH every_run AS MATERIALIZED (SELECT * FROM census_private.asked_job_run WHERE NOT is_libcensus),
run AS MATERIALIZED (SELECT DISTINCT executable_id, uid, sets FROM every_run),
part AS (
    SELECT executable_id, unnest(sets) AS set_id FROM run
    UNION
    SELECT file_id, archive_set_id FROM census_source.links_of(ARRAY(SELECT executable_id FROM run), ARRAY(SELECT uid FROM run))
),
recorded AS MATERIALIZED (
    SELECT DISTINCT file_id, linkage, coalesce(inside_id, nullif(executable_id, file_id)) AS holder_id, evidence
    FROM part JOIN census_source.members_of(ARRAY(SELECT DISTINCT set_id FROM part)) USING (set_id)
    WHERE linkage <> 'symlink'
),
scanned AS (
    SELECT file_id AS holder_id, inferred_set_id AS set_id FROM census_source.scanned
    WHERE file_id = ANY (ARRAY(SELECT file_id FROM recorded)) AND inferred_set_id IS NOT NULL
),
member AS (
    TABLE recorded
    UNION
    SELECT file_id, linkage, holder_id, evidence FROM scanned JOIN census_source.members_of(ARRAY(SELECT set_id FROM scanned)) USING (set_id)
),
file AS MATERIALIZED (SELECT (name).*, path, build_id FROM census_source.files_of(ARRAY(SELECT DISTINCT file_id FROM member)))
SELECT
    file_id, path, encode(build_id, 'hex') AS build_id, package, version,
    (
        SELECT source FROM census_source.installation
        WHERE installation_id = ANY (own_ids) AND (installation.package, installation.version) IS NOT DISTINCT FROM (file.package, file.version)
        ORDER BY census_private.precedence(source) LIMIT 1
    ) AS source,
    linkage, holder_id, evidence IS NOT DISTINCT FROM 'inferred' AS is_inferred, content IS NOT NULL AS has_id,
    (SELECT min(started_at) FROM every_run HAVING every(image IS NULL)) AS started_at
FROM member JOIN file USING (file_id)
ORDER BY holder_id IS NOT NULL, path, file_id, holder_id, linkage;

CALL census_private.publish(
    'job_files',
    'libcensus sbom --job: each file that the job census.job_id used, once for each binary that loaded or holds it.', $$
    file_id      Identifies the file.
    path         Its absolute path; only a name for a library that was inferred from strings.
    build_id     Its GNU build-id; for an archive, a hash of its content.
    source       What names its package, as in census.installations.
    linkage      program, shared, dlopen, import or static.
    holder_id    The file_id of the binary that loaded or holds it; NULL for a program.
    is_inferred  Whether only that binary's symbols or strings tell that it is inside.
    has_id       Whether a build-id, a stamp or a hash tells it from another file with its path.
    started_at   The job's first start; NULL if it ran in a container, where paths mean other files.
$$);
