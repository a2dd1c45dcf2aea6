-- The days on which each cluster was heard, up to the period's end. Only for those who see everything.
CREATE OR REPLACE VIEW census_private.heard_day AS
SELECT DISTINCT cluster, day FROM census_source.cluster_day
WHERE census_access.sees_all() AND day <= census_asked.until() AND census_asked.admits_cluster(cluster);

CREATE OR REPLACE VIEW census_private.observed_day AS
SELECT DISTINCT day FROM census_private.heard_day WHERE day >= census_asked.since();

-- What is installed on a cluster from which no run is known in the period. The cluster "default" stands for any.
CREATE OR REPLACE VIEW census_private.unobserved_installation AS
SELECT installation_id
FROM (
    SELECT cluster_id, installation_id FROM census_source.listing
    UNION ALL
    SELECT cluster_id, installation_id FROM census_source.scanned JOIN census_source.claim USING (file_id)
) AS listed
WHERE cluster_id NOT IN (
    SELECT cluster_id FROM census_source.cluster_day WHERE census_asked.covers(day)
    UNION VALUES (census_private.id_of('default'))
);
