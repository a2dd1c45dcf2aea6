-- The link of each stamped file, where no runner is at hand to prefer: its owner's, else one that
-- wrote that path, else the earliest.
CREATE OR REPLACE VIEW census_private.file_link AS
SELECT DISTINCT ON (file.file_id)
    file.file_id, link.archive_set_id, link.shared_set_id, link.unit_set_id, link.username, link.is_scanned
FROM census_source.file
JOIN census_source.link USING (stamp_id)
ORDER BY
    file.file_id, link.is_scanned, (link.uid = file.owner_uid) IS NOT TRUE, link.output <> file.path,
    link.linked_at, link.link_id;

-- What each set of libraries brings: its members, and the archives inside those that are loaded.
-- A program or script is a set of one, under its own id.
CREATE OR REPLACE VIEW census_private.set_file AS
SELECT
    set_id, file_id,
    CASE
        WHEN evidence IS NULL OR evidence IN ('needed', 'listed') THEN 'shared'
        WHEN evidence IN ('dlopen', 'import') THEN evidence
        ELSE 'static'
    END AS linkage,
    NULL::uuid AS inside_id
FROM census_source.set_member
WHERE evidence IS DISTINCT FROM 'symlink'
UNION ALL
SELECT loaded.set_id, archive.file_id, 'static', loaded.file_id
FROM census_source.set_member AS loaded
JOIN census_private.file_link USING (file_id)
JOIN census_source.set_member AS archive ON archive.set_id = file_link.archive_set_id
WHERE loaded.evidence IS NULL OR loaded.evidence = 'dlopen'
UNION ALL
SELECT file_id, file_id, 'program', NULL FROM census_source.file_name;
