-- summary: every known binary, run or only scanned

CREATE OR REPLACE VIEW census_body.report_binaries AS
WITH sighting AS MATERIALIZED (
    SELECT *, dense_rank() OVER (ORDER BY path COLLATE "C", cluster COLLATE "C", build_id, stamp_id) AS number
    FROM census_private.sighting
),
content AS (
    SELECT number, string_agg(name, ', ' ORDER BY name COLLATE "C") AS contents
    FROM (
        SELECT number, name
        FROM (SELECT DISTINCT number, unnest(sets) AS set_id FROM sighting) AS part
        JOIN (
            SELECT DISTINCT set_id, coalesce(package || '/' || version, package, stem) AS name
            FROM census_private.set_file
            JOIN (SELECT file_id, package, version, stem FROM census_source.file_name
                  WHERE NOT (is_system AND (SELECT exclude_system FROM census_private.asked))
                      AND NOT (is_runtime AND (SELECT exclude_runtimes FROM census_private.asked))
            ) AS file USING (file_id)
            WHERE linkage IN ('static', 'shared')
        ) AS member USING (set_id)
        UNION
        SELECT number, unnest(needed) FROM sighting
    ) AS named
    GROUP BY number
),
owner AS (
    SELECT uid, min(username) AS name
    FROM (SELECT uid, username FROM census_source.workload UNION VALUES (0, 'root')) AS known
    WHERE uid = 0 OR census_access.may_see(username)
    GROUP BY uid
)
SELECT
    path, cluster, coalesce(found.owner, owner.name, nullif(owner_uid, -1)::text) AS owner, kind, seen_as, contents,
    linked_by, launches, last_run_at, encode(build_id, 'hex') AS build_id,
    replace(stamp_id::text, '-', '') AS stamp_id
FROM (
    SELECT
        number, path, cluster, build_id, stamp_id, min(owner) AS owner, min(owner_uid) AS owner_uid,
        min(kind) AS kind, string_agg(DISTINCT seen_as, ', ') AS seen_as, min(linked_by) AS linked_by,
        sum(launches)::bigint AS launches, max(last_used_at) FILTER (WHERE seen_as = 'run') AS last_run_at
    FROM sighting
    GROUP BY number, path, cluster, build_id, stamp_id
) AS found
LEFT JOIN content USING (number)
LEFT JOIN owner ON owner.uid = found.owner_uid
ORDER BY last_run_at DESC NULLS LAST, path, cluster, build_id;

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
