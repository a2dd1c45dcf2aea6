CREATE OR REPLACE VIEW census_body.set_aside AS
SELECT set_aside_at, cluster, uid, reason, size, kind
FROM census_source.set_aside
WHERE census_access.sees_all();

CALL census_private.publish(
    'set_aside',
    'One row for each record, or stretch of damaged bytes, that could not be loaded.', $$
    set_aside_at  When a collector met it.
    cluster       The collector's setting "cluster".
    uid           The owner of the spool file.
    reason        Why it could not be loaded.
    size          Its size in bytes; 0 for the kind "dropped". The database keeps the bytes, and of damaged ones the first 64 KiB.
    kind          bad: damaged, malformed or past a limit. "too new": it waits for libcensus collect --retry. dropped: a note that writers had to drop records.
$$);
