CREATE OR REPLACE VIEW census_body.run_installations AS
SELECT run.run_id, used.installation_id, used.is_copy
FROM census_source.run
CROSS JOIN LATERAL (
    SELECT installation_id, every(is_copy) AS is_copy
    FROM census_private.place
    WHERE file_id = ANY (ARRAY(SELECT file_id FROM census_source.members_of(ARRAY[run.executable_id, run.script_id, run.set_id]
        || ARRAY(SELECT set_id FROM census_source.run_dlopen WHERE run_id = run.run_id AND day = run.day))))
        AND (census_access.sees_all() OR NOT is_copy)
    GROUP BY installation_id
) AS used
WHERE census_access.may_see(run.username);

CALL census_private.publish(
    'run_installations',
    'One row for each run and installation that holds its program, script or libraries, or a symbolic link to them.', $$
    run_id           The run; joins census.runs.
    installation_id  The installation; joins census.installations.
    is_copy          True where the run used only copies of its files.
$$);
