-- Comments on a view and its columns. Each line of `columns` is a name, blanks, and a comment.
-- Columns that mean the same everywhere need no line.
CREATE OR REPLACE PROCEDURE census_private.describe(relation regclass, summary text, columns text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    usual text = '
        cluster       The collector''s setting "cluster".
        username      The user; the uid as text where it has no name.
        package       The package; NULL where no source names it.
        version       The package''s version.
        origin        vendor, site or user: who installed it.
        library       The library''s absolute path.
        executable    The program''s absolute path.
        script        The script that it interpreted.
        links         How many links it was part of.
        processes     How many processes started.
        launches      How many processes started that were rank 0, or had no rank.
        jobs          How many jobs ran it.
        users         How many users linked or ran it.
        core_hours    The sum over the runs for which that is known; NULL if there is none.
        last_used_at  Its latest link or start.
        last_run_at   Its latest start.';
    column_name name;
BEGIN
    EXECUTE format('COMMENT ON VIEW %s IS %L', relation, summary);
    FOR column_name IN SELECT attname FROM pg_attribute WHERE attrelid = relation LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', relation, column_name,
                       (regexp_match(columns || usual, '^ *' || column_name || '  +(.*)$', 'n'))[1]);
    END LOOP;
END
$$;
