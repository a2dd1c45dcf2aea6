-- The views of earlier versions read this.
DROP VIEW IF EXISTS census_private.viewer;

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
        INSERT INTO census_load.run SELECT * FROM census_private.unconverted_run WHERE day = each_day;
        PERFORM census_load.take_staged();
        TRUNCATE census_load.run;
    END LOOP;
    DROP TABLE census_private.unconverted_run;
END
$$;
