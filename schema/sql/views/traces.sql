CREATE OR REPLACE VIEW census_private.visible_trace AS
SELECT * FROM census_private.trace
WHERE census_access.may_see_trace(census_access.planned_viewer(), owner, is_public, shared_with);

CREATE OR REPLACE VIEW census_body.traces AS
SELECT
    trace_id, owner, path, store_name IS NOT NULL AS is_in_store, added_at, last_used_at, started_at, seconds, bytes,
    events, locations, processes, nodes, regions, paradigms, has_statistics, program, run_id, cluster, job_id,
    ARRAY(
        SELECT DISTINCT concat_ws('/', compiler, version)
        FROM census_private.trace_build JOIN census_source.unit ON set_id = unit_set_id
        WHERE build_id = trace.build_id
        ORDER BY 1
    ) AS compilers,
    ARRAY(
        SELECT DISTINCT concat_ws('/', package, version)
        FROM census_private.trace_build JOIN census_source.file_name ON file_id = ANY (files)
        WHERE build_id = trace.build_id AND package IS NOT NULL
        ORDER BY 1
    ) AS packages,
    tags, note, licence, is_public, shared_with, creator, description,
    (SELECT system_tree FROM census_private.trace_content WHERE trace_id = trace.trace_id) AS system_tree,
    (SELECT settings FROM census_private.trace_content WHERE trace_id = trace.trace_id) AS settings
FROM census_private.visible_trace AS trace;

CALL census_private.publish(
    'traces',
    'One row for each OTF2 trace that is yours, or shared with you. Analysts see all.', $$
    trace_id        Its number.
    owner           Who added it.
    path            Its anchor file.
    is_in_store     Whether that is a copy in the site's store.
    added_at        When it was first added.
    last_used_at    When it was last added, shown or fetched.
    started_at      When it began; from its file's time where it does not say.
    seconds         Its length.
    bytes           The size of its files.
    events          How many events it has.
    locations       How many threads and streams it has.
    processes       How many processes those belong to.
    nodes           On how many nodes of its system tree.
    regions         How many regions it defines.
    paradigms       Such as MPI, OpenMP and CUDA.
    has_statistics  Whether its events were read.
    program         The program that it names, or else its run's.
    run_id          The run that wrote it; joins census.runs until that is pruned.
    job_id          Its job.
    compilers       The compilers that made that run's program, as NAME/VERSION.
    packages        The packages that the run used, as NAME/VERSION.
    tags            The tags that its owner gave it.
    note            Its owner's note.
    licence         The licence that its owner gave it.
    is_public       Whether everyone may see it.
    shared_with     The users with whom it is shared.
    creator         The tool that wrote it.
    description     What that tool says of it.
    system_tree     Each node, as its path from the root.
    settings        Score-P's settings, as a JSON object.
$$);

CREATE OR REPLACE VIEW census_body.trace_functions AS
SELECT trace.trace_id, name AS function, calls, inclusive_seconds, exclusive_seconds
FROM census_private.visible_trace AS trace
JOIN census_private.trace_name_set ON set_id = name_set_id
JOIN census_private.trace_name USING (name_id)
LEFT JOIN census_private.trace_function USING (trace_id, name_id);

CALL census_private.publish(
    'trace_functions',
    'One row for each trace and function that it entered; without statistics, that it defines.', $$
    trace_id           The trace; joins census.traces.
    function           The name of the region.
    calls              How often it was entered, on all locations.
    inclusive_seconds  Its time with all that it called, summed over the locations. A recursion counts once.
    exclusive_seconds  Its time without what it called, summed over the locations.
$$);

CREATE OR REPLACE VIEW census_body.trace_metrics AS
SELECT trace_id, metric, unit, samples, least_value, most_value, mean_value, total
FROM census_private.visible_trace JOIN census_private.trace_metric USING (trace_id);

CALL census_private.publish(
    'trace_metrics',
    'One row for each trace with statistics, and metric that it has sampled.', $$
    trace_id     The trace; joins census.traces.
    metric       Its name.
    unit         Its unit.
    samples      How many values it has, on all locations.
    least_value  The least value.
    most_value   The greatest value.
    mean_value   The mean of the values.
    total        For a counter that runs from the start: the sum of each location's last value.
$$);
