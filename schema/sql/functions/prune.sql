-- What no run or link refers to any more.
CREATE OR REPLACE FUNCTION census_private.drop_unused_settings() RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM census_private.setting
    WHERE NOT EXISTS (SELECT FROM census_private.run_row WHERE setting_id = setting.setting_id);
    DELETE FROM census_private.environment
    WHERE NOT EXISTS (SELECT FROM census_private.setting WHERE environment_id = environment.environment_id)
        AND NOT EXISTS (SELECT FROM census_private.link WHERE environment_id = environment.environment_id);
$$;

-- Drops the detail from before one day, and arguments from before another. Roll-ups and links stay.
CREATE OR REPLACE FUNCTION census_private.prune(first_kept date, first_arguments date) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    partition regclass;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('libcensus load'));
    FOR partition IN
        SELECT oid FROM pg_class
        WHERE relnamespace = 'census_private'::regnamespace AND relkind = 'r' AND relispartition
            AND to_date(substring(relname FROM '_([0-9]{4}_[0-9]{2})$'), 'YYYY_MM') + interval '1 month' <= first_kept
    LOOP
        EXECUTE format('DROP TABLE %s', partition);
    END LOOP;
    DELETE FROM census_private.run_row WHERE day < first_kept;
    DELETE FROM census_private.run_dlopen WHERE day < first_kept;
    DELETE FROM census_private.run_exit WHERE day < first_kept;
    DELETE FROM census_private.run_detail WHERE day < first_kept;
    DELETE FROM census_private.run_function WHERE day < first_kept;
    DELETE FROM census_private.run_point WHERE day < first_kept;
    DELETE FROM census_private.early_time WHERE day < first_kept;
    DELETE FROM census_private.uneven_job WHERE day < first_kept;
    DELETE FROM census_private.job
    WHERE group_id IN (SELECT group_id FROM census_private.job_group WHERE last_day < first_kept);
    DELETE FROM census_private.collector WHERE heard_at < first_kept;
    PERFORM census_private.drop_unused_settings();
    PERFORM census_private.drop_unused_trace_names();

    UPDATE census_private.run_row SET command = NULL WHERE day < first_arguments AND command IS NOT NULL;
    UPDATE census_private.link SET command = NULL WHERE linked_at < first_arguments AND command IS NOT NULL;
    DELETE FROM census_private.set_aside WHERE set_aside_at < first_arguments; -- its bytes may hold arguments

    -- Those of one byte stand for XALT's records, which may be offered again at any time.
    DELETE FROM census_private.segment
    WHERE loaded_bytes > 1 AND loaded_at < least(first_arguments, now() - interval '90 days');
END
$$;
