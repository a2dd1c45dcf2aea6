-- Tells the planner when the runs of a month's partition have started, so that it can leave that out.
CREATE OR REPLACE PROCEDURE census_private.bound_starts(partition name)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' AS $$
DECLARE
    month timestamptz := to_date(substring(partition FROM '^run_row_([0-9]{4}_[0-9]{2})$'), 'YYYY_MM');
BEGIN
    IF month IS NOT NULL THEN
        EXECUTE format('ALTER TABLE census_private.%I ADD CONSTRAINT starts CHECK (started_at BETWEEN %L AND %L)',
                       partition, month, month + interval '1 month');
    END IF;
END
$$;

-- Makes sure that each partitioned table has a partition for this day.
-- Days before 2000 and after 2099 come from a wrong clock, and share one partition each.
-- Other days that are far from today get one for their year, so that they cannot make thousands.
CREATE OR REPLACE FUNCTION census_load.prepare_month(day date) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    month timestamp := date_trunc('month', day::timestamp);
    suffix text := to_char(month, 'YYYY_MM');
    bounds text := format('FROM (%L) TO (%L)', to_char(month, 'YYYY-MM-DD'),
                          to_char(month + interval '1 month', 'YYYY-MM-DD'));
    year text := to_char(month, 'YYYY');
    parent name;
BEGIN
    LOCK census_private.load_lock IN ROW SHARE MODE;
    IF day < date '2000-01-01' THEN
        suffix := 'early';
        bounds := 'FROM (MINVALUE) TO (''2000-01-01'')';
    ELSIF day >= date '2100-01-01' THEN
        suffix := 'late';
        bounds := 'FROM (''2100-01-01'') TO (MAXVALUE)';
    ELSIF to_regclass('census_private.run_row_' || year) IS NOT NULL OR (
        (year::integer - date_part('year', now())) NOT BETWEEN -10 AND 1 AND NOT EXISTS (
            SELECT FROM pg_class
            WHERE relnamespace = 'census_private'::regnamespace AND relname ~ ('_' || year || '_[0-9]{2}$'))
    ) THEN
        suffix := year;
        bounds := format('FROM (%L) TO (%L)', year || '-01-01', year::integer + 1 || '-01-01');
    END IF;

    FOR parent IN
        SELECT relname FROM pg_class
        WHERE oid = ANY (ARRAY(SELECT partrelid FROM pg_partitioned_table))
            AND relnamespace = 'census_private'::regnamespace AND relname <> 'unconverted_run'
            AND to_regclass(format('census_private.%I', relname || '_' || suffix)) IS NULL
        ORDER BY relname
    LOOP
        -- This lock, like ATTACH, holds up other creators but neither queries nor loads.
        EXECUTE format('LOCK TABLE ONLY census_private.%I IN SHARE UPDATE EXCLUSIVE MODE', parent);
        CONTINUE WHEN to_regclass(format('census_private.%I', parent || '_' || suffix)) IS NOT NULL;
        EXECUTE format('CREATE TABLE census_private.%I (LIKE census_private.%I)',
                       parent || '_' || suffix, parent);
        CALL census_private.bound_starts((parent || '_' || suffix)::name);
        EXECUTE format('ALTER TABLE census_private.%I ATTACH PARTITION census_private.%I FOR VALUES %s',
                       parent, parent || '_' || suffix, bounds);
    END LOOP;
END
$$;

REVOKE ALL ON FUNCTION census_load.prepare_month FROM PUBLIC;
