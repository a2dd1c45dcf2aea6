-- Each way in which a binary is known: run, linked, or found by a scan. Of several links to one
-- path only the last counts. A scan has no date or job, so a filter on those leaves it out.
CREATE OR REPLACE VIEW census_private.sighting AS
SELECT
    'run' AS seen_as, cluster, username, executable AS path, script, file.build_id, file.stamp_id,
    file.owner_uid, NULL AS owner, NULL AS kind, sets || executable_id AS sets, unit_set_id,
    NULL::text[] AS needed, linked_by, launches, last_used_at, executable_id AS file_id
FROM census_private.asked_usage
JOIN census_source.file ON file.file_id = executable_id
WHERE NOT is_excluded
UNION ALL (
    SELECT DISTINCT ON (output COLLATE "C", cluster COLLATE "C", uid)
        'linked', cluster, username, output, NULL, build_id, stamp_id, uid, username, kind, sets,
        unit_set_id, NULL, username, 0, linked_at, NULL
    FROM census_private.asked_link
    WHERE exit_status = 0
    ORDER BY output COLLATE "C", cluster COLLATE "C", uid, linked_at DESC
)
UNION ALL
SELECT
    'scanned', scanned.cluster, scanned.owner, file.path, NULL, file.build_id, file.stamp_id,
    file.owner_uid, scanned.owner, scanned.kind,
    array_remove(ARRAY[scanned.shared_set_id, unfound.set_id, link.archive_set_id, file_id], NULL),
    coalesce(link.unit_set_id, scanned.unit_set_id),
    CASE WHEN link.shared_set_id IS NULL THEN scanned.needed END,
    CASE WHEN NOT link.is_scanned AND census_access.sees_all() THEN link.username END,
    0, NULL, file_id
FROM census_source.scanned
JOIN census_source.file USING (file_id)
JOIN census_source.file_name USING (file_id)
LEFT JOIN census_private.file_link AS link USING (file_id)
-- Where the loader would not find all by itself, the link tells what was meant.
CROSS JOIN LATERAL (SELECT CASE WHEN scanned.needed IS NOT NULL THEN link.shared_set_id END) AS unfound (set_id)
WHERE scanned.kind NOT IN ('archive', 'script', 'import', 'headers', 'nothing', 'symlink') AND coalesce(
    (SELECT since = '-infinity' AND NOT in_jobs FROM census_private.asked)
    AND coalesce(scanned.owner = ANY ((SELECT included FROM census_private.asked_users)::text[]), true)
    AND coalesce(scanned.owner <> ALL ((SELECT excluded FROM census_private.asked_users)::text[]), true)
    AND coalesce(scanned.cluster = ANY ((SELECT clusters FROM census_private.asked)::text[]), true)
    AND NOT (is_system AND (SELECT exclude_system FROM census_private.asked))
    AND ((SELECT package IS NULL FROM census_private.asked)
         OR file_id IN (TABLE census_private.asked_set)
         OR scanned.shared_set_id IN (TABLE census_private.asked_set)
         OR unfound.set_id IN (TABLE census_private.asked_set)
         OR link.archive_set_id IN (TABLE census_private.asked_set)
         OR file_id IN (TABLE census_private.asked_needer)),
    false
);
