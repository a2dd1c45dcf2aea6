-- What `db prune` changes. It is given first_kept and first_arguments. Roll-ups and links stay.
-- A change without assignments deletes. One that deletes what a load might begin to refer to stops loads.
-- There OFFSET 0 makes the planner probe an index for each row, where it might read a whole table meanwhile.
CREATE OR REPLACE VIEW census_private.prune_change (place, task, relation, condition, assignments, stops_loads) AS
WITH given (first_kept, first_arguments) AS (VALUES ($$($1 ->> 'first_kept')::date$$, $$($1 ->> 'first_arguments')::date$$))
SELECT change.*
FROM given, LATERAL (
    VALUES
        (1, 'prune arguments', 'run_row', format('day >= %s AND day < %s AND command IS NOT NULL', first_kept, first_arguments),
         'command = NULL', false),
        (2, 'prune arguments', 'link', format('linked_at < %s AND command IS NOT NULL', first_arguments),
         'command = NULL', false),
        -- Its bytes may hold arguments.
        (3, 'prune arguments', 'set_aside', 'set_aside_at < ' || first_arguments, NULL, false),

        -- What is left once whole months are dropped.
        (10, 'prune runs', 'run_row', 'day < ' || first_kept, NULL, false),
        (11, 'prune runs', 'run_dlopen', 'day < ' || first_kept, NULL, false),
        (12, 'prune runs', 'run_exit', 'day < ' || first_kept, NULL, false),
        (13, 'prune runs', 'run_detail', 'day < ' || first_kept, NULL, false),
        (14, 'prune runs', 'run_function', 'day < ' || first_kept, NULL, false),
        (15, 'prune runs', 'run_point', 'day < ' || first_kept, NULL, false),
        (16, 'prune runs', 'early_time', '(uid IS NULL AND day < current_date - 7) OR day < ' || first_kept, NULL, false),
        (17, 'prune runs', 'uneven_job', 'day < ' || first_kept, NULL, false),
        (18, 'prune runs', 'job',
         '(SELECT last_day FROM census_private.job_group WHERE group_id = job.group_id) < ' || first_kept, NULL, false),
        (19, 'prune runs', 'collector', 'heard_at < ' || first_kept, NULL, false),
        -- XALT's records may be offered again at any time.
        (20, 'prune runs', 'segment',
         format($$NOT is_imported_record AND loaded_at < least(%s, now() - interval '90 days')$$, first_arguments), NULL, false),
        (21, 'prune runs', 'run_context',
         'NOT EXISTS (SELECT FROM census_private.run_row WHERE context_id = run_context.context_id OFFSET 0)', NULL, true),
        (22, 'prune runs', 'job_state', 'day < ' || first_kept, NULL, false),
        (23, 'prune runs', 'run_profile', 'day < ' || first_kept, NULL, false),
        (24, 'prune runs', 'run_sample', 'day < ' || first_kept, NULL, false),

        (30, 'drop unused environments', 'environment',
         'NOT EXISTS (SELECT FROM census_private.run_context WHERE environment_id = environment.environment_id OFFSET 0)
          AND NOT EXISTS (SELECT FROM census_private.link WHERE environment_id = environment.environment_id OFFSET 0)', NULL, true),
        (40, 'drop unused installations', 'installation',
         'NOT EXISTS (SELECT FROM census_private.claim WHERE installation_id = installation.installation_id OFFSET 0)
          AND NOT EXISTS (SELECT FROM census_private.listing WHERE installation_id = installation.installation_id)
          AND NOT EXISTS (SELECT FROM census_private.folder WHERE installation_id = installation.installation_id)', NULL, false)
) AS change;

-- Drops a month, such as 2023_11, from each partitioned table. Loads must be stopped.
-- It waits for no reader, since all later readers would queue behind it.
CREATE OR REPLACE FUNCTION census_private.drop_month(month text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    parent name;
BEGIN
    -- Waiting for the first table finds the gap between short queries. Waiting for a second could deadlock.
    LOCK TABLE ONLY census_private.run_row IN ACCESS EXCLUSIVE MODE;
    FOR parent IN SELECT relname FROM pg_class WHERE relnamespace = 'census_private'::regnamespace AND relkind = 'p' LOOP
        EXECUTE format('LOCK TABLE ONLY census_private.%I IN ACCESS EXCLUSIVE MODE NOWAIT', parent);
        EXECUTE format('DROP TABLE IF EXISTS census_private.%I', parent || '_' || month);
    END LOOP;
END
$$;
