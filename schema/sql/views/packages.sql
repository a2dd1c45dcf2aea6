CREATE OR REPLACE VIEW census_body.packages AS
SELECT
    package, version, (array_agg(source ORDER BY precedence))[1] AS source, max(last_used_at) AS last_used_at
FROM census_private.ranked_installation
LEFT JOIN census_private.last_use USING (installation_id)
WHERE last_used_at IS NOT NULL OR census_access.sees_all()
GROUP BY package, version;

CALL census_private.publish(
    'packages',
    'One row for each catalogued package and version, used or not.', $$
    source  What names it: see census.installations.
$$);
