CREATE OR REPLACE VIEW census.set_aside WITH (security_barrier) AS
SELECT set_aside_at, cluster, uid, reason, size
FROM census_source.set_aside
WHERE (SELECT sees_all FROM census_private.viewer);

COMMENT ON VIEW census.set_aside IS 'One row for each record, or stretch of damaged bytes, that could not be loaded.';
COMMENT ON COLUMN census.set_aside.set_aside_at IS 'When a collector met it.';
COMMENT ON COLUMN census.set_aside.cluster IS 'The collector''s setting "cluster".';
COMMENT ON COLUMN census.set_aside.uid IS 'The owner of the spool file.';
COMMENT ON COLUMN census.set_aside.reason IS 'Why it could not be loaded.';
COMMENT ON COLUMN census.set_aside.size IS 'Its size in bytes; 0 for a note that writers had to drop records.';
