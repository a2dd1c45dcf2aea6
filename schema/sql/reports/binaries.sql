-- summary: every known binary, run or only scanned
-- options: --job
-- screen: path owner seen_as launches last_run_at
-- empty: nothing was run, linked or scanned; try 'libcensus catalog scan DIR'

CREATE OR REPLACE VIEW census_body.report_binaries AS
WITH found AS (
    SELECT
        path, cluster, build_id, stamp_id, min(owner) AS owner, min(owner_uid) AS owner_uid, min(kind) AS kind,
        concat_ws(', ', min(seen_as) FILTER (WHERE seen_as = 'linked'), min(seen_as) FILTER (WHERE seen_as = 'run'),
                  min(seen_as) FILTER (WHERE seen_as = 'scanned')) AS seen_as,
        min(linked_by) AS linked_by, census_private.total(launches) AS launches,
        max(last_used_at) FILTER (WHERE seen_as = 'run') AS last_run_at,
        string_agg(nullif(array_to_string(sets, ','), ''), ',') AS sets, jsonb_agg(needed) FILTER (WHERE needed IS NOT NULL) AS needed
    FROM (
        TABLE census_private.run_sighting UNION ALL TABLE census_private.link_sighting UNION ALL TABLE census_private.scan_sighting
    ) AS sighting
    GROUP BY path, cluster, build_id, stamp_id
    ORDER BY last_run_at DESC NULLS LAST, path, cluster, build_id
)
-- They are sorted first, so that only the rows that are read get their owner's name and their contents.
SELECT
    path, cluster,
    coalesce(owner, CASE WHEN owner_uid = 0 THEN 'root' END, (
        SELECT username
        FROM census_source.workload WHERE uid = owner_uid AND census_access.may_see(username) ORDER BY uid, username LIMIT 1
    ), nullif(owner_uid, -1)::text) AS owner,
    kind, seen_as,
    (
        SELECT string_agg(name, ', ' ORDER BY name COLLATE "C")
        FROM (
            WITH member AS (
                SELECT file_id, evidence FROM census_source.members_of(string_to_array(sets, ',')::uuid[])
                WHERE linkage IN ('static', 'shared')
            )
            SELECT coalesce(package || '/' || version, package, stem)
                || CASE WHEN file_id IN (SELECT file_id FROM member WHERE evidence = 'inferred') THEN ' (inferred)' ELSE '' END
            FROM census_source.file_name
            WHERE file_id = ANY (ARRAY(SELECT file_id FROM member)) AND census_asked.admits_file(is_system, is_runtime)
            UNION
            SELECT jsonb_array_elements_text(list) FROM jsonb_array_elements(needed) AS list
        ) AS named (name)
    ) AS contents,
    linked_by, launches, last_run_at, encode(build_id, 'hex') AS build_id, replace(stamp_id::text, '-', '') AS stamp_id
FROM found;

CALL census_private.publish(
    'report_binaries',
    'libcensus report binaries: each build of a program or shared object that was run, linked or scanned, the latest run first.', $$
    path       Where it is, or was.
    owner      The file's owner, where a scan or a collector could see that; else who linked it there.
    kind       dynamic, static, static-pie or shared, where it was linked or scanned.
    seen_as    Any of linked, run and scanned.
    contents   The packages inside it and loaded at its start; a library's short name where it has no package.
    linked_by  The user who linked it.
    build_id   Its GNU build-id.
    stamp_id   Its stamp.
$$);
