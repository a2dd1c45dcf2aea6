-- Like sum, but in a bigint throughout, which takes far less time and memory.
CREATE OR REPLACE AGGREGATE census_private.total(bigint) (SFUNC = int8pl, STYPE = bigint, COMBINEFUNC = int8pl, PARALLEL = SAFE);

-- Sorted, and without repeats.
CREATE OR REPLACE FUNCTION census_private.sort_array(items anyarray) RETURNS anyarray
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT unnest(items) ORDER BY 1);
END
$$;

-- The same, and quick where all items are one.
CREATE OR REPLACE FUNCTION census_private.sorted(items anyarray) RETURNS anyarray
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN cardinality(items) = 1 THEN items
        WHEN items[1] = ALL (items) THEN items[1:1]
        ELSE census_private.sort_array(items)
    END
$$;

-- PostgreSQL's own hash of a bigint has only 32 bits.
CREATE OR REPLACE FUNCTION census_private.parts_key(parts bigint[]) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN cardinality(parts) = 1 THEN parts[1] ELSE hashtextextended(parts::text, 0) END
$$;

-- The seed of a row_key, which tells one user's rows apart.
CREATE OR REPLACE FUNCTION census_private.scope_key(cluster text, in_job boolean, is_libcensus boolean) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT hashtextextended(cluster, in_job::integer * 2 + is_libcensus::integer)
$$;

-- What these uses have used, month by month.
--
-- A job that has also run libcensus counts for the rest of what it ran. Two facts with is_libcensus
-- then take that back and count it for all, for the reports that include libcensus.
CREATE OR REPLACE FUNCTION census_private.facts_of(uses census_private.use[]) RETURNS census_private.fact[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH alike AS (
            SELECT
                row_number() OVER () AS number, ids, date_trunc('month', day::timestamp)::date AS month,
                census_private.total(links) AS links, census_private.total(processes) AS processes,
                census_private.total(launches) AS launches,
                census_private.total(jobs) AS jobs, sum(core_hours) AS core_hours, max(last_used_at) AS last_used_at
            FROM unnest(uses)
            GROUP BY ids, month
        ),
        run AS (SELECT * FROM workload WHERE workload_id = ANY (ARRAY(SELECT unnest(ids) FROM alike WHERE links = 0))),
        made AS (SELECT * FROM link WHERE link_id = ANY (ARRAY(SELECT ids[1] FROM alike WHERE links <> 0))),
        named AS (
            SELECT file_id FROM file_name
            WHERE file_id = ANY (ARRAY(SELECT unnest(ARRAY[executable_id, script_id]) FROM run)) AND named_by IS NOT NULL
        ),
        subject AS (
            SELECT
                workload_id AS id, cluster, run.username, in_job, is_libcensus,
                array_remove(ARRAY[
                    set_id, late_set_id, archive_set_id,
                    CASE WHEN executable_id IN (TABLE named) THEN executable_id END,
                    CASE WHEN script_id IN (TABLE named) THEN script_id END
                ] || more_set_ids, NULL) AS sets,
                array_remove(ARRAY[executable_id, script_id], NULL) AS programs, modules
            FROM run
            LEFT JOIN census_private.links_of(ARRAY(SELECT executable_id FROM run), ARRAY(SELECT uid FROM run))
                ON (file_id, runner_uid) = (executable_id, uid)
            UNION ALL
            SELECT link_id, cluster, username, job_id IS NOT NULL, false, array_remove(ARRAY[shared_set_id, archive_set_id], NULL),
                NULL,
                (SELECT modules FROM environment WHERE environment_id = made.environment_id)
            FROM made
        ),
        mixed AS (
            SELECT number, min(cluster) AS cluster, min(username) AS username, min(month) AS month, min(jobs) AS jobs,
                array_agg(DISTINCT set_id) FILTER (WHERE NOT is_libcensus) AS sets,
                array_agg(set_id) FILTER (WHERE is_libcensus) AS own_sets
            FROM (
                SELECT number, cluster, username, month, jobs, is_libcensus, unnest(sets) AS set_id
                FROM (SELECT number, month, jobs, unnest(ids) AS id FROM alike WHERE cardinality(ids) > 1) AS part
                JOIN subject USING (id)
            ) AS part
            GROUP BY number
        )
        SELECT ROW(cluster, username, in_job, is_libcensus, month, sets, programs, modules,
                   links, processes, launches, jobs, core_hours, last_used_at)::census_private.fact
        FROM alike JOIN subject ON id = ids[1]
        WHERE cardinality(ids) = 1
        UNION ALL
        SELECT ROW(
            cluster, username, true, is_libcensus, month, side.sets, NULL, NULL, 0, 0, 0, side.jobs, NULL, NULL
        )::census_private.fact
        FROM mixed, LATERAL (
            VALUES (false, sets, jobs), (true, sets, -jobs), (true, sets || own_sets, jobs)
        ) AS side (is_libcensus, sets, jobs)
        WHERE own_sets IS NOT NULL OR NOT is_libcensus
    );
END
$$;

CREATE OR REPLACE FUNCTION census_private.sets_of(facts census_private.fact[]) RETURNS uuid[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY(SELECT DISTINCT unnest(sets) FROM unnest(facts))
$$;

-- What the sums need to know of the files in these sets.
CREATE OR REPLACE FUNCTION census_private.traits_of(contents census_private.contents[]) RETURNS census_private.file_traits[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    files uuid[] := ARRAY(SELECT DISTINCT unnest(file_ids) FROM unnest(contents));
BEGIN
    RETURN ARRAY(
        SELECT ROW(file_id, census_private.text_id_of(path), census_private.text_id_of(stem), label_id,
                   census_private.text_id_of(package), holder_ids || original_ids)::census_private.file_traits
        FROM (SELECT file_id, path FROM file WHERE file_id = ANY (files) OFFSET 0) AS file
        JOIN (SELECT * FROM file_name WHERE file_id = ANY (files) OFFSET 0) AS name USING (file_id)
    );
END
$$;
