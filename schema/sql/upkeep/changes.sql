-- Upkeep is a list of changes, each to the rows of one table that meet a condition. The plan and the
-- work both follow from that list. In a change's SQL, $1 is the JSON object that its task was given.
CREATE OR REPLACE VIEW census_private.change AS
SELECT row_number() OVER (ORDER BY list, place)::integer AS number, task, what, relation, condition, assignments,
    old_example, new_example, stops_loads
FROM (
    SELECT 1 AS list, *, NULL AS what, NULL AS old_example, NULL AS new_example FROM census_private.prune_change
    UNION ALL
    SELECT 2, place, task, relation, condition, assignments, false, what, old_example, new_example
    FROM census_private.forget_change
) AS every_change;

-- Each change of a task, with each table or partition that it concerns.
CREATE OR REPLACE FUNCTION census_private.parts_of_task(name text)
RETURNS TABLE (number integer, part oid, pages bigint, tables text, stops_loads boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT number, part.oid, coalesce(pg_relation_size(part.oid), 0) / current_setting('block_size')::integer,
        '^' || part.relname || '$', stops_loads
    FROM census_private.change
    CROSS JOIN to_regclass('census_private.' || relation) AS whole
    JOIN pg_class AS part
        ON part.relkind = 'r' AND (part.oid = whole OR part.oid IN (SELECT inhrelid FROM pg_inherits WHERE inhparent = whole))
    WHERE task = name
    ORDER BY number, part.relname
$$;

-- The rows for a change in a range of pages, in lists of a size for one step. It locks no row.
CREATE OR REPLACE FUNCTION census_private.rows_to_change(
    wanted integer, given jsonb, part regclass, first_page bigint, end_page bigint
) RETURNS SETOF tid[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off AS $$
DECLARE
    change census_private.change := (SELECT c FROM census_private.change AS c WHERE number = wanted);
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = part) THEN -- another prune has dropped it
        RETURN;
    END IF;
    RETURN QUERY EXECUTE format($query$
        SELECT array_agg(place) FROM (
            SELECT ctid AS place, row_number() OVER () / $4 AS step FROM %s AS %I
            WHERE ctid >= $2 AND ctid < $3 AND (%s)
        ) AS found
        GROUP BY step
    $query$, part, change.relation, change.condition)
    USING given, format('(%s,0)', first_page)::tid, format('(%s,0)', end_page)::tid,
        CASE WHEN change.task LIKE 'prune%' AND NOT change.stops_loads THEN 2000 ELSE 250 END; -- the others cost more
EXCEPTION WHEN undefined_table THEN -- or has just now
    RETURN;
END
$$;

-- Changes the rows of `part` at these places, or with NULL all, that still meet the condition.
-- Loads lock rows in an order of their own, so this waits for none of those places: that rules a
-- deadlock out. A caller that gives none must have kept the loads of those rows away.
CREATE OR REPLACE FUNCTION census_private.change_rows(wanted integer, given jsonb, part regclass, places tid[])
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off AS $$
DECLARE
    change census_private.change := (SELECT c FROM census_private.change AS c WHERE number = wanted);
    target text := format('%s AS %I', part, change.relation);
    chosen text := 'WHERE ' || change.condition;
    runs uuid[];
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = part) THEN
        RETURN;
    END IF;
    IF places IS NOT NULL THEN
        EXECUTE format('SELECT ARRAY(SELECT ctid FROM %s WHERE ctid = ANY ($2) AND (%s) FOR UPDATE NOWAIT)',
                       target, change.condition)
        INTO places USING given, places;
        chosen := format('WHERE ctid = ANY ($2) AND (%s)', change.condition); -- a load may have ended in between
    END IF;
    IF change.assignments IS NOT NULL THEN
        EXECUTE format('UPDATE %s SET %s %s', target, change.assignments, chosen) USING given, places;
    ELSIF change.relation <> 'run_row' THEN
        EXECUTE format('DELETE FROM %s %s', target, chosen) USING given, places;
    ELSE
        EXECUTE format('WITH gone AS (DELETE FROM %s %s RETURNING run_id) SELECT ARRAY(TABLE gone)', target, chosen)
        INTO runs USING given, places;
        DELETE FROM census_private.run_dlopen WHERE run_id = ANY (runs);
        DELETE FROM census_private.run_exit WHERE run_id = ANY (runs);
        DELETE FROM census_private.run_detail WHERE run_id = ANY (runs);
        DELETE FROM census_private.run_function WHERE run_id = ANY (runs);
        DELETE FROM census_private.run_point WHERE run_id = ANY (runs);
        DELETE FROM census_private.run_profile WHERE run_id = ANY (runs);
        DELETE FROM census_private.run_sample WHERE run_id = ANY (runs);
    END IF;
END
$$;

-- A line for each change of these tasks that finds rows: their count, and below it some of them.
CREATE OR REPLACE FUNCTION census_private.plan_of(tasks text[], given jsonb) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off AS $$
DECLARE
    change census_private.change;
    count bigint;
    examples text[];
BEGIN
    FOR change IN SELECT * FROM census_private.change WHERE task = ANY (tasks) AND what IS NOT NULL ORDER BY number LOOP
        EXECUTE format($query$
            WITH found AS (SELECT * FROM census_private.%1$I WHERE %2$s)
            SELECT (SELECT count(*) FROM found), ARRAY(
                SELECT DISTINCT '      ' || concat_ws('  ->  ', left(%3$s, 200), left(nullif(%4$s, %3$s), 200))
                FROM (TABLE found LIMIT 100) AS %1$I
                ORDER BY 1 LIMIT 3)
        $query$, change.relation, change.condition, change.old_example, coalesce(change.new_example, 'NULL'))
        INTO count, examples USING given;
        IF count > 0 THEN
            RETURN NEXT format('  %s %s', count, change.what);
            RETURN QUERY SELECT unnest(examples);
        END IF;
    END LOOP;
END
$$;
