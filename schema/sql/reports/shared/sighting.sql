-- Each way in which a binary is known: run, linked, or found by a scan. The three views have the same columns.

-- Of several links to one path only the last counts.
CREATE OR REPLACE VIEW census_private.link_sighting AS
SELECT DISTINCT ON (output, cluster, uid)
    'linked' AS seen_as, cluster, username, output AS path, NULL AS script, build_id, stamp_id, uid AS owner_uid,
    username AS owner, kind, sets, unit_set_id, NULL::text[] AS needed, username AS linked_by, 0::bigint AS launches,
    linked_at AS last_used_at, NULL::uuid AS file_id
FROM census_private.asked_link
WHERE exit_status = 0
ORDER BY output, cluster, uid, linked_at DESC;

CREATE OR REPLACE VIEW census_private.run_sighting AS
SELECT
    'run' AS seen_as, cluster, username, executable AS path, script, build_id, stamp_id, owner_uid, NULL AS owner, NULL AS kind,
    sets, unit_set_id, NULL::text[] AS needed, CASE WHEN census_access.may_see(linked_by) THEN linked_by END AS linked_by,
    launches, last_used_at, executable_id AS file_id
FROM census_private.asked_usage
WHERE NOT is_excluded;

-- A scan has no date or job, so a filter on those leaves it out.
CREATE OR REPLACE VIEW census_private.scan_sighting AS
WITH admitted AS (
    SELECT * FROM census_source.scanned
    WHERE kind NOT IN ('archive', 'script', 'import', 'headers', 'nothing', 'symlink') AND census_asked.since() = '-infinity'
        AND NOT census_asked.has_job()
        AND census_asked.admits(owner, cluster, false, false) AND owner NOT IN (TABLE census_private.left_out_user)
),
wanted AS (TABLE census_private.asked_set)
SELECT
    'scanned' AS seen_as, cluster, owner AS username, path, NULL AS script, build_id, stamp_id, owner_uid, owner, kind,
    array_remove(ARRAY[scanned.shared_set_id, unfound.set_id, link.archive_set_id, inferred_set_id, file_id], NULL) AS sets,
    coalesce(link.unit_set_id, scanned.unit_set_id) AS unit_set_id,
    CASE WHEN link.shared_set_id IS NULL THEN scanned.needed END AS needed,
    CASE WHEN NOT link.is_scanned AND census_access.sees_all() THEN link.username END AS linked_by,
    0::bigint AS launches, NULL::timestamptz AS last_used_at, file_id
FROM admitted AS scanned
JOIN (SELECT * FROM census_source.file WHERE file_id = ANY (ARRAY(SELECT file_id FROM admitted))) AS file USING (file_id)
LEFT JOIN census_source.links_of(ARRAY(SELECT file_id FROM admitted), NULL) AS link USING (file_id)
-- Where the loader would not find all by itself, the link tells what was meant.
CROSS JOIN LATERAL (SELECT CASE WHEN scanned.needed IS NOT NULL THEN link.shared_set_id END) AS unfound (set_id)
WHERE (NOT census_asked.has('exclude_system') OR file_id IN (
    SELECT file_id FROM census_source.file_name WHERE file_id = ANY (ARRAY(SELECT file_id FROM admitted)) AND NOT is_system
)) AND (
    NOT census_asked.has_package() OR file_id IN (TABLE wanted) OR scanned.shared_set_id IN (TABLE wanted)
    OR unfound.set_id IN (TABLE wanted) OR link.archive_set_id IN (TABLE wanted) OR file_id IN (TABLE census_private.asked_needer));
