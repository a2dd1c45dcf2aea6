-- What `libcensus status`, `collect --retry` and the actions of `db` that change or copy data send.

-- name: status
SELECT
    (SELECT count(*) FROM census.set_aside WHERE kind = 'bad') AS set_aside,
    (SELECT count(*) FROM census.set_aside WHERE kind = 'too new') AS too_new,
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
WHERE kind = 'dropped' AND set_aside_at > now() - interval '7 days'
GROUP BY cluster, uid, reason
ORDER BY noticed_at DESC

-- name: next_set_aside
-- Whole records after the key $1, $2.
SELECT segment_id, at_byte, uid, cluster, content
FROM census_private.set_aside
WHERE (segment_id, at_byte) > ($1, $2) AND size = length(content) AND kind <> 'dropped'
ORDER BY segment_id, at_byte
LIMIT 100

-- name: clear_set_aside
DELETE FROM census_private.set_aside WHERE segment_id = $1 AND at_byte = $2 RETURNING size

-- name: add_shard
SELECT census_private.add_shard($1, $2)

-- name: remove_shard
SELECT census_private.remove_shard($1)

-- name: shard_addresses
SELECT * FROM census_private.shard_addresses(string_to_array($1, ' '))

-- name: identity
SELECT census_private.id_of(secret::text) FROM census_private.site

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

-- name: terms_of_prune
SELECT jsonb_build_object('first_kept', $1::date, 'first_arguments', $2::date)

-- name: months_to_drop
SELECT month
FROM pg_class, substring(relname FROM '^run_row_([0-9]{4}_[0-9]{2})$') AS month
WHERE relnamespace = 'census_private'::regnamespace
    AND to_date(month, 'YYYY_MM') + interval '1 month' <= ($1::jsonb ->> 'first_kept')::date
ORDER BY month

-- name: drop_month
SELECT census_private.drop_month($1)

-- name: workloads_to_fold
SELECT census_private.workloads_to_fold($1)

-- name: fold_workloads
SELECT census_private.fold_workloads($1, $2)

-- name: drop_unused_trace_names
SELECT census_private.drop_unused_trace_names()

-- name: add_clues
SELECT $1::jsonb || jsonb_build_array(census_private.clues_to($2, $3))

-- name: identify
SELECT census_private.identify($1, $2, string_to_array(nullif($3, ''), ':'), $4)

-- name: describe_person
-- The pseudonym, whether an earlier attempt has begun, and the lines about the directories.
SELECT who ->> 'pseudonym', who -> 'is_begun' = 'true', line
FROM (VALUES ($1::jsonb)) AS given (who), LATERAL (
    SELECT 'Their own directories:' || CASE WHEN who -> 'directories' = '[]' THEN ' none was found.' ELSE '' END
    UNION ALL
    SELECT '  ' || jsonb_array_elements_text(who -> 'directories')
    UNION ALL
    SELECT format('Not taken for theirs, though they have the name (%s); --directories overrules that:',
                  jsonb_array_length(who -> 'namesakes'))
    WHERE who -> 'namesakes' <> '[]'
    UNION ALL
    (SELECT '  ' || jsonb_array_elements_text(who -> 'namesakes') LIMIT 20)
) AS lines (line)

-- name: know_person
SELECT census_private.know_person($1)

-- name: plan_forget
SELECT census_private.plan_of('{forget, forget at once}', $1)

-- name: left_by_forget
SELECT census_private.left_by_forget($1)

-- name: begin_forgetting
INSERT INTO census_private.forgetting
SELECT person, salt, uids, directories FROM jsonb_populate_record(NULL::census_private.forgetting, $1)
ON CONFLICT (person) DO UPDATE SET uids = excluded.uids, directories = excluded.directories

-- name: forget_at_once
SELECT census_private.forget_at_once($1)

-- name: end_forgetting
DELETE FROM census_private.forgetting WHERE person = $1::jsonb ->> 'person'

-- name: is_known_again
SELECT EXISTS (SELECT FROM census_private.workload WHERE username = $1::jsonb ->> 'person')
    OR EXISTS (SELECT FROM census_private.link WHERE username = $1::jsonb ->> 'person')

-- name: begin_export
SET LOCAL census.since = '0001-01-01'; -- or only the latest jobs are listed
DECLARE export NO SCROLL CURSOR FOR
WITH run AS (SELECT run_id FROM census.runs WHERE username = current_setting('census.username')),
link AS (SELECT link_id FROM census.links WHERE username = current_setting('census.username'))
SELECT * FROM (
    SELECT 'runs', to_json(row) FROM census.runs AS row WHERE username = current_setting('census.username')
    UNION ALL
    SELECT 'run_libraries', to_json(row) FROM census.run_libraries AS row WHERE run_id = ANY (ARRAY(TABLE run))
    UNION ALL
    SELECT 'run_functions', to_json(row) FROM census.run_functions AS row WHERE run_id = ANY (ARRAY(TABLE run))
    UNION ALL
    SELECT 'run_points', to_json(row) FROM census.run_points AS row WHERE run_id = ANY (ARRAY(TABLE run))
    UNION ALL
    SELECT 'run_time', to_json(row) FROM census.run_time AS row WHERE run_id = ANY (ARRAY(TABLE run))
    UNION ALL
    SELECT 'links', to_json(row) FROM census.links AS row WHERE username = current_setting('census.username')
    UNION ALL
    SELECT 'link_libraries', to_json(row) FROM census.link_libraries AS row WHERE link_id = ANY (ARRAY(TABLE link))
    UNION ALL
    SELECT 'link_functions', to_json(row) FROM census.link_functions AS row WHERE link_id = ANY (ARRAY(TABLE link))
    UNION ALL
    SELECT 'link_compilers', to_json(row) FROM census.link_compilers AS row WHERE link_id = ANY (ARRAY(TABLE link))
    UNION ALL
    SELECT 'package_usage', to_json(row) FROM census.package_usage AS row WHERE username = current_setting('census.username')
    UNION ALL
    SELECT 'report_executables', to_json(row) FROM census.report_executables AS row
    UNION ALL
    SELECT 'report_binaries', to_json(row) FROM census.report_binaries AS row
    UNION ALL
    SELECT 'report_jobs', to_json(row) FROM census.report_jobs AS row
    UNION ALL
    SELECT 'traces', to_json(row) FROM census.traces AS row WHERE owner = current_setting('census.username')
    UNION ALL
    SELECT 'shard_traces', to_json(row) FROM census.shard_traces AS row WHERE owner = current_setting('census.username')
    UNION ALL
    SELECT 'set_aside', to_json(row) FROM census.set_aside AS row
    WHERE uid IN (SELECT uid FROM census.runs WHERE username = current_setting('census.username'))
) AS every_view (view, content)
ORDER BY view, content::text

-- name: fetch_export
FETCH 2000 FROM export
