-- The union of these sets of later libraries, without those of the start. Its id follows from its members alone.
CREATE OR REPLACE FUNCTION census_private.late_set_of(sets uuid[], start_set_id uuid) RETURNS SETOF census_private.file_set
LANGUAGE sql STABLE AS $$
    SELECT census_private.id_of(string_agg(file_id || linkage, '')), array_agg(file_id), array_agg(linkage)
    FROM (
        SELECT file_id, min(coalesce(evidence, 'dlopen')) AS linkage
        FROM (
            SELECT unnest(file_ids) AS file_id, unnest(evidence) AS evidence FROM census_private.file_set WHERE set_id = ANY (sets)
        ) AS member
        WHERE file_id NOT IN (SELECT unnest(file_ids) FROM census_private.file_set WHERE set_id = start_set_id)
        GROUP BY file_id
        ORDER BY file_id
    ) AS member
    HAVING count(*) > 0
$$;

-- A process that compiles as it goes brings a set with each pass. Merges some of a run's, so that it
-- keeps few. A set takes part only if the smaller ones together are as large, so a file is copied rarely.
-- The three smallest stay, so that usage_changes goes on keeping this run's sets apart. The caller stores the new set.
CREATE OR REPLACE FUNCTION census_private.merge_late_sets(run uuid, its_day date) RETURNS SETOF census_private.file_set
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chosen uuid[];
    merged census_private.file_set;
BEGIN
    SELECT (array_agg(set_id ORDER BY place))[:greatest(2, max(place) FILTER (WHERE 2 * size <= sum))] INTO chosen
    FROM (
        SELECT *, row_number() OVER smaller AS place, sum(size) OVER smaller
        FROM (
            SELECT set_id, cardinality(file_ids) AS size
            FROM census_private.file_set
            WHERE set_id = ANY (ARRAY(SELECT set_id FROM census_private.run_dlopen WHERE run_id = run AND day = its_day))
            ORDER BY size, set_id
            OFFSET 3
        ) AS candidate
        WINDOW smaller AS (ORDER BY size, set_id)
    ) AS placed;
    SELECT * INTO merged FROM census_private.late_set_of(chosen, NULL);
    IF FOUND THEN
        RETURN NEXT merged;
        DELETE FROM census_private.run_dlopen WHERE run_id = run AND day = its_day AND set_id = ANY (chosen);
        INSERT INTO census_private.run_dlopen VALUES (its_day, run, merged.set_id) ON CONFLICT DO NOTHING;
    END IF;
END
$$;

-- Adds the staged sets of later libraries to their runs, which must be locked; but none that brings nothing new.
CREATE OR REPLACE FUNCTION census_private.take_late_sets() RETURNS census_private.late_change[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sets_max constant integer := 12;
    changes census_private.late_change[];
BEGIN
    WITH staged AS (DELETE FROM census_staged.run_dlopen RETURNING *)
    SELECT array_agg(ROW(
        run_id, day,
        (SELECT array_agg(set_id ORDER BY set_id) FROM census_private.run_dlopen WHERE run_id = run.run_id AND day = run.day),
        added_sets)::census_private.late_change)
    INTO changes
    FROM (SELECT run_id, day, array_agg(set_id) AS added_sets FROM staged GROUP BY run_id, day) AS run;

    INSERT INTO census_private.run_dlopen
    SELECT day, run_id, added_id
    FROM unnest(changes), unnest(added_sets) AS added_id
    WHERE CASE WHEN old_sets IS NULL THEN true WHEN added_id = ANY (old_sets) THEN false ELSE EXISTS (
        SELECT unnest(file_ids) FROM census_private.file_set WHERE set_id = added_id
        EXCEPT
        SELECT unnest(file_ids) FROM census_private.file_set WHERE set_id = ANY (old_sets)) END
    ON CONFLICT DO NOTHING;

    INSERT INTO census_private.file_set
    SELECT merged.*
    FROM (SELECT run_id, day FROM unnest(changes) WHERE cardinality(old_sets) >= sets_max) AS run,
        census_private.merge_late_sets(run_id, day) AS merged
    ORDER BY set_id
    ON CONFLICT DO NOTHING;
    RETURN changes;
END
$$;
