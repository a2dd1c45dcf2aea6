CREATE OR REPLACE VIEW census_body.collectors AS
SELECT DISTINCT ON (collector_id) cluster, host, heard_at, backlog_bytes, lag_seconds, version
FROM census_source.collector
WHERE census_access.sees_all()
ORDER BY collector_id, heard_at DESC;

CALL census_private.publish(
    'collectors',
    'One row for each node whose collector has reported. A service does so every 5 minutes, even when idle.', $$
    host           The name of the node.
    heard_at       When its last report was loaded.
    backlog_bytes  What was still in its spool then.
    lag_seconds    How long the oldest of that had waited.
    version        The collector's version.
$$);
