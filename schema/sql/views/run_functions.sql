CREATE OR REPLACE VIEW census_body.run_functions AS
SELECT
    run_id,
    file.path AS library,
    function.name AS function,
    calls,
    CASE WHEN was_called THEN 'called' ELSE 'referenced' END AS seen_as,
    run.processes,
    CASE WHEN bound.processes < run.processes AND calls IS NOT NULL THEN 0 ELSE least_calls END AS least_calls,
    most_calls,
    function.family,
    file_name.package,
    file_name.version,
    run.is_partial,
    run.counts_all,
    timed_calls,
    nanoseconds / 1e9::double precision AS seconds,
    own_nanoseconds / 1e9::double precision AS own_seconds
FROM census_source.detailed_run AS run
JOIN census_source.run_function AS bound USING (run_id, day)
JOIN census_source.function USING (function_id)
JOIN census_source.file USING (file_id)
LEFT JOIN census_source.file_name USING (file_id)
WHERE census_access.may_see(run.username);

CALL census_private.publish(
    'run_functions',
    'One row for each run and library function that it bound, at the levels bindings and calls. See functions.md.', $$
    run_id       The run; joins census.runs.
    function     Its symbol.
    calls        How often it was called; NULL where that was not counted.
    seen_as      called; or referenced, where the loader bound it but no call was seen.
    processes    How many of the run's processes reported. Each counts with the children that it forked.
    least_calls  The fewest calls of any of those processes.
    most_calls   The most calls of any of those processes.
    family       Its API, such as LAPACK, whatever the library is.
    is_partial   True where a process had more functions or points than the limit.
    counts_all   True where a process counted every function, and not only those that patterns name.
    timed_calls  How many of the calls libcensus run --time has timed; NULL where none.
    seconds      The time of those, summed over all threads and processes.
    own_seconds  The same, without the timed calls and regions inside them.
$$);
