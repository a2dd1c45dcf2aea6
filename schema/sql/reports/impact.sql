-- summary: what the removal of --package breaks, and the remedy
-- screen: name remedy is_certain username switch_to last_used_at kind
-- empty: nothing is known to break; name what goes with --package, and scan for binaries that never ran

-- What the removal of all that census_private.asked_flag names would break. report_flagged finds the binaries.
CREATE OR REPLACE VIEW census_private.impact AS
WITH RECURSIVE hit AS MATERIALIZED (SELECT * FROM census_body.report_flagged WHERE NOT was_relinked),
removed AS MATERIALIZED (
    SELECT flag_id, installation.*
    FROM census_private.flagged_installation JOIN census_source.installation USING (installation_id)
    WHERE is_in_range IS NOT FALSE
),
namesake AS MATERIALIZED (
    SELECT * FROM census_private.described_installation
    WHERE census_private.name_key(package) = ANY (ARRAY(SELECT DISTINCT census_private.name_key(package) FROM removed))
),
-- The other versions, unless they are gone, or flagged too.
successor AS MATERIALIZED (
    SELECT DISTINCT flag_id, other.installation_id, other.origin, census_private.version_key(other.version) COLLATE "C" AS key,
        coalesce(other.module, concat_ws('/', other.package, other.version)) AS name
    FROM removed
    JOIN namesake AS old USING (installation_id)
    JOIN namesake AS other ON census_private.name_key(other.package) = census_private.name_key(old.package)
    WHERE other.version IS NOT NULL AND other.installation_id NOT IN (SELECT installation_id FROM removed)
        AND (other.is_installed OR NOT old.is_installed) AND (other.origin <> 'user' OR old.origin = 'user')
        AND other.installation_id NOT IN (SELECT installation_id FROM census_source.advice() WHERE is_in_range)
        AND NOT EXISTS (
            SELECT FROM census_private.flag
            WHERE advisory IS NULL AND kind = 'package' AND census_private.name_key(name) = census_private.name_key(other.package)
                AND census_private.is_in_range(census_private.version_key(other.version), lowest, beyond))
),
claim AS MATERIALIZED (
    SELECT installation_id, file_id FROM census_source.claim
    WHERE installation_id = ANY (ARRAY(SELECT installation_id FROM removed UNION SELECT installation_id FROM successor))
),
file AS MATERIALIZED (
    SELECT installation_id, path, owner_uid, coalesce(soname, census_private.base_name(path)) AS name, clusters
    FROM claim
    JOIN census_source.files_of(ARRAY(SELECT DISTINCT file_id FROM claim)) ON (name).file_id = claim.file_id
    LEFT JOIN (
        SELECT file_id, array_agg(cluster) AS clusters FROM census_source.scanned
        WHERE file_id = ANY (ARRAY(SELECT file_id FROM claim)) GROUP BY file_id
    ) AS scanned USING (file_id)
),
lost AS (
    SELECT DISTINCT ON (flag_id, path) flag_id, path AS library, name, file.owner_uid, census_private.version_key(version) AS old_key
    FROM removed JOIN file USING (installation_id)
    ORDER BY flag_id, path, name = census_private.base_name(path)
),
own_file AS (
    SELECT (name).file_id, path, (name).holder_ids, owner_uid, needed
    FROM census_source.files_of(ARRAY(
        SELECT file_id FROM census_source.any_file
        WHERE census_private.path_key(path) = ANY (ARRAY(SELECT DISTINCT census_private.path_key(executable) FROM hit))))
),
-- A binary that names a library by its path takes no other.
by_path AS (SELECT path AS executable, census_private.base_name(name) AS name FROM own_file, unnest(needed) AS name WHERE name LIKE '%/%'),
-- A static copy, or a copy of the file elsewhere, does not go with the installation.
need AS MATERIALIZED (
    SELECT hit.*, lost.name, owner_uid, old_key, lost.name IS NOT NULL AND found_as NOT IN ('static', 'in a shared object') AS breaks,
        dense_rank() OVER (ORDER BY flag_id, username, cluster, executable COLLATE "C", script COLLATE "C") AS number
    FROM hit LEFT JOIN lost USING (flag_id, library)
),
offer AS MATERIALIZED (
    SELECT flag_id, cluster, wanted.name, wanted.owner_uid, successor.name AS switch_to, key
    FROM (SELECT DISTINCT flag_id, cluster, name, owner_uid FROM need WHERE breaks) AS wanted
    JOIN successor USING (flag_id)
    JOIN file ON (file.installation_id, file.name) = (successor.installation_id, wanted.name)
    WHERE (cluster = ANY (clusters)) IS NOT FALSE AND (origin <> 'user' OR file.owner_uid = wanted.owner_uid)
),
-- The latest version that has all that the binary needs.
switch AS (
    SELECT DISTINCT ON (number) number, switch_to, key < old_key AS is_downgrade
    FROM (
        SELECT number, switch_to, max(key) AS key, max(old_key COLLATE "C") AS old_key, count(DISTINCT need.name) AS names
        FROM need JOIN offer USING (flag_id, cluster, name)
        WHERE breaks AND need.owner_uid IS NOT DISTINCT FROM offer.owner_uid AND (executable, name) NOT IN (TABLE by_path)
        GROUP BY number, switch_to
    ) AS each_version
    JOIN (SELECT number, count(DISTINCT name) AS names FROM need WHERE breaks GROUP BY number) AS needed USING (number, names)
    ORDER BY number, key DESC, switch_to
),
owned AS (
    SELECT DISTINCT ON (path) path AS executable, coalesce(scanned.owner, known.username) AS owner
    FROM own_file
    LEFT JOIN census_source.scanned USING (file_id)
    LEFT JOIN (
        SELECT DISTINCT ON (uid) uid, username FROM census_source.workload WHERE uid = ANY (ARRAY(SELECT DISTINCT owner_uid FROM own_file))
    ) AS known ON uid = owner_uid
    ORDER BY path, scanned_at DESC NULLS LAST, owner_uid DESC NULLS LAST
),
broken AS MATERIALIZED (
    SELECT
        flag_id, executable, script, username, cluster, switch_to, bool_or(is_downgrade) AS is_downgrade,
        CASE WHEN NOT bool_or(breaks) THEN 'none' WHEN switch_to IS NULL THEN 'relink' ELSE 'switch' END AS remedy,
        min(relink) FILTER (WHERE breaks AND switch_to IS NULL) AS relink,
        (array_agg(found_as ORDER BY breaks DESC, found_as = 'compiler', library))[1] AS found_as,
        (array_agg(library ORDER BY breaks DESC, found_as = 'compiler', library))[1] AS library,
        coalesce(bool_or(is_certain) FILTER (WHERE breaks), bool_or(is_certain)) AS is_certain, max(last_used_at) AS last_used_at
    FROM need LEFT JOIN switch USING (number)
    GROUP BY number, flag_id, executable, script, username, cluster, switch_to
),
dependency AS MATERIALIZED (TABLE census_private.dependency),
-- What holds a binary that breaks, or says that it needs what goes, directly or through others.
holder AS MATERIALIZED (
    SELECT flag_id, unnest(holder_ids) AS installation_id, remedy, switch_to, is_downgrade, last_used_at
    FROM broken JOIN own_file ON path = executable
),
dependent (flag_id, installation_id) AS (
    SELECT flag_id, installation_id FROM removed
    UNION SELECT flag_id, installation_id FROM holder WHERE remedy <> 'none'
    UNION SELECT flag_id, dependency.installation_id FROM dependent JOIN dependency ON needed_id = dependent.installation_id
),
module AS (
    SELECT flag_id, module, max(last_used_at) AS last_used_at, bool_or(remedy = 'relink') AS needs_relink,
        min(switch_to) AS switch_to, bool_or(is_downgrade) AS is_downgrade
    FROM dependent
    JOIN (
        SELECT * FROM census_private.described_installation WHERE installation_id = ANY (ARRAY(SELECT installation_id FROM dependent))
    ) AS installation USING (installation_id)
    LEFT JOIN holder USING (flag_id, installation_id)
    WHERE module IS NOT NULL AND (origin <> 'user' OR census_access.sees_all())
        AND (flag_id, lower(module)) NOT IN (SELECT flag_id, lower(module) FROM removed WHERE module IS NOT NULL)
        AND (flag_id, prefix) NOT IN (SELECT flag_id, prefix FROM removed WHERE source <> 'lmod' AND prefix IS NOT NULL)
    GROUP BY flag_id, module
),
every_row AS (
    SELECT
        'binary' AS kind, executable AS name, username, remedy, switch_to, relink, CASE WHEN census_access.may_see(owner) THEN owner END AS owner,
        cluster, script, found_as, library, is_certain, last_used_at, flag_id, is_downgrade
    FROM broken LEFT JOIN owned USING (executable)
    WHERE flag_id <> -1 OR (executable, username, cluster) NOT IN (SELECT executable, username, cluster FROM broken WHERE flag_id = 0)
    UNION ALL -- unless its binaries tell, nothing says that another version will do
    SELECT 'module', module, NULL, CASE WHEN needs_relink OR switch_to IS NULL THEN 'relink' ELSE 'switch' END,
        CASE WHEN NOT needs_relink THEN switch_to END, NULL, NULL, NULL, NULL, NULL, NULL, needs_relink IS TRUE OR switch_to IS NOT NULL,
        last_used_at, flag_id, is_downgrade AND NOT needs_relink
    FROM module
)
SELECT
    every_row.kind, every_row.name, username, remedy, switch_to, relink, owner, cluster, script, found_as, library, is_certain,
    last_used_at, concat_ws(CASE WHEN flag_id > 0 THEN ' ' ELSE '/' END, flag.name, versions) AS removed,
    is_downgrade IS TRUE AS is_downgrade
