-- Names and roll-ups for what was loaded before there were any. Names also follow new built-in rules.
SELECT census_private.name_all_files();

DO $$
DECLARE
    each_day date;
BEGIN
    IF EXISTS (SELECT FROM census_private.node) THEN
        RETURN;
    END IF;
    FOR each_day IN SELECT DISTINCT day FROM census_private.run ORDER BY day LOOP
        PERFORM census_private.roll_up(array_agg(ROW(
            run_id, day, last_started_at, processes, launches, processes, launches, NULL, NULL, is_partial,
            executable_id, script_id, set_id, environment_id, uid, cluster, host, username, job_id,
            account, script
        )::census_private.run_change))
        FROM census_private.run
        WHERE day = each_day;
    END LOOP;
END
$$;
