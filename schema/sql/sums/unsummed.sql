-- What the sums lack, worked out for a report.

-- The uses of these users, or with NULL of all, from `since` to `until`, that the sums of the months from
-- `first_month` up to `end_month` do not hold. They come in lists of a size that fits in memory.
CREATE OR REPLACE FUNCTION census_source.unsummed_uses(
    usernames text[], stale text[], since date, until date, first_month date, end_month date
) RETURNS SETOF census_private.use[]
LANGUAGE plpgsql STABLE ROWS 1 SECURITY DEFINER SET search_path = pg_catalog, census_source, pg_temp
SET jit = off SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN QUERY
    WITH own AS NOT MATERIALIZED (SELECT * FROM stored_use WHERE usernames IS NULL OR username = ANY (usernames))
    SELECT array_agg(use)
    FROM (
        SELECT ROW(every_use.*)::census_private.use AS use, row_number() OVER (ORDER BY username COLLATE "C") / 5000 AS list
        FROM (
            SELECT day, last_day, links, processes, launches, jobs, core_hours, last_used_at, username, ids
            FROM unsummed_use
            WHERE (usernames IS NULL OR username = ANY (usernames)) AND day >= first_month AND day < end_month
                AND username <> ALL (stale)
            UNION ALL
            SELECT * FROM own WHERE stale <> '{}' AND username = ANY (stale) AND day >= first_month AND day < end_month
            UNION ALL -- a job counts if it reaches into the period
            SELECT * FROM own WHERE first_month > '-infinity' AND last_day >= since AND day < first_month AND day <= until
            UNION ALL
            SELECT * FROM own WHERE end_month < 'infinity' AND day >= end_month AND day <= until
        ) AS every_use
    ) AS listed
    GROUP BY list;
END
$$;
GRANT EXECUTE ON FUNCTION census_source.unsummed_uses TO PUBLIC;

CREATE OR REPLACE FUNCTION census_private.package_sums_of(uses census_private.use[], stale text[])
RETURNS SETOF census_private.package_sum
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    facts census_private.fact[] := census_private.facts_of(uses);
    ids uuid[] := census_private.sets_of(facts);
    known census_private.set_parts[] := ARRAY(
        SELECT DISTINCT ON (set_id) ROW(set_id, NULL, package_keys, parts)::census_private.set_parts
        FROM set_parts
        WHERE set_id = ANY (ids) AND username NOT IN (SELECT unnest(stale)));
    contents census_private.contents[] := ARRAY(
        SELECT census_private.contents_of(ARRAY(SELECT unnest(ids) EXCEPT SELECT set_id FROM unnest(known))));
BEGIN
    RETURN QUERY SELECT *
    FROM census_private.package_sums(facts, known || census_private.parts_of(contents, census_private.traits_of(contents)));
END
$$;

CREATE OR REPLACE FUNCTION census_private.file_sums_of(uses census_private.use[]) RETURNS SETOF census_private.file_sum
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    facts census_private.fact[] := census_private.facts_of(uses);
    contents census_private.contents[] := ARRAY(SELECT census_private.contents_of(census_private.sets_of(facts)));
BEGIN
    RETURN QUERY SELECT * FROM census_private.file_sums(facts, contents, census_private.traits_of(contents));
END
$$;

CREATE OR REPLACE FUNCTION census_private.module_sums_of(uses census_private.use[]) RETURNS SETOF census_private.module_sum
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    facts census_private.fact[] := ARRAY(
        SELECT fact FROM unnest(census_private.facts_of(ARRAY(SELECT use FROM unnest(uses) AS use WHERE jobs = 0))) AS fact
        WHERE modules IS NOT NULL);
    contents census_private.contents[] := ARRAY(SELECT census_private.contents_of(census_private.sets_of(facts)));
BEGIN
    RETURN QUERY SELECT * FROM census_private.module_sums(facts, contents, census_private.traits_of(contents));
END
$$;

CALL census_private.offer_to_views('package_sums_of', 1000);
CALL census_private.offer_to_views('file_sums_of', 1000);
CALL census_private.offer_to_views('module_sums_of', 1000);
