-- What `libcensus trace` sends.

-- name: check_traces
SELECT census.known_trace('[]')

-- name: known_trace
SELECT census.known_trace($1)

-- name: add_trace
SELECT census.add_trace($1)

-- name: trace_files
SELECT census.trace_files($1, false)

-- name: own_trace
SELECT census.trace_files($1, true) - 'files'

-- name: use_trace
SELECT census.trace_files(census.use_trace($1), false)

-- name: remove_trace
SELECT census.remove_trace($1)

-- name: share_trace
SELECT census.share_trace(trace_id, users, everyone, revoke)
FROM jsonb_to_record($1) AS change (trace_id integer, users text[], everyone boolean, revoke boolean)

-- name: own_traces
SELECT trace_id FROM census.traces WHERE owner = current_user ORDER BY trace_id

-- name: begin_traces
BEGIN;
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO';
SET LOCAL jit = off;
SELECT census.tie_traces();

-- name: find_traces
SELECT * FROM census.find_traces($1, $2)

-- name: trace_facets
SELECT * FROM census.trace_facets($1, CASE WHEN $2::bigint < 1000000000 THEN $2::bigint ELSE 10 END)

-- name: stale_traces
SELECT trace_id, owner, bytes, days_old, days_unused,
    round(bytes * (days_old + 2.0 * days_unused) / 1e9, 3)::double precision AS staleness, is_in_store, path
FROM (
    SELECT trace_id, owner, bytes, is_in_store, path, greatest(current_date - started_at::date, 0) AS days_old,
        current_date - last_used_at::date AS days_unused
    FROM census.traces
    WHERE $1::jsonb -> 'user' = '[]' OR $1::jsonb -> 'user' ? owner
) AS trace
ORDER BY bytes * (days_old + 2.0 * days_unused) DESC, bytes DESC, trace_id
LIMIT $2

-- name: traces_as_json
SELECT census.traces_as_json($1) LIMIT $2

-- name: traces_side_by_side
SELECT * FROM census.traces_side_by_side($1) LIMIT $2
