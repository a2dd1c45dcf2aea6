-- Counts are their writers' claims. So that none can make a load or a report fail, sums stop here.
CREATE OR REPLACE FUNCTION census_private.capped(count numeric) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN count > 4611686018427387903 THEN 4611686018427387903 ELSE count END::bigint
$$;

-- NULL only where both are.
CREATE OR REPLACE FUNCTION census_private.capped_sum(one bigint, other bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(census_private.capped(one + other), one, other)
$$;

-- Adds the staged functions and points to the stored ones.
CREATE OR REPLACE FUNCTION census_private.merge_details() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    texts_max constant integer := 16;
BEGIN
    IF NOT EXISTS (SELECT FROM census_staged.run_detail) THEN
        RETURN;
    END IF;

    WITH staged AS (DELETE FROM census_staged.run_detail RETURNING *)
    INSERT INTO census_private.run_detail AS old SELECT * FROM staged ORDER BY run_id
    ON CONFLICT (run_id, day) DO UPDATE SET
        processes = old.processes + excluded.processes,
        is_partial = old.is_partial OR excluded.is_partial,
        counts_all = old.counts_all OR excluded.counts_all;

    WITH staged AS (DELETE FROM census_staged.run_function RETURNING *)
    INSERT INTO census_private.run_function AS old SELECT * FROM staged ORDER BY run_id, function_id, file_id
    ON CONFLICT (run_id, day, function_id, file_id) DO UPDATE SET
        processes = old.processes + excluded.processes,
        calls = census_private.capped_sum(old.calls, excluded.calls),
        timed_calls = census_private.capped_sum(old.timed_calls, excluded.timed_calls),
        nanoseconds = census_private.capped_sum(old.nanoseconds, excluded.nanoseconds),
        own_nanoseconds = census_private.capped_sum(old.own_nanoseconds, excluded.own_nanoseconds),
        least_calls = least(old.least_calls, excluded.least_calls),
        most_calls = greatest(old.most_calls, excluded.most_calls),
        was_called = old.was_called OR excluded.was_called;

    WITH staged AS (DELETE FROM census_staged.run_point RETURNING *)
    INSERT INTO census_private.run_point AS old SELECT * FROM staged ORDER BY run_id, point
    ON CONFLICT (run_id, day, point) DO UPDATE SET
        count = census_private.capped(old.count + excluded.count),
        numbers = census_private.capped(old.numbers + excluded.numbers),
        sum = least(greatest(old.sum + excluded.sum, -1e300), 1e300),
        least_number = least(old.least_number, excluded.least_number),
        most_number = greatest(old.most_number, excluded.most_number),
        (texts, has_more_texts) = (
            SELECT (array_agg(text ORDER BY text))[:texts_max],
                count(*) > texts_max OR old.has_more_texts OR excluded.has_more_texts
            FROM (SELECT DISTINCT unnest(old.texts || excluded.texts)) AS seen (text)
        );
END
$$;
