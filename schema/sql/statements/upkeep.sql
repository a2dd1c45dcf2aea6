-- What `libcensus status`, `collect --retry` and the actions of `db` that change or copy data send.

-- name: status
SELECT
    (SELECT count(*) FROM census.set_aside WHERE size > 0 AND reason NOT LIKE '%unknown to this collector') AS set_aside,
    (SELECT count(*) FROM census.set_aside WHERE reason LIKE '%unknown to this collector') AS too_new,
    count(*) AS nodes,
    coalesce(sum(backlog_bytes), 0)::bigint AS backlog_bytes,
    coalesce(max(lag_seconds), 0) AS lag_seconds
FROM census.collectors
HAVING (SELECT secret IS NOT NULL FROM census.site) -- else the views show nothing, which would read as all well

-- name: silent_nodes
SELECT cluster, host, floor(date_part('epoch', now() - heard_at))::bigint AS seconds
FROM census.collectors
WHERE heard_at < now() - $1 * interval '1 second'
ORDER BY heard_at, cluster, host

-- name: recent_drops
SELECT cluster, uid, reason, max(set_aside_at) AS noticed_at
FROM census.set_aside
WHERE size = 0 AND set_aside_at > now() - interval '7 days'
GROUP BY cluster, uid, reason
ORDER BY noticed_at DESC

-- name: next_set_aside
-- Whole records after the key $1, $2.
SELECT segment_id, at_byte, uid, cluster, content
FROM census_private.set_aside
WHERE (segment_id, at_byte) > ($1, $2) AND size = length(content) AND size > 0
ORDER BY segment_id, at_byte
LIMIT 100

-- name: clear_set_aside
DELETE FROM census_private.set_aside WHERE segment_id = $1 AND at_byte = $2 RETURNING size

-- name: add_shard
SELECT census_private.add_shard($1, $2)

-- name: remove_shard
SELECT census_private.remove_shard($1)

-- name: list_shards
SELECT array_to_string(shards, ', ') FROM census.site

-- name: plan_prune
SELECT format(
    E'  %s runs from before %s\n  the arguments of %s more runs and %s links, and %s records set aside, from before %s',
    (SELECT count(*) FROM census_private.run_row WHERE day < $1::date), to_char($1::date, 'YYYY-MM-DD'),
    (SELECT count(command) FROM census_private.run_row WHERE day >= $1::date AND day < $2::date),
    (SELECT count(command) FROM census_private.link WHERE linked_at AT TIME ZONE 'UTC' < $2::date),
    (SELECT count(*) FROM census_private.set_aside WHERE set_aside_at AT TIME ZONE 'UTC' < $2::date),
    to_char($2::date, 'YYYY-MM-DD'))

-- name: prune
SELECT census_private.prune($1, $2)

-- name: plan_forget
SELECT format(E'  %s runs\n  the name, commands and paths of %s links\n  %s private paths of files\n  %s traces, but not their files%s',
              runs, links, files, traces, E'. Delete these copies in the store yourself:\n' || copies)
FROM (
    SELECT
        (SELECT count(*) FROM census_private.run WHERE username = $1) AS runs,
        (SELECT count(*) FROM census_private.link WHERE username = $1) AS links,
        (SELECT count(*) FROM census_private.trace WHERE owner = $1) AS traces,
        (SELECT string_agg('    ' || store_name, E'\n') FROM census_private.trace
         WHERE owner = $1 AND store_name ~ '^[0-9a-f]+$') AS copies,
        coalesce(cardinality(census_private.private_files($1, census_private.uids_of($1))), 0) AS files
) AS counted
WHERE links + files + traces > 0 OR EXISTS (SELECT FROM census_private.workload WHERE username = $1)

-- name: forget
SELECT census_private.forget($1, $2)

-- name: begin_export
DECLARE export NO SCROLL CURSOR FOR
WITH run AS (SELECT run_id FROM census.runs WHERE username = current_setting('census.username')),
link AS (SELECT link_id FROM census.links WHERE username = current_setting('census.username'))
SELECT 'runs', to_json(row) FROM census.runs AS row WHERE username = current_setting('census.username')
UNION ALL
SELECT 'run_libraries', to_json(row) FROM run, LATERAL (
    SELECT * FROM census.run_libraries WHERE run_id = run.run_id OFFSET 0) AS row
UNION ALL
SELECT 'run_functions', to_json(row) FROM census.run_functions AS row WHERE run_id IN (TABLE run)
UNION ALL
SELECT 'run_points', to_json(row) FROM census.run_points AS row WHERE run_id IN (TABLE run)
UNION ALL
SELECT 'links', to_json(row) FROM census.links AS row WHERE username = current_setting('census.username')
UNION ALL
SELECT 'link_libraries', to_json(row) FROM link, LATERAL (
    SELECT * FROM census.link_libraries WHERE link_id = link.link_id OFFSET 0) AS row
UNION ALL
SELECT 'link_functions', to_json(row) FROM link, LATERAL (
    SELECT * FROM census.link_functions WHERE link_id = link.link_id OFFSET 0) AS row
UNION ALL
SELECT 'link_compilers', to_json(row) FROM link, LATERAL (
    SELECT * FROM census.link_compilers WHERE link_id = link.link_id OFFSET 0) AS row
UNION ALL
SELECT 'package_usage', to_json(row) FROM census.package_usage AS row WHERE username = current_setting('census.username')
UNION ALL
SELECT 'report_executables', to_json(row) FROM census.report_executables AS row
UNION ALL
SELECT 'report_binaries', to_json(row) FROM census.report_binaries AS row
UNION ALL
SELECT 'traces', to_json(row) FROM census.traces AS row WHERE owner = current_setting('census.username')
UNION ALL
SELECT 'set_aside', to_json(row) FROM census.set_aside AS row
WHERE uid IN (SELECT uid FROM census.runs WHERE username = current_setting('census.username'))

-- name: fetch_export
FETCH 2000 FROM export
