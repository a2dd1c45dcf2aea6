CREATE OR REPLACE VIEW census_body.program_users AS
SELECT executable, script, username
FROM census_source.program_workload
WHERE census_asked.admits(username, cluster, in_job, is_libcensus) AND username NOT IN (TABLE census_private.left_out_user)
    AND (census_asked.text('program') IS NULL OR workload_id = ANY (ARRAY(SELECT workload_id FROM census_private.asked_program_workload)))
    AND (census_asked.text('search') IS NULL
         OR strpos(lower(concat(executable, ' ', script)), lower(census_asked.text('search'))) > 0)
    AND (NOT census_asked.has_period() OR workload_id IN (SELECT workload_id FROM census_source.usage_day WHERE census_asked.covers(day)));

CALL census_private.publish(
    'program_users',
    'Who ran each program and script; a row may come more than once. The parameter census.program keeps one path, and census.search those that hold a text.', '');
