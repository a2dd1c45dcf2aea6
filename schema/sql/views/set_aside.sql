CREATE OR REPLACE VIEW census_body.set_aside AS
SELECT set_aside_at, cluster, uid, reason, size
FROM census_source.set_aside
WHERE census_access.sees_all();

CALL census_private.publish(
    'set_aside',
    'One row for each record, or stretch of damaged bytes, that could not be loaded.', $$
    set_aside_at  When a collector met it.
    cluster       The collector's setting "cluster".
    uid           The owner of the spool file.
    reason        Why it could not be loaded.
    size          Its size in bytes; 0 for a note that writers had to drop records.
$$);
