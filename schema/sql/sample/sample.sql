-- What `libcensus db sample` sends. Its rows take the same way through staging as a collector's.

-- name: lacks_schema
SELECT to_regnamespace('census_private') IS NULL

-- name: holds_data
SELECT EXISTS (SELECT FROM census_private.file) OR EXISTS (SELECT FROM census_private.link)
    OR EXISTS (SELECT FROM census_private.installation) OR EXISTS (SELECT FROM census_private.flag)
    OR EXISTS (SELECT FROM census_private.staff) OR EXISTS (SELECT FROM census_private.account_field)

-- name: choose_sample
SELECT
    set_config('census.sample_runs', $1, false),
    set_config('census.sample_seed', $2, false),
    set_config('census.sample_start', to_char($3::date - 364, 'YYYY-MM-DD'), false),
    set_config('work_mem', '64MB', false),
    set_config('jit', 'off', false)

-- name: end_of_sample
SELECT floor(date_part('epoch', least(now(), ($1::date + time '23:59:59') AT TIME ZONE 'UTC')))::bigint

-- name: mark_varied_sample
UPDATE census_private.site SET is_sample = true;
INSERT INTO census_private.flag (kind, name, versions, beyond, status, note)
VALUES ('package', 'package40', '<2', census_private.version_key('2'), 'deprecated', 'Sample: to be removed in spring.')

