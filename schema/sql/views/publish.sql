-- The rows that one user may see of the view whose type `body` has. A function hides its plan, so
-- none of the user's conditions reaches a table, and EXPLAIN counts no row of another's.
-- Users cannot call it themselves, since they may not use its schema.
CREATE OR REPLACE FUNCTION census_private.confined_rows(body anyelement, viewer text) RETURNS SETOF anyelement
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    before text := coalesce(current_setting('census.viewer', true), '');
BEGIN
    PERFORM set_config('census.viewer', coalesce(viewer, ''), true);
    RETURN QUERY EXECUTE format('SELECT * FROM %s', pg_typeof(body));
    PERFORM set_config('census.viewer', before, true);
END
$$;

CREATE OR REPLACE FUNCTION census_private.refuse_write() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE insufficient_privilege USING MESSAGE = 'the views of libcensus can only be read';
END
$$;

-- Makes census.NAME from census_body.NAME. Those who see everything read the body itself, so that
-- their conditions use indexes; all others read it through confined_rows. So does a plan that was made for other filters.
-- Each line of `columns` is a name, blanks, and a comment. Columns that mean the same everywhere need no line.
CREATE OR REPLACE PROCEDURE census_private.publish(name name, summary text, columns text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    is_direct constant text := 'census_access.sees_all() AND census_access.viewer() IS NULL' || CASE
        WHEN name ~ '^(report_.*|package_usage|totals|filter_warnings|job_.*|earlier_job|clusters|program_users|application_use)$'
            THEN ' AND census_asked.filters() = census_asked.planned_filters()'
        ELSE ''
    END;
    usual text = '
        cluster       The collector''s setting "cluster".
        username      The user; the uid as text where it has no name.
        package       The package; NULL where no source names it.
        version       The package''s version.
        named_by      How its package is known: listed by an installation, as a copy of a listed file, or by a guess from its path.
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
    relation regclass;
    column_name name;
BEGIN
    EXECUTE format($view$
        ALTER VIEW census_body.%1$I SET (security_barrier); -- else a user's plan may keep it, unused
        CREATE OR REPLACE VIEW census.%1$I WITH (security_barrier) AS
        SELECT * FROM census_body.%1$I WHERE %2$s
        UNION ALL
        SELECT * FROM census_private.confined_rows(NULL::census_body.%1$I, census_access.viewer()) WHERE NOT (%2$s);
        DROP TRIGGER IF EXISTS read_only ON census.%1$I;
        CREATE TRIGGER read_only INSTEAD OF INSERT OR UPDATE OR DELETE ON census.%1$I
        FOR EACH ROW EXECUTE FUNCTION census_private.refuse_write();
    $view$, name, is_direct);
    relation := format('census.%I', name);
    EXECUTE format('COMMENT ON VIEW %s IS %L', relation, summary);
    FOR column_name IN SELECT attname FROM pg_attribute WHERE attrelid = relation LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', relation, column_name,
                       (regexp_match(columns || usual, '^ *' || column_name || '  +(.*)$', 'n'))[1]);
    END LOOP;
END
$$;
