-- The steps that upkeep works in. docs/internals.md has the order of the locks.

-- name: begin_step
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '650ms';
-- A command that is suspended, or whose machine is gone, must not keep its locks.
SET LOCAL idle_in_transaction_session_timeout = '5s';

-- name: lock_upkeep
LOCK census_private.upkeep_lock IN EXCLUSIVE MODE

-- name: lock_loads
LOCK census_private.load_lock IN EXCLUSIVE MODE

-- name: transactions_holding
-- Those of others that hold a lock on a table whose name matches $1. Mere readers count only if $2.
SELECT ARRAY(
    SELECT DISTINCT virtualtransaction
    FROM pg_locks JOIN pg_class ON pg_class.oid = relation
    WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND granted AND pid IS DISTINCT FROM pg_backend_pid() AND ($2 OR mode <> 'AccessShareLock')
        AND relnamespace::regnamespace::text LIKE 'census%' AND relname ~ $1
)

-- name: sessions_of
-- Those of the transactions $1 that are still open, the oldest first; and whether all are libcensus's own writers.
SELECT
    array_to_string((array_agg(
        concat_ws(' ', 'session ' || pid, 'of ' || usename,
                  '(' || nullif(concat_ws(', ', nullif(application_name, ''), state, 'open since '
                      || to_char(xact_start AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"')), '') || ')')
        ORDER BY xact_start, pid))[:3], ' and '),
    bool_and(is_ours)
FROM (
    SELECT pid, bool_or(relation IN (to_regclass('census_private.load_lock'), to_regclass('census_private.upkeep_lock'),
                                      to_regclass('census_private.sums_lock'))
                        AND mode <> 'AccessShareLock') IS TRUE AS is_ours
    FROM pg_locks
    WHERE virtualtransaction = ANY ($1)
    GROUP BY pid
) AS holder
LEFT JOIN pg_stat_activity USING (pid)

-- name: parts_of_task
SELECT * FROM census_private.parts_of_task($1)

-- name: rows_to_change
SELECT census_private.rows_to_change($1, $2, $3::oid, $4, $5)

-- name: change_rows
SELECT census_private.change_rows($1, $2, $3::oid, $4)
