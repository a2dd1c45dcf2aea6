CREATE OR REPLACE VIEW census_body.run_time AS
SELECT run_id, coalesce(file.path, place.kind) AS library, cpu_seconds, samples, name.package, name.version, is_unsplit, run.username, day
FROM (
    SELECT run_id, day, file_id, min(name) AS kind, sum(cpu_seconds) AS cpu_seconds, sum(samples)::bigint AS samples, bool_or(is_unsplit) AS is_unsplit
    FROM census_source.run_sample
    GROUP BY run_id, day, file_id, CASE WHEN file_id = '00000000-0000-0000-0000-000000000000' THEN name END
) AS place
JOIN census_source.run USING (run_id, day)
LEFT JOIN census_source.file USING (file_id)
LEFT JOIN census_source.file_name AS name USING (file_id)
WHERE census_access.may_see(run.username);

CALL census_private.publish(
    'run_time',
    'One row for each run and library in which libcensus profile has sampled it. See hours.md.', $$
    run_id       Joins census.runs.
    library      The path of a shared library, of the program itself, or of an archive inside either. Or [kernel], [JIT], [lost] or [unknown].
    cpu_seconds  The samples times their period.
    samples      How many samples that rests on.
    is_unsplit   True where some of the time may be of archives inside the file.
    day          The UTC day of the run's starts.
$$);
