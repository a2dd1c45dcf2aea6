-- summary: who still uses what a flag or an advisory has marked
-- options: --job --flag
-- screen: flag was_relinked is_certain username executable status found_as last_used_at
-- empty: nothing that is flagged was used; 'libcensus catalog flags' lists the flags

CREATE OR REPLACE VIEW census_body.report_flagged AS
WITH RECURSIVE flagged AS MATERIALIZED (TABLE census_private.flagged_file),
flag AS MATERIALIZED (TABLE census_private.asked_flag),
-- Where few runs and links are asked for, all are looked at; else only those that may have something flagged.
asked AS (
    SELECT *
    FROM (TABLE census_private.run_sighting UNION ALL TABLE census_private.link_sighting) AS every_sighting
    WHERE census_asked.is_narrow() AND EXISTS (TABLE flag)
),
scanned AS (SELECT * FROM census_private.scan_sighting WHERE EXISTS (TABLE flag)),
-- A few users have fewer sets than a popular library.
users_member AS (
    SELECT * FROM census_source.members_of(ARRAY(SELECT unnest(sets) FROM asked UNION SELECT unnest(sets) FROM scanned))
    WHERE census_asked.usernames() IS NOT NULL
),
-- The sets with a flagged file, and the shared objects that have one as an archive.
held AS MATERIALIZED (
    SELECT * FROM census_source.holders_of(ARRAY(SELECT DISTINCT file_id FROM flagged WHERE census_asked.usernames() IS NULL))
    UNION ALL
    SELECT * FROM users_member WHERE file_id IN (SELECT file_id FROM flagged)
    UNION ALL
    SELECT * FROM census_source.inferred_holders_of(ARRAY(SELECT DISTINCT file_id FROM flagged))
),
archive AS (SELECT * FROM census_source.library_sets_with(ARRAY(SELECT DISTINCT file_id FROM flagged)) WHERE linkage = 'static'),
embedded AS MATERIALIZED (
    SELECT archive.file_id, link.file_id AS inside_id
    FROM archive
    JOIN census_source.links_of(ARRAY(
        SELECT file_id FROM census_source.file WHERE stamp_id = ANY (ARRAY(
            SELECT stamp_id FROM census_source.link
            WHERE archive_set_id = ANY (ARRAY(SELECT set_id FROM archive)) AND kind = 'shared'))), NULL) AS link
        ON archive_set_id = set_id
),
need AS MATERIALIZED (
    SELECT * FROM census_source.needs_leading_to(ARRAY(SELECT file_id FROM flagged UNION SELECT inside_id FROM embedded))
),
-- The libraries that bring a flagged file with them, by themselves or by what they need. `inside_id` is the shared object
-- that holds a flagged archive. `first_id` is the first on the way that needs it; NULL for the file itself, and for that shared object.
carrier (flag_id, flagged_id, is_own, inside_id, file_id, is_certain, first_id) AS (
    SELECT flag_id, file_id, is_own, NULL::uuid, file_id, is_certain, NULL::uuid FROM flagged
    UNION
    SELECT flag_id, file_id, is_own, inside_id, inside_id, is_certain, NULL FROM flagged JOIN embedded USING (file_id)
    UNION
    SELECT flag_id, flagged_id, is_own, inside_id, need.file_id, carrier.is_certain AND need.is_certain,
        coalesce(first_id, need.file_id)
    FROM carrier JOIN need ON needed_id = carrier.file_id
),
carried AS MATERIALIZED (
    SELECT * FROM census_source.holders_of(ARRAY(
        SELECT DISTINCT file_id FROM carrier WHERE first_id IS NOT NULL OR inside_id IS NOT NULL
    ))
    WHERE evidence IN ('needed', 'listed') AND inside_id IS NULL
),
compiled AS MATERIALIZED (
    SELECT flag_id, set_id, compiler, version, is_in_range
    FROM flag
    JOIN (SELECT DISTINCT set_id, compiler, version FROM census_source.unit) AS unit
        ON strpos(' ' || lower(compiler) || ' ', ' ' || lower(flag.name) || ' ') > 0 -- clang means Debian clang too
    CROSS JOIN census_private.is_in_range(census_private.version_key(version), lowest, beyond)
    WHERE kind = 'compiler' AND is_in_range IS NOT FALSE
),
compiled_link AS MATERIALIZED (
    SELECT stamp_id, output FROM census_source.link WHERE EXISTS (TABLE compiled) AND unit_set_id IN (SELECT set_id FROM compiled)
),
outputs AS (
    SELECT ARRAY(
        SELECT output FROM census_source.link WHERE link_id = ANY (ARRAY(
            SELECT link_id FROM census_source.links_with(ARRAY(SELECT set_id FROM held UNION SELECT set_id FROM carried))))
        UNION SELECT output FROM compiled_link)
),
sighting AS MATERIALIZED (
    SELECT row_number() OVER () AS number, *
    FROM (
        TABLE asked
        UNION ALL
        SELECT 'run', cluster, username, executable, script, build_id, stamp_id, owner_uid, NULL, NULL,
            sets, unit_set_id, NULL, NULL, launches, last_used_at, executable_id
        FROM census_source.workloads_of(ARRAY(
            SELECT workload_id FROM census_source.workloads_with(ARRAY(
                SELECT set_id FROM held
                UNION SELECT file_id FROM census_source.file WHERE stamp_id = ANY (ARRAY(SELECT stamp_id FROM compiled_link))))
        ), census_asked.since(), census_asked.until())
        WHERE NOT census_asked.is_narrow() AND NOT is_excluded AND last_used_at IS NOT NULL
            AND census_asked.admits(username, cluster, in_job, is_libcensus) AND username NOT IN (TABLE census_private.left_out_user)
        UNION ALL
        SELECT * FROM census_private.link_sighting
        WHERE NOT census_asked.is_narrow() AND path = ANY ((TABLE outputs)::text[])
        UNION ALL
        TABLE scanned
    ) AS every_sighting
    WHERE EXISTS (TABLE flag)
),
part AS MATERIALIZED (SELECT number, seen_as, unnest(sets) AS set_id FROM sighting),
found (flag_id, number, file_id, linkage, inside_id, is_certain, is_own, first_id, evidence) AS (
    SELECT flag_id, number, file_id, linkage, inside_id, is_certain AND evidence IS DISTINCT FROM 'inferred',
        is_own AND linkage <> 'symlink', NULL::uuid, evidence
    FROM flagged JOIN held USING (file_id) JOIN part USING (set_id)
    WHERE linkage <> 'program' OR seen_as = 'run'
    UNION ALL -- a binary that never ran: what the libraries of its link need, or those that a scan found hold
    SELECT flag_id, number, flagged_id, CASE WHEN carrier.inside_id IS NULL THEN 'shared' ELSE 'static' END, carrier.inside_id,
        is_certain, is_own, first_id, NULL
    FROM carrier JOIN carried USING (file_id) JOIN part USING (set_id)
    WHERE CASE
        WHEN first_id IS NULL THEN carrier.inside_id IS NOT NULL
        ELSE seen_as = 'linked' AND NOT EXISTS (
            -- The loader takes the link's own library of that name instead.
            SELECT FROM census_source.file
            WHERE file_id = ANY ((SELECT file_ids FROM census_source.file_set WHERE set_id = part.set_id)::uuid[])
                AND soname = (SELECT soname FROM census_source.file WHERE file_id = flagged_id))
    END
    UNION ALL
    SELECT flag_id, number, flagged_id, CASE WHEN inside_id IS NULL THEN 'shared' ELSE 'static' END, inside_id,
        carrier.is_certain AND need.is_certain, is_own, first_id, NULL
    FROM carrier
    JOIN need ON needed_id = carrier.file_id AND is_assumed
    JOIN sighting ON sighting.file_id = need.file_id AND seen_as = 'scanned'
),
described AS MATERIALIZED (
    SELECT (name).file_id, path, (name).package, (name).version, (name).is_bundled, soname
    FROM census_source.files_of(ARRAY(SELECT file_id FROM found UNION SELECT inside_id FROM found))
),
-- Once for each run, however many of its sets hold the file.
hit AS (
    SELECT flag_id, number, file_id, file.path AS library, package, version, linkage, holder.path AS inside,
        is_certain, is_bundled, is_own, needers, is_inferred
    FROM (
        SELECT flag_id, number, file_id, linkage, inside_id, bool_or(is_certain) AS is_certain, bool_or(is_own) AS is_own,
            array_agg(first_id) AS needers, every(evidence IS NOT DISTINCT FROM 'inferred') AS is_inferred,
            bool_or(bool_or(is_own)) OVER (PARTITION BY flag_id, number) AS has_own
        FROM found
        GROUP BY flag_id, number, file_id, linkage, inside_id
    ) AS once
    JOIN described AS file USING (file_id)
    LEFT JOIN (SELECT file_id AS inside_id, path FROM described) AS holder USING (inside_id)
    JOIN (SELECT number, CASE seen_as WHEN 'scanned' THEN file_id END AS scanned_id FROM sighting) AS seen USING (number)
    -- What a package bundles matters only to those outside it who use nothing else of it.
    WHERE is_own OR (NOT has_own AND (scanned_id IS NULL OR (flag_id, scanned_id) NOT IN (SELECT flag_id, file_id FROM flagged)))
    UNION ALL
    SELECT DISTINCT flag_id, number, NULL::uuid, NULL, compiler, version, 'compiler', NULL, is_in_range IS TRUE,
        false, true, NULL::uuid[], false
    FROM compiled JOIN sighting ON unit_set_id = set_id
    UNION ALL
    SELECT flag_id, number, NULL, name, NULL, NULL, 'shared', NULL, true, false, true, NULL, false
    FROM flag
    JOIN (SELECT number, unnest(needed) AS name FROM sighting) AS needed USING (name)
    WHERE kind = 'soname' AND (flag_id, number) NOT IN (SELECT flag_id, number FROM found)
),
ended AS MATERIALIZED (
    SELECT row_number() OVER () AS place, flag_id, number, hit.file_id, soname, linkage, needers,
        sighting.file_id AS binary_id, sighting.path, seen_as, sets
    FROM census_private.ending_soname
    JOIN described USING (file_id)
    JOIN hit USING (flag_id, file_id)
    JOIN sighting USING (number)
),
-- The other files of each such run or binary.
neighbour AS MATERIALIZED (
    SELECT place, file_id, true AS is_member
    FROM (SELECT place, unnest(sets) AS set_id FROM ended) AS each_set
    JOIN (SELECT * FROM census_source.set_member WHERE set_id = ANY (ARRAY(SELECT unnest(sets) FROM ended))) AS member USING (set_id)
    UNION ALL
    SELECT place, unnest(binary_id || needers), false FROM ended
),
needing AS MATERIALIZED (
    SELECT place, neighbour.file_id, file.path
    FROM neighbour
    JOIN census_source.files_of(ARRAY(SELECT DISTINCT file_id FROM neighbour)) AS file ON (name).file_id = neighbour.file_id
    JOIN ended USING (place)
    WHERE ended.soname = ANY (needed)
        AND NOT (seen_as = 'linked' AND (place, ended.file_id) IN (SELECT place, file_id FROM neighbour WHERE is_member))
),
-- The binary that asks for a SONAME which is ending: the program if it does, else a library outside the package.
asker AS (
    SELECT DISTINCT ON (flag_id, number, ended.file_id) flag_id, number, ended.file_id,
        CASE WHEN (flag_id, asker.file_id) NOT IN (SELECT flag_id, file_id FROM flagged WHERE is_own) IS NOT FALSE
            THEN coalesce(asker.path, ended.path) END AS path
    FROM ended LEFT JOIN needing AS asker USING (place)
    WHERE linkage = 'shared' OR asker.file_id IS NOT NULL
    ORDER BY flag_id, number, ended.file_id, asker.file_id = binary_id DESC,
        (flag_id, asker.file_id) IN (SELECT flag_id, file_id FROM flagged WHERE is_own), asker.path
),
summed AS (
    SELECT
        flag_id, username, cluster, sighting.path, script, library, package, version, linkage, inside, is_bundled,
        bool_or(is_own) AS is_own, bool_or(is_certain) AS is_certain, min(asker.path) AS asker, every(is_inferred) AS is_inferred,
        sum(launches)::bigint AS launches, max(last_used_at) AS last_used_at
    FROM hit
    LEFT JOIN asker USING (flag_id, number, file_id)
    JOIN sighting USING (number)
    GROUP BY flag_id, username, cluster, sighting.path, script, library, package, version, linkage, inside, is_bundled
),
-- When each of those paths was last linked, by cluster and path.
relinked AS MATERIALIZED (
    SELECT jsonb_object_agg(place::text, linked_at) AS times
    FROM (
        SELECT ARRAY[cluster, output] AS place, max(linked_at) AS linked_at
        FROM census_source.links_to(ARRAY(SELECT DISTINCT coalesce(inside, asker, path) FROM summed))
        WHERE census_access.may_see(username)
        GROUP BY 1
    ) AS each_path
)
SELECT
    flag_id, status, concat_ws(' ', advisory, flag.name, flag.versions) AS flag, username, cluster,
    path AS executable, script,
    CASE
        WHEN is_bundled THEN 'in a wheel'
        WHEN inside IS NOT NULL THEN 'in a shared object'
        WHEN NOT is_own AND linkage NOT IN ('symlink', 'static') THEN 'bundled'
        ELSE linkage
    END AS found_as,
    library, package, version, is_certain,
    CASE
        WHEN latest.linked_at > last_used_at THEN NULL
        WHEN linkage IN ('static', 'compiler') THEN coalesce(inside, path)
        WHEN flag.kind = 'soname' AND linkage = 'shared' AND NOT is_bundled THEN path
        ELSE asker
    END AS relink,
    launches, last_used_at, note, (latest.linked_at > last_used_at) IS TRUE AS was_relinked,
    advisory, CASE WHEN is_inferred THEN 'inferred' END AS evidence
