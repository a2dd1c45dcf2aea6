-- What disappears with an installation: the files and symbolic links that its tree holds.
-- A copy keeps its original in use.
CREATE OR REPLACE VIEW census_private.place AS
SELECT file_id, installation_id, false AS is_copy FROM census_source.claim
UNION ALL
SELECT file_id, unnest(original_ids), true FROM census_source.file_name WHERE original_ids IS NOT NULL
UNION ALL
-- conda's liblapack is only a link to OpenBLAS. The loader needs it, but reports no file that it has by another name.
SELECT scanned.file_id, installation_id, false
FROM census_source.scanned
JOIN census_source.set_member AS link ON link.set_id = scanned.shared_set_id AND evidence = 'symlink'
JOIN census_source.claim ON claim.file_id = link.file_id
JOIN census_source.installation USING (installation_id)
WHERE source = 'conda';

-- The installations that each set keeps in use.
CREATE OR REPLACE VIEW census_private.set_place AS
SELECT set_id, installation_id, is_copy
FROM (
    SELECT set_id, file_id FROM census_private.set_file
    UNION ALL
    SELECT set_id, file_id FROM census_source.set_member WHERE evidence = 'symlink'
) AS member
JOIN census_private.place USING (file_id);

-- Every run and link that the viewer may see. No filter narrows it, so that nothing in use is offered for removal.
CREATE OR REPLACE VIEW census_private.any_use AS
SELECT ARRAY[set_id, late_set_id, executable_id, script_id, link.archive_set_id] AS sets, modules, used_at
FROM (SELECT workload_id, max(last_started_at) AS used_at FROM census_source.usage_day GROUP BY workload_id) AS latest
JOIN census_source.workload USING (workload_id)
LEFT JOIN census_private.file_link AS link ON link.file_id = executable_id
WHERE census_access.may_see(workload.username)
UNION ALL
SELECT ARRAY[shared_set_id, archive_set_id], modules, linked_at
FROM census_source.link
LEFT JOIN census_source.environment USING (environment_id)
WHERE NOT is_scanned AND census_access.may_see(username);

-- When each installation was last linked or run. A copy does not show a user where another keeps the original.
CREATE OR REPLACE VIEW census_private.last_use AS
SELECT installation_id, max(used_at) AS last_used_at
FROM (
    SELECT set_id, max(used_at) AS used_at FROM census_private.any_use, unnest(sets) AS set_id GROUP BY set_id
) AS used
JOIN census_private.set_place USING (set_id)
WHERE census_access.sees_all() OR NOT is_copy
GROUP BY installation_id;
