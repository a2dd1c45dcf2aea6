CREATE OR REPLACE VIEW census_body.clusters AS
SELECT cluster, min(day) AS first_day, max(day) AS last_day,
    count(DISTINCT day) FILTER (WHERE census_asked.covers(day) AND census_asked.admits_cluster(cluster)) AS asked_days
FROM (
    SELECT cluster, day FROM census_source.cluster_day WHERE census_access.sees_all()
    UNION
    SELECT cluster, day FROM census_source.usage_day JOIN census_source.workload USING (workload_id)
    WHERE NOT census_access.sees_all() AND username = ANY (census_access.visible_users())
    UNION
    SELECT cluster, (linked_at AT TIME ZONE 'UTC')::date FROM census_source.link WHERE NOT is_scanned AND census_access.may_see(username)
) AS recorded
GROUP BY cluster;

CALL census_private.publish(
    'clusters',
    'One row for each cluster with a run or link.', $$
    first_day   The first day with one.
    last_day    The last.
    asked_days  How many days with one the filters on the period and the cluster keep.
$$);
