-- The period's links and runs, summed as far as they have the same user, compilers and calls.
CREATE OR REPLACE VIEW census_private.build_fact AS
SELECT
    unit_set_id, call_set_id, username, sum(links)::bigint AS links, sum(launches)::bigint AS launches,
    sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
FROM (
    SELECT unit_set_id, call_set_id, username, 0 AS links, launches, core_hours, last_used_at
    FROM census_private.asked_usage
    WHERE stamp_id IS NOT NULL AND link_id IS NOT NULL AND NOT is_excluded
    UNION ALL
    SELECT unit_set_id, call_set_id, username, 1, 0, NULL, linked_at FROM census_private.asked_link
) AS every_use
GROUP BY unit_set_id, call_set_id, username;