-- name: sample_day
-- Each user works with a few programs on a day, however many runs there are. Jobs take 1 to 8 nodes.
WITH today AS (
    SELECT
        number, current_setting('census.sample_start')::date + number AS day,
        current_setting('census.sample_runs')::bigint * number / 365 AS first_row,
        current_setting('census.sample_runs')::bigint * (number + 1) / 365 - 1 AS last_row
    FROM (VALUES ($1::integer)) AS given (number)
),
-- MATERIALIZED has the list made once, and not for each run.
active AS MATERIALIZED (
    SELECT array_agg(program.number ORDER BY pg_temp.chance(1, program.slot)) AS programs
    FROM pg_temp.program, today
    WHERE today.number BETWEEN first_day AND last_day
        AND pg_temp.chance(2, program.number * 365 + today.number) < 0.25
        AND NOT (cluster = 'sample-south' AND today.number BETWEEN 200 AND 203) -- an outage
),
placed AS (
    SELECT row, job, row - job AS node, width, today.number AS day_number, day,
        programs[1 + floor(cardinality(programs) * pg_temp.chance(4, job) ^ 2)] AS number,
        least(now(), day::timestamp AT TIME ZONE 'UTC' + floor(86000 * pg_temp.chance(5, job)) * interval '1 second') AS started_at
    FROM today, active, generate_series(first_row, last_row) AS row,
        -- OFFSET 0 has these two worked out once, and not at each of their uses.
        LATERAL (SELECT 1 << floor(4 * pg_temp.chance(3, row / 8))::integer OFFSET 0) AS size (width),
        LATERAL (SELECT greatest(first_row, row - row % width) OFFSET 0) AS start (job)
),
run AS (
    SELECT *, census_private.id_of('sample run ' || row) AS run_id,
        CASE WHEN kind IN ('shell', 'python') THEN 1 ELSE 64 END AS ranks,
        CASE WHEN kind = 'python' AND number % 3 = 0 THEN '/sample/images/python-' || number % 2 + 1 || '.sif' END AS image,
        60 + 40000 * pg_temp.chance(6, job) ^ 4 AS seconds
    FROM placed JOIN pg_temp.program USING (number)
),
starts AS (
    INSERT INTO census_load.run (
        run_id, day, started_at, last_started_at, processes, launches, uid, executable_id, set_id,
        environment_id, is_partial, in_container, cluster, host, username, job_id, account, queue,
        script, directory, image
    )
    SELECT
        run_id, day, started_at, started_at, ranks, (node = 0 OR ranks = 1)::integer, uid, executable_id,
        -- Now and then a node has other libraries than the rest.
        CASE WHEN node = 1 AND job < (SELECT first_row + 8 FROM today) THEN coalesce(linked_set_id, set_id) ELSE set_id END,
        environment_id, false, image IS NOT NULL, cluster,
        CASE WHEN kind = 'shell' THEN 'login' || row % 8 + 1 -- and node 200 falls silent
            ELSE 'node' || 1 + ((hashint8(job) & 65535) + node) % CASE WHEN day_number < 120 THEN 200 ELSE 199 END END,
        username,
        CASE WHEN kind <> 'shell' THEN (1000000 + job)::text END,
        CASE WHEN kind <> 'shell' THEN account END,
        CASE WHEN kind <> 'shell' THEN 'batch' END,
        script, '/home/' || username, image
    FROM run
),
times AS (
    INSERT INTO census_load.run_time (run_id, day, seconds, core_hours)
    SELECT run_id, day, seconds * ranks, CASE WHEN kind <> 'shell' THEN seconds * ranks / 3600 END FROM run
),
-- Some programs crash in one launch of ten, and a few jobs meet their time limit.
ends AS (
    INSERT INTO census_load.run_exit (run_id, day, exits, failures, exit_status, signal, signals, crashes)
    SELECT run_id, day, CASE WHEN signal IS NULL THEN ranks ELSE 0 END, 0, CASE WHEN signal IS NULL THEN 0 END,
        signal, CASE WHEN signal IS NOT NULL THEN ranks END, CASE WHEN signal = 11 THEN 1 END
    FROM run, LATERAL (
        SELECT CASE
            WHEN pg_temp.chance(7, job) < CASE WHEN number % 9 = 0 THEN 0.1 ELSE 0.003 END THEN CASE node WHEN 0 THEN 11 ELSE 9 END
            WHEN seconds > 36000 THEN 15
        END
    ) AS its (signal)
    WHERE kind <> 'shell'
),
-- One job in five is sampled. Its time goes to its program, the first three of its libraries, and the kernel.
sampled AS (
    SELECT *, seconds * ranks * (0.5 + pg_temp.chance(9, job) / 2) AS cpu_seconds FROM run
    WHERE kind <> 'shell' AND pg_temp.chance(8, job) < 0.2
),
profiles AS (
    INSERT INTO census_load.run_profile (run_id, day, samples, cpu_seconds, threaded_seconds, observed_seconds, has_mpi, gpu)
    SELECT run_id, day, 19 * cpu_seconds, cpu_seconds, cpu_seconds * (number % 4 = 0)::integer, seconds * ranks, ranks > 1, 0 FROM sampled
),
samples AS (
    INSERT INTO census_load.run_sample (run_id, day, file_id, name, samples, cpu_seconds, is_unsplit, scalar, sse, avx2, avx512, neon, sve)
    SELECT run_id, day, file_id, CASE WHEN file_id IS NULL THEN '[kernel]' END, 19 * time, time, false,
        code * 0.4, code * 0.1, code * 0.5 * (number % 3 > 0)::integer, code * 0.5 * (number % 3 = 0)::integer, 0, 0
    FROM sampled
    CROSS JOIN LATERAL (
        SELECT ARRAY[executable_id, NULL] || ARRAY(
            SELECT file_id FROM census_private.file_set, unnest(file_ids) AS file_id
            WHERE set_id = sampled.set_id ORDER BY (SELECT is_system FROM census_private.file_name AS name WHERE name.file_id = file_id.file_id), file_id LIMIT 3)
    ) AS chosen (files)
    CROSS JOIN unnest(files) WITH ORDINALITY AS part (file_id, place)
    CROSS JOIN LATERAL (
        SELECT cpu_seconds * CASE place WHEN 1 THEN 0.95 - 0.15 * (cardinality(files) - 2) WHEN 2 THEN 0.05 ELSE 0.15 END
    ) AS spent (time)
    CROSS JOIN LATERAL (SELECT CASE WHEN file_id IS NULL THEN 0 ELSE time END) AS in_files (code)
),
later AS (
    INSERT INTO census_load.run_dlopen (run_id, day, set_id)
    SELECT run_id, day, late_set_id FROM run WHERE late_set_id IS NOT NULL
)
SELECT count(*) FROM run

-- name: tidy_sample
VACUUM ANALYZE
