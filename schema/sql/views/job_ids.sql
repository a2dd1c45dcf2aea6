CREATE OR REPLACE VIEW census_body.job_ids AS
WITH typed (id) AS (SELECT census_asked.text('job_id')),
run AS NOT MATERIALIZED (
    SELECT * FROM census_source.run
    WHERE census_asked.covers(day) AND census_asked.admits(username, cluster, true, false)
),
reading (rule, job_id, step, cluster, username) AS (
    SELECT 1, job_id, NULL, cluster, username FROM run WHERE job_id = (TABLE typed) AND octet_length(job_id) <= 255
    UNION -- a task of Slurm's array
    SELECT 2, job_id, NULL, cluster, username FROM run WHERE array_task = (TABLE typed)
    UNION -- PBS's id without its server; else the jobs of its array
    SELECT CASE WHEN starts_with(job_id, (TABLE typed) || '.') THEN 2 ELSE 4 END, job_id, NULL, cluster, username
    FROM run
    WHERE job_id ~ '^[0-9]+[.[]' AND substring(job_id FROM '^[0-9]{1,20}') = (SELECT substring(id FROM '^[0-9]{1,20}') FROM typed)
        AND (starts_with(job_id, (TABLE typed) || '.') OR starts_with(job_id, rtrim((TABLE typed), '[]') || '['))
    UNION -- Flux starts an id with f where it cannot write its own letter
    SELECT 2, job_id, NULL, cluster, username FROM run
    WHERE job_id = (SELECT translate(left(id, 1), U&'f\0192', U&'\0192f') || substr(id, 2) FROM typed WHERE id !~ '^[0-9]')
        AND octet_length(job_id) <= 255
    UNION -- a step, or an index in an array
    SELECT 3, job_id, step, cluster, username FROM run
    WHERE job_id = (SELECT substring(id FROM '^([0-9]+)[.[]') FROM typed) AND octet_length(job_id) <= 255
        AND step = (SELECT substring(id FROM '^[0-9]+[.[]([^]]+)]?$') FROM typed)
)
SELECT job_id, step, cluster, username FROM reading WHERE rule = (SELECT min(rule) FROM reading);

CALL census_private.publish(
    'job_ids',
    'The jobs that the parameter census.job_id may mean, written as its scheduler shows it: 200_4, 200.1, 101 for 101.server, or 300[2].', $$
    job_id  The id by which the other views know it.
    step    The step or index, where one was named.
$$);
