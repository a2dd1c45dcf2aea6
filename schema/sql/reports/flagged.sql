-- summary: who still uses what 'libcensus catalog flag' has marked

CREATE OR REPLACE VIEW census_body.report_flagged AS
WITH sighting AS MATERIALIZED (
    SELECT row_number() OVER () AS number, * FROM census_private.sighting
    WHERE EXISTS (SELECT FROM census_private.flag)
),
hit AS (
    -- Once for each run, however many of its sets hold the file.
    SELECT DISTINCT
        flag_id, number, file.path AS library, file.package, file.version, linkage, holder.path AS inside,
        is_certain, file.is_bundled
    FROM census_private.flagged_file
    JOIN census_private.set_file USING (file_id)
    JOIN (SELECT number, seen_as, unnest(sets) AS set_id FROM sighting) AS part USING (set_id)
    JOIN (SELECT * FROM census_source.file JOIN census_source.file_name USING (file_id)) AS file USING (file_id)
    LEFT JOIN census_source.file AS holder ON holder.file_id = inside_id
    WHERE linkage <> 'program' OR seen_as = 'run'
    UNION ALL
    SELECT DISTINCT flag_id, number, NULL, compiler, version, 'compiler', NULL, is_in_range IS TRUE, false
    FROM (
        SELECT flag_id, set_id, compiler, version,
            census_private.is_in_range(census_private.version_key(version), lowest, beyond) AS is_in_range
        FROM census_private.flag
        JOIN (SELECT DISTINCT set_id, compiler, version FROM census_source.unit) AS unit
            ON strpos(' ' || lower(compiler) || ' ', ' ' || lower(flag.name) || ' ') > 0 -- clang means Debian clang too
        WHERE kind = 'compiler'
    ) AS unit
    JOIN sighting ON sighting.unit_set_id = unit.set_id
    WHERE is_in_range IS NOT FALSE
    UNION ALL
    SELECT flag_id, number, name, NULL, NULL, 'shared', NULL, true, false
    FROM census_private.flag
    JOIN (SELECT number, unnest(needed) AS name FROM sighting) AS needed USING (name)
    WHERE kind = 'soname'
),
summed AS (
    SELECT
        flag_id, username, cluster, path, script, library, package, version, linkage, inside, is_bundled,
        bool_or(is_certain) AS is_certain, sum(launches)::bigint AS launches, max(last_used_at) AS last_used_at
    FROM hit JOIN sighting USING (number)
    GROUP BY flag_id, username, cluster, path, script, library, package, version, linkage, inside, is_bundled
)
SELECT
    flag_id, status, concat_ws(' ', flag.name, flag.versions) AS flag, username, cluster,
    path AS executable, script,
    CASE
        WHEN is_bundled THEN 'in a wheel'
        WHEN inside IS NOT NULL THEN 'in a shared object'
        ELSE linkage
    END AS found_as,
    library, package, version, is_certain,
    CASE
        WHEN latest.linked_at > last_used_at THEN NULL
        WHEN linkage IN ('static', 'compiler') THEN coalesce(inside, path)
        WHEN flag.kind = 'soname' AND linkage = 'shared' AND NOT is_bundled THEN path
    END AS relink,
    launches, last_used_at, note, (latest.linked_at > last_used_at) IS TRUE AS was_relinked
FROM summed
JOIN census_private.flag USING (flag_id)
LEFT JOIN (
    SELECT cluster AS on_cluster, output, max(linked_at) AS linked_at
    FROM census_private.known_link WHERE exit_status = 0 GROUP BY cluster, output
) AS latest ON on_cluster = cluster AND output = coalesce(inside, path)
ORDER BY status DESC, flag_id, last_used_at DESC NULLS LAST, username, path, script, library, linkage, cluster;

CALL census_private.publish(
    'report_flagged',
    'libcensus report flagged: who still uses what libcensus catalog flag has marked. Faulty things come first.', $$
    flag_id     The flag; joins census.flags.
    status      deprecated or faulty.
    flag        What it names.
    username    Who ran or linked the binary; for one that was only scanned, its owner.
    executable  The binary's absolute path.
    found_as    shared, dlopen, import, static, "in a shared object", "in a wheel", program or compiler.
    library     The flagged file.
    package     That file's package, which for a wheel is the wheel's; or the compiler.
    is_certain  False where the version is unknown, and so may lie outside the range.
    relink      The binary that must be built again to be rid of it; NULL where a new library or wheel is enough, or that was done.
    note        What the staff say about it.
    was_relinked  Whether that path has been linked again since this use.
$$);