FROM every_row JOIN census_private.asked_flag AS flag USING (flag_id)
ORDER BY every_row.kind DESC, array_position('{relink, switch, none}', remedy), last_used_at DESC NULLS LAST, 2, username, cluster, script, removed;

-- Here the filter census.package names what goes, and does not narrow the use. A slash stands for all that is deprecated.
CREATE OR REPLACE FUNCTION census_source.impact_of(package text) RETURNS SETOF census_private.impact
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off SET work_mem = '16MB' AS $$
BEGIN
    PERFORM set_config('census.removal', coalesce(package, '/'), true), set_config('census.package', '', true);
    RETURN QUERY EXECUTE 'TABLE census_private.impact';
    PERFORM set_config('census.removal', '', true), set_config('census.package', coalesce(package, ''), true);
END
$$;
GRANT EXECUTE ON FUNCTION census_source.impact_of TO PUBLIC;

CREATE OR REPLACE VIEW census_body.report_impact AS
SELECT * FROM census_source.impact_of(census_asked.text('package'));

CALL census_private.publish(
    'report_impact',
    'libcensus report impact: what would break if census.package were removed, which may name a package, a module or a compiler; without it, if all that is deprecated were.', $$
    kind        module or binary.
    name        The module's name, or the binary's path.
    username    Who ran or linked the binary; for one that was only scanned, its owner.
    remedy      switch, where another version has the same SONAMEs; else relink; or none for a copy, which goes on working.
    switch_to   That version's module, or its name and version: the latest that is installed and has no flag.
    relink      The binary that asks for the SONAME, where that is known. It may be a library that the program loads.
    owner       The file's owner, where that is known.
    found_as    How the binary has it, as in census.report_flagged.
    library     One of the files that it has.
    is_certain  False as in census.report_flagged; and for a module of which no binary tells what it needs.
    last_used_at  Its latest link or start; NULL for one that was only scanned.
    removed     What goes.
    is_downgrade  Whether switch_to is the older version, which may lack functions that the binary calls.
$$);
