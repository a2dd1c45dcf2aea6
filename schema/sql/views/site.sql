CREATE OR REPLACE VIEW census.site WITH (security_barrier) AS
SELECT is_sample, CASE WHEN (SELECT sees_all FROM census_private.viewer) THEN secret END AS secret,
    ARRAY(SELECT name FROM census_private.shard ORDER BY name) AS shards
FROM census_private.site;

CALL census_private.describe(
    'census.site',
    'One row, about this database.', $$
    is_sample  True if libcensus db sample filled it with a made-up centre.
    secret     The key of the pseudonyms that --anonymize gives; NULL for those who see only their own rows.
    shards     The names of the other servers whose rows the views show too.
$$);
