-- What `libcensus notices` sends. The first two give the same columns.

-- name: removal_notices
SELECT username, removed AS subject, NULL AS note, name AS path, script, cluster, last_used_at::date AS last_used, is_certain,
    CASE remedy
        WHEN 'switch' THEN 'Load ' || switch_to || ' instead. ' || CASE
            WHEN is_downgrade THEN 'That is older, so the program may need a new link.'
            ELSE 'It needs no new link.'
        END
        WHEN 'relink' THEN CASE
            WHEN found_as IN ('program', 'import', 'symlink') THEN 'Move to another version.'
            WHEN relink <> name THEN 'Link ' || relink || ' again, with another version.'
            ELSE 'Link it again, with another version.'
        END
    END AS advice
FROM census.report_impact
WHERE kind = 'binary' AND remedy <> 'none'
ORDER BY username, removed, last_used_at DESC NULLS LAST, name, script, cluster

-- name: flag_notices
SELECT
    username, flag || ' (' || status || ')' AS subject, note, executable AS path, script, cluster,
    max(last_used_at)::date AS last_used, bool_or(is_certain) AS is_certain,
    CASE
        WHEN script IS NULL AND executable ~ '^/(usr/)?(s?bin|lib[^/]*)/' THEN 'It is a part of the system, which only the staff can change.'
        WHEN every(found_as IN ('program', 'import', 'in a wheel')) THEN 'Move to another version.'
        WHEN min(relink) IS NULL THEN 'Move to another version. If ldd then still shows this one, link the program again.'
        WHEN min(relink) = executable THEN 'Link it again, with another version.'
        ELSE 'Link ' || min(relink) || ' again, with another version.'
    END AS advice
FROM census.report_flagged
WHERE NOT was_relinked
GROUP BY username, flag_id, flag, status, note, executable, script, cluster
ORDER BY username, status DESC, flag_id, last_used DESC NULLS LAST, executable, script, cluster

-- name: known_users
SELECT username FROM census.usernames

-- name: module_warnings
-- Each module that is flagged, or needs one that is.
WITH RECURSIVE dependency AS MATERIALIZED (TABLE census_private.dependency),
concerned (flag_id, installation_id, flagged, is_direct) AS (
    SELECT flag_id, installation_id, coalesce(module, concat_ws('/', package, version)), true
    FROM census_private.flagged_installation JOIN census_source.installation USING (installation_id)
    WHERE is_in_range
    UNION
    SELECT flag_id, dependency.installation_id, flagged, false FROM concerned JOIN dependency ON needed_id = concerned.installation_id
)
SELECT module, regexp_replace(concat(
    module, CASE WHEN bool_or(is_direct) THEN ' is ' ELSE ' needs ' || min(flagged) || ', which is ' END, status,
    ' (' || advisory || ')', coalesce(': ' || note, '.')), '[[:cntrl:]]+', ' ', 'g')
FROM concerned JOIN census_source.installation USING (installation_id) JOIN census_private.flag USING (flag_id)
WHERE module !~ '[[:cntrl:]]'
GROUP BY module, flag_id, status, advisory, note
ORDER BY module, status DESC, flag_id
