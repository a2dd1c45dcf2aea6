CREATE OR REPLACE VIEW census_body.package_usage AS
SELECT
    month, cluster, package, version, username, census_private.total(links) AS links,
    census_private.total(processes) AS processes, census_private.total(launches) AS launches, sum(core_hours) AS core_hours
FROM census_private.asked_package_sum
JOIN (
    SELECT package_key, package, version, array_agg(label_id + linkage) AS its_parts
    FROM census_private.asked_label, generate_series(0, 2) AS linkage
    GROUP BY package_key, package, version
) AS named USING (package_key)
WHERE month > '-infinity' AND last_used_at IS NOT NULL AND parts && its_parts
    AND (NOT census_asked.has_package() OR package_key = ANY (ARRAY(SELECT package_key FROM census_private.asked_label)))
GROUP BY month, cluster, package, version, username;

CALL census_private.publish(
    'package_usage',
    'One row for each month, cluster, package, version and user.', $$
    month  Its first day, in UTC.
$$);
