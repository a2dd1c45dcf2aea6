-- summary: use by container image
-- options: --job --by
-- screen: image launches users jobs core_hours last_run_at
-- figure: launches
-- empty: no run was in a container with a known image

CREATE OR REPLACE VIEW census_body.report_containers AS
WITH workload AS (
    SELECT workload_id, image, username, launches, core_hours, last_used_at
    FROM census_source.workloads_of(
        coalesce((TABLE census_private.asked_workload_ids), ARRAY(SELECT workload_id FROM census_source.workload WHERE image IS NOT NULL)),
        census_asked.since(), census_asked.until())
    WHERE image IS NOT NULL
        AND census_asked.admits(username, cluster, in_job, is_libcensus) AND username NOT IN (TABLE census_private.left_out_user)
),
summed AS (
    SELECT image, count(DISTINCT username) AS users, census_private.total(launches) AS launches, sum(core_hours) AS core_hours,
        max(last_used_at) AS last_run_at
    FROM workload
    WHERE last_used_at IS NOT NULL
    GROUP BY image
),
job_counts AS (
    SELECT image, census_private.total(jobs) AS jobs
    FROM (SELECT DISTINCT mix_id, jobs, image FROM census_private.period_jobs JOIN workload USING (workload_id)) AS mix
    GROUP BY image
)
SELECT image, users, coalesce(jobs, 0) AS jobs, census_private.rounded(core_hours) AS core_hours, launches, last_run_at
FROM summed LEFT JOIN job_counts USING (image)
ORDER BY census_private.measure(census_asked.text('order_by'), 0, launches, jobs, users, core_hours) DESC, launches DESC, image;

CALL census_private.publish(
    'report_containers',
    'libcensus report containers: each image, the most used first. It needs no tracking inside.', $$
    image     Its real path, or its address.
    users     How many users started it.
    launches  Those of its launchers, and of the programs that were tracked inside.
$$);
