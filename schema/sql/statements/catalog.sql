-- What `libcensus catalog` sends, as the owner of the schema.

-- name: clear_family_rules
DELETE FROM census_private.family_rule WHERE is_built_in = $1

-- name: copy_family_rule
COPY census_private.family_rule (is_built_in, place, is_wild, pattern, family) FROM STDIN

-- name: assign_families
ANALYZE (SKIP_LOCKED) census_private.family_rule;
UPDATE census_private.function SET family = census_private.family_of(name)
WHERE family IS DISTINCT FROM census_private.family_of(name);

-- name: now
SELECT now()

-- name: note_catalog_change
UPDATE census_private.site SET catalog_version = catalog_version + 1

-- name: catalog_version
SELECT catalog_version FROM census_private.site

-- name: analyze_catalog
ANALYZE (SKIP_LOCKED) census_private.file, census_private.file_name, census_private.claim, census_private.installation,
    census_private.folder, census_private.scanned, census_private.listing

-- name: note_change_of_all_names
INSERT INTO census_private.catalog_change (catalog_version, expression) SELECT catalog_version + 1, '' FROM census_private.site

-- name: queue_renaming
SELECT census_private.queue_renaming($1)

-- name: count_files_to_rename
SELECT count(*) FROM census_private.file_to_rename

-- name: rename_next_files
SELECT census_private.rename_next_files()

-- name: count_users_to_sum
SELECT count(*) FROM (
    SELECT unnest(census_private.users_of_changes()) UNION SELECT username FROM census_private.unsummed_use
) AS waiting

-- name: sum_next_uses
SELECT census_private.sum_next_uses()

-- name: note_files_named
UPDATE census_private.site SET named_version = greatest(named_version, $1)

-- name: copy_listing
COPY census_load.listing (installation_id, content, folder, needs) FROM STDIN

-- name: copy_scanned
COPY census_load.scanned (file_id, owner, kind, needed, shared_set_id, unit_set_id, inferred_set_id) FROM STDIN

-- name: take_listed
SELECT census_private.take_listed($1, $2)

-- name: forget_unscanned
-- What an earlier scan found under $3, and the one that began at $2 did not.
WITH files AS (
    DELETE FROM census_private.scanned USING census_private.file
    WHERE file.file_id = scanned.file_id AND cluster = $1 AND scanned_at < $2
        AND starts_with(path || '/', rtrim($3, '/') || '/')
)
DELETE FROM census_private.listing USING census_private.installation
WHERE installation.installation_id = listing.installation_id AND source <> 'lmod'
    AND cluster_id = census_private.id_of($1) AND listed_at < $2
    AND starts_with(prefix || '/', rtrim($3, '/') || '/')

-- name: count_installed
SELECT count(DISTINCT (package, version))
FROM census_private.installed JOIN census_private.installation USING (installation_id)

-- name: forget_unmapped
DELETE FROM census_private.listing USING census_private.installation
WHERE installation.installation_id = listing.installation_id AND source = 'lmod'
    AND cluster_id = census_private.id_of($1) AND listed_at < $2

-- name: files_of_remapped_folders
-- The files of modules whose folders the staged map gives to other modules.
SELECT DISTINCT file_id, claim.installation_id, path, encode(build_id, 'hex')
FROM census_staged.listing
JOIN census_private.folder ON folder_id = census_private.id_of(listing.folder) AND source = 'lmod'
JOIN census_private.claim ON claim.installation_id = folder.installation_id
JOIN census_private.file USING (file_id)
WHERE NOT is_fixed
    AND (listing.folder, folder.installation_id) NOT IN (SELECT folder, installation_id FROM census_staged.listing)

-- name: fix_claim
UPDATE census_private.claim SET is_fixed = true WHERE file_id = $1 AND installation_id = $2

-- name: clear_path_patterns
DELETE FROM census_private.path_pattern

-- name: copy_path_pattern
COPY census_private.path_pattern (place, expression, package_group, version_group, package, version) FROM STDIN

-- name: clear_staff
DELETE FROM census_private.staff

-- name: copy_staff
COPY census_private.staff (username, uid) FROM STDIN

-- name: clear_account_fields
DELETE FROM census_private.account_field

-- name: copy_account_field
COPY census_private.account_field (account, field) FROM STDIN

-- name: clear_conventions
DELETE FROM census_private.site_convention

-- name: copy_convention
COPY census_private.site_convention (line, name, is_addition, items) FROM STDIN

-- name: apply_conventions
CALL census_private.apply_conventions()

-- name: list_conventions
SELECT meaning, name, array_to_string(ARRAY(
    SELECT CASE WHEN item ~ '[ ,]' THEN '"' || item || '"' ELSE item END FROM unnest(items) AS item), ' ')
FROM census_private.convention
ORDER BY place

-- name: add_flag
-- $4 and $6 are the bounds, or empty; $5 and $7 say whether they, and all that they abbreviate, are inside.
WITH same AS (
    UPDATE census_private.flag SET status = $8, note = nullif($9, '')
    WHERE kind = $1 AND name = $2 AND versions IS NOT DISTINCT FROM nullif($3, '') AND advisory IS NULL
    RETURNING flag_id
),
added AS (
    INSERT INTO census_private.flag (kind, name, versions, lowest, beyond, status, note)
    SELECT $1, $2, nullif($3, ''),
        census_private.version_key($4) || CASE WHEN $5 THEN '' ELSE '~' END,
        census_private.version_key($6) || CASE WHEN $7 THEN '~' ELSE '' END,
        $8, nullif($9, '')
    WHERE NOT EXISTS (SELECT FROM same)
    RETURNING flag_id, lowest >= beyond AS is_empty
)
SELECT flag_id, false FROM same UNION ALL SELECT * FROM added

-- name: ask_for_flag
SELECT set_config('census.flag_id', $1, false), set_config('jit', 'off', false), set_config('work_mem', '128MB', false)

-- name: count_flagged
SELECT count(DISTINCT executable), (
    SELECT kind = 'package' AND NOT EXISTS (
        SELECT FROM census_private.flagged_installation WHERE flag_id = $1 AND is_in_range IS NOT FALSE)
    FROM census_private.flag WHERE flag_id = $1)
FROM census.report_flagged
WHERE flag_id = $1

-- name: find_flag
SELECT kind, name, coalesce(versions, ''), coalesce(advisory, '') FROM census_private.flag WHERE flag_id = $1

-- name: remove_flag
-- By what it names, since each server numbers its flags by itself.
DELETE FROM census_private.flag
WHERE kind = $1 AND name = $2 AND versions IS NOT DISTINCT FROM nullif($3, '') AND advisory IS NOT DISTINCT FROM nullif($4, '')

-- name: list_flags
SELECT * FROM census.flags ORDER BY advisory IS NOT NULL, flag_id

-- name: list_archives
SELECT DISTINCT path FROM census_private.scanned JOIN census_private.file USING (file_id)
WHERE kind = 'archive' AND cluster = $1
ORDER BY path

-- name: list_signatures
SELECT DISTINCT value, key = 'symbol' FROM census_private.application_rule WHERE signature_id IS NOT NULL

-- name: clear_application_rules
DELETE FROM census_private.application_rule WHERE is_site

-- name: copy_application_rule
COPY census_private.application_rule (place, application, key, value, signature_id) FROM STDIN

-- name: clear_built_in_application_rules
DELETE FROM census_private.application_rule WHERE NOT is_site

-- name: copy_built_in_application_rule
COPY census_private.application_rule (place, application, key, value, signature_id, is_site) FROM STDIN
