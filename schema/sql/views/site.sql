CREATE OR REPLACE VIEW census_body.site AS
SELECT is_sample, CASE WHEN census_access.sees_all() THEN secret END AS secret,
    ARRAY(SELECT name FROM census_private.shard ORDER BY name) AS shards
FROM census_private.site;

CALL census_private.publish(
    'site',
    'One row, about this database.', $$
    is_sample  True if libcensus db sample filled it with a made-up centre.
    secret     The key of the pseudonyms that --anonymize gives; NULL for those who see only their own rows.
    shards     The names of the other servers whose rows the views show too.
$$);
