DO $$
DECLARE
    partition name;
    is_before_schema_10 constant boolean := to_regclass('census_retired.set_member') IS NOT NULL;
BEGIN
    SET LOCAL client_min_messages = warning;
    DROP SCHEMA IF EXISTS census_retired CASCADE;
    IF NOT is_before_schema_10 THEN
        RETURN;
    END IF;

    -- Before schema 10, files had no labels. All sums are still to be made, so no change needs a note.
    ALTER TABLE census_private.file_name DISABLE TRIGGER changes_sums;
    WITH labelled AS MATERIALIZED (
        SELECT file_id, owner_uid, label
        FROM census_private.file_name
        JOIN census_private.file USING (file_id)
        CROSS JOIN LATERAL (SELECT census_private.known_as(own_ids) OFFSET 0) AS own (known_as)
        CROSS JOIN census_private.label_of(
            is_system, is_runtime, census_private.is_basic(is_system, path), origin, package, version, project, known_as) AS label
    ),
    stored AS (INSERT INTO census_private.label SELECT DISTINCT (label).* FROM labelled)
    UPDATE census_private.file_name SET
        label_id = (label).label_id,
        holder_ids = (
            SELECT array_agg(installation_id ORDER BY installation_id) FROM census_private.claim WHERE file_id = labelled.file_id
        ),
        user_uid = CASE WHEN origin = 'user' THEN coalesce(owner_uid, -1) ELSE -2 END
    FROM labelled
    WHERE labelled.file_id = file_name.file_id;
    ALTER TABLE census_private.file_name ENABLE TRIGGER changes_sums;

    FOR partition IN SELECT relname FROM pg_class WHERE relnamespace = 'census_private'::regnamespace AND relkind = 'r' LOOP
        CALL census_private.bound_starts(partition);
    END LOOP;
END
$$;

-- Before schema 9, every Cray module had "cray-" in front, and Spack's 1.8:1.12 was taken for one version.
UPDATE census_private.installation SET module = census_private.cray_module(package, version)
WHERE source = 'cray' AND module <> census_private.cray_module(package, version);

UPDATE census_private.flag SET
    lowest = census_private.version_key(split_part(versions, ':', 1)),
    beyond = census_private.version_key(split_part(versions, ':', 2)) || '~'
WHERE versions ~ '^[0-9]+[.][0-9a-z.]+:[0-9a-z.]*$';

-- Names for what was loaded before there were any.
SELECT census_private.name_files(array_agg(file_id)) FROM census_private.file
WHERE NOT EXISTS (SELECT FROM census_private.file_name WHERE file_id = file.file_id);

-- Runs from before migration 5 take the way of a load, which also rolls them up.
DO $$
DECLARE
    each_day date;
BEGIN
    IF to_regclass('census_private.unconverted_run') IS NULL THEN
        RETURN;
    END IF;
    FOREACH each_day IN ARRAY ARRAY(SELECT DISTINCT day FROM census_private.unconverted_run ORDER BY day) LOOP
        PERFORM census_load.prepare_month(each_day);
        INSERT INTO census_staged.run SELECT * FROM census_private.unconverted_run WHERE day = each_day;
        PERFORM census_load.take_staged();
        TRUNCATE census_load.run;
    END LOOP;
    DROP TABLE census_private.unconverted_run;
END
$$;
