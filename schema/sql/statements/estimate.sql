-- What `libcensus config estimate` reads, of the runs from day $1 on.

-- name: estimate_days
SELECT greatest(count(DISTINCT started_at::date), 1) FROM census.runs WHERE last_started_at >= $1::date

-- name: estimate_starts
-- As far as rules can tell runs apart; by host only if $2.
SELECT executable, script, coalesce(uid, 4294967295), account, queue, min(job_id), CASE WHEN $2 THEN host END,
    count(*), sum(processes), coalesce(sum(seconds), 0),
    coalesce(sum(coalesce(exits, processes)) FILTER (WHERE seconds IS NOT NULL), 0)
FROM census.runs
WHERE last_started_at >= $1::date
GROUP BY executable, script, uid, account, queue, job_id IS NULL, 7

-- name: estimate_uses
-- For each executable, the mean of each function and point over the processes that recorded it.
WITH run AS (SELECT run_id, executable FROM census.runs WHERE last_started_at >= $1::date)
SELECT executable, library, function, sum(calls) / nullif(sum(processes) FILTER (WHERE calls IS NOT NULL), 0),
    sum(calls), bool_or(counts_all)
FROM census.run_functions JOIN run USING (run_id)
GROUP BY executable, library, function
UNION ALL
SELECT executable, NULL, point, sum(count) / nullif(sum(processes), 0), sum(count), false
FROM census.run_points JOIN run USING (run_id)
GROUP BY executable, point