FROM summed
JOIN flag USING (flag_id)
CROSS JOIN LATERAL (
    SELECT ((TABLE relinked) ->> ARRAY[cluster, coalesce(inside, asker, path)]::text)::timestamptz
) AS latest (linked_at)
ORDER BY status DESC, flag_id, last_used_at DESC NULLS LAST, username, path, script, library, linkage, cluster;

CALL census_private.publish(
    'report_flagged',
    'libcensus report flagged: who still uses what libcensus catalog flag or catalog advisories has marked. Faulty things come first.', $$
    flag_id     The flag; joins census.flags.
    status      deprecated or faulty.
    flag        What it names.
    username    Who ran or linked the binary; for one that was only scanned, its owner.
    executable  The binary's absolute path.
    found_as    shared, dlopen, import, static, "in a shared object", "in a wheel", program or compiler. Or bundled, for another package's file in the flagged installation; or symlink, for a symbolic link in it.
    library     The flagged file.
    package     That file's package, which for a wheel is the wheel's; or the compiler.
    is_certain  False where the version is unknown, and so may lie outside the range; or where several files could be the one that is meant.
    relink      The binary that must be built again to be rid of it, as where the other versions have another SONAME; NULL where a new library or wheel is enough, or that was done.
    note        What the staff say about it.
    was_relinked  Whether that path has been linked again since this use.
    advisory    The id of the advisory that set the flag.
    evidence    inferred, where only the binary's symbols or strings tell that the library is inside it. That is never certain.
$$);
