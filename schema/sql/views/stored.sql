CREATE OR REPLACE VIEW census_private.set_member AS
SELECT set_id, file_id, member.evidence
FROM census_private.file_set, unnest(file_ids, file_set.evidence) AS member (file_id, evidence);

-- The next three are joined on each server, so that a head need not fetch its shards' files and sets.
CREATE OR REPLACE VIEW census_private.program_workload AS
SELECT path AS executable, stamp_id, build_id, owner_uid, is_system, workload.*
FROM census_private.workload
LEFT JOIN census_private.file ON file.file_id = executable_id
LEFT JOIN census_private.file_name ON file_name.file_id = executable_id;

CREATE OR REPLACE VIEW census_private.loaded_by_stamp AS
SELECT stamp_id, workload_id, file_ids
FROM census_private.file
JOIN census_private.workload ON executable_id = file_id
JOIN census_private.file_set USING (set_id)
WHERE stamp_id IS NOT NULL;

CREATE OR REPLACE VIEW census_private.linked_by_stamp AS
SELECT stamp_id, file_ids FROM census_private.link JOIN census_private.file_set ON set_id = shared_set_id;

-- All that the sums are made of.
CREATE OR REPLACE VIEW census_private.stored_use AS
SELECT day, day AS last_day, 0::bigint AS links, processes, launches, 0::bigint AS jobs,
    CASE WHEN core_hours <> 0 OR timed_launches > 0 THEN core_hours END AS core_hours, last_started_at AS last_used_at,
    username, ARRAY[workload_id] AS ids
FROM census_private.usage_day JOIN census_private.workload USING (workload_id)
UNION ALL
SELECT first_day, last_day, 0, 0, 0, jobs, NULL, NULL, username, mix FROM census_private.job_group
UNION ALL
SELECT day, day, 1, 0, 0, 0, NULL, linked_at, username, ARRAY[link_id]
FROM census_private.link, LATERAL (SELECT (linked_at AT TIME ZONE 'UTC')::date) AS its (day)
WHERE NOT is_scanned;

-- What this server's sums take for true of each file and stamp. Shards may differ on it, but only where one of
-- them `may_differ`: all else of a user's file follows from its id.
CREATE OR REPLACE VIEW census_private.basis AS
SELECT file_id AS id, hashtextextended(concat(label_id, holder_ids, original_ids, stem), 0) AS value,
    (origin <> 'user' OR named_by IS NOT DISTINCT FROM 'copy') AS may_differ
FROM census_private.file_name
UNION ALL
SELECT stamp_id, coalesce(uuid_hash_extended(archive_set_id, 0), 0), archive_set_id IS NOT NULL
FROM census_private.link WHERE stamp_id IS NOT NULL
UNION ALL
SELECT stamp_id, 0, false
FROM census_private.file
WHERE stamp_id IS NOT NULL AND NOT EXISTS (SELECT FROM census_private.link WHERE stamp_id = file.stamp_id);
