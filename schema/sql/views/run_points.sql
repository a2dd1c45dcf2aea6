CREATE OR REPLACE VIEW census_body.run_points AS
SELECT
    run_id, point, count, least_number, most_number, sum / nullif(numbers, 0) AS mean_number,
    nullif(ARRAY(SELECT text FROM unnest(texts) AS text ORDER BY text), '{}') AS texts, has_more_texts,
    run.processes
FROM census_source.detailed_run AS run
JOIN census_source.run_point USING (run_id, day)
WHERE census_access.may_see(run.username);

CALL census_private.publish(
    'run_points',
    'One row for each run and point that it reached, where policy binds that point. See functions.md#points-in-an-application.', $$
    run_id          The run; joins census.runs.
    point           The name that the program gave it.
    count           How often it was reached.
    least_number    In a summary, the least of its numbers.
    most_number     In a summary, the greatest of its numbers.
    mean_number     In a summary, the mean of its numbers.
    texts           In a summary, its distinct texts; at most 16.
    has_more_texts  True where there were more than 16 texts.
    processes       How many of the run's processes reported.
$$);
