-- Counts each job in the group of those with its days and its mix of workloads.
-- Several nodes load parts of a job, so its row is locked before its group is read.
CREATE OR REPLACE FUNCTION census_private.roll_up_jobs(usage census_private.usage_change[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    jobs census_private.job_change[];
    new_keys bigint[];
    left_groups bigint[];
    emptied tid[];
BEGIN
    SELECT array_agg(ROW(
        census_private.short_id_of(record_send(ROW(cluster, username, job_id))),
        census_private.job_group_id(first_day, last_day, mix),
        first_day, last_day, mix, cluster, username, job_id
    )::census_private.job_change)
    INTO jobs
    FROM (
        SELECT cluster, username, job_id, min(first_day) AS first_day, max(last_day) AS last_day,
            array_agg(workload_id ORDER BY workload_id) AS mix
        FROM (
            SELECT (workload).cluster, (workload).username, job_id, (workload).workload_id,
                min(day) AS first_day, max(day) AS last_day
            FROM unnest(usage), unnest(job_ids) AS job_id
            GROUP BY 1, 2, 3, 4
        ) AS part
        GROUP BY 1, 2, 3
    ) AS job;
    IF jobs IS NULL THEN
        RETURN;
    END IF;

    WITH inserted AS (
        INSERT INTO census_private.job SELECT job_key, group_id FROM unnest(jobs) ORDER BY job_key
        ON CONFLICT (job_key) DO UPDATE SET group_id = NULL WHERE false -- which only locks it
        RETURNING job_key
    )
    SELECT array_agg(job_key) INTO new_keys FROM inserted;

    -- A job that was known moves to another group if it has grown.
    -- MATERIALIZED has each mix sorted once, and not at each of its uses.
    WITH known AS MATERIALIZED (
        SELECT job.job_key, job.cluster, job.username, job.job_id, old.group_id AS old_group_id,
            least(job.first_day, old.first_day) AS first_day,
            greatest(job.last_day, old.last_day) AS last_day,
            ARRAY(SELECT DISTINCT unnest(job.mix || old.mix) ORDER BY 1) AS mix
        FROM unnest(jobs) AS job
        CROSS JOIN LATERAL (
            SELECT * FROM census_private.job_group
            WHERE group_id = (SELECT group_id FROM census_private.job AS old WHERE old.job_key = job.job_key)
            OFFSET 0 -- one probe of the index for each job, and not a join with the whole table
        ) AS old
        WHERE NOT EXISTS (SELECT FROM unnest(new_keys) AS key WHERE key = job.job_key)
    ),
    grown AS (
        SELECT * FROM known, census_private.job_group_id(first_day, last_day, mix) AS group_id
        WHERE group_id <> old_group_id
    ),
    moved AS (
        INSERT INTO census_private.job SELECT job_key, group_id FROM grown
        ON CONFLICT (job_key) DO UPDATE SET group_id = excluded.group_id
    )
    SELECT
        array_agg(old_group_id),
        array_agg(ROW(job_key, group_id, first_day, last_day, mix, cluster, username, job_id)::census_private.job_change)
            || ARRAY(SELECT job FROM unnest(jobs) AS job JOIN unnest(new_keys) AS key ON key = job.job_key)
    INTO left_groups, jobs
    FROM grown;

    WITH change AS (
        SELECT sum(count) AS count, min(first_day) AS first_day, min(last_day) AS last_day, group_id, min(mix) AS mix,
            min(username) AS username
        FROM (
            SELECT 1 AS count, group_id, first_day, last_day, mix, username FROM unnest(jobs)
            UNION ALL
            SELECT -1, old.*
            FROM unnest(left_groups) AS id, LATERAL (
                -- OFFSET 0 makes this one probe of the index for each row, and not a join with the whole table.
                SELECT group_id, first_day, last_day, mix, username FROM census_private.job_group WHERE group_id = id OFFSET 0
            ) AS old
        ) AS part
        GROUP BY group_id
    ),
    noted AS (
        INSERT INTO census_private.unsummed_use
        SELECT first_day, last_day, 0, 0, 0, count, NULL, NULL, username, mix FROM change WHERE count <> 0
    ),
    summed AS (
        INSERT INTO census_private.job_group AS old
        SELECT count, first_day, last_day, group_id, census_private.id_of(mix::text), mix, username
        FROM change
        ORDER BY group_id
        ON CONFLICT (group_id) DO UPDATE SET jobs = old.jobs + excluded.jobs
        RETURNING ctid, old.jobs AS count
    )
    SELECT array_agg(ctid) INTO emptied FROM summed WHERE count = 0;
    DELETE FROM census_private.job_group WHERE ctid = ANY (emptied);

    INSERT INTO census_private.uneven_job
    SELECT DISTINCT job_key, day, cluster, username, job_id
    FROM (
        SELECT mix, array_agg(job_key) AS keys FROM unnest(jobs) WHERE cardinality(mix) > 1 GROUP BY mix
    ) AS alike
    CROSS JOIN unnest(keys) AS key
    JOIN unnest(jobs) AS job ON job.job_key = key
    CROSS JOIN LATERAL (VALUES (first_day), (last_day)) AS days (day)
    WHERE EXISTS (
        SELECT FROM census_private.workload
        WHERE workload_id = ANY (alike.mix)
        GROUP BY (SELECT path FROM census_private.file WHERE file_id = executable_id), script
        HAVING count(DISTINCT ARRAY[executable_id, set_id]) > 1
    )
    ON CONFLICT DO NOTHING;
END
$$;
