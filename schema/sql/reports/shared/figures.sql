-- For what a report shows. It sorts by the exact figure.
CREATE OR REPLACE FUNCTION census_private.rounded(figure double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT round(figure::numeric, 2)::double precision
$$;

-- What --by sorts a report by.
CREATE OR REPLACE FUNCTION census_private.measure(
    order_by text, links bigint, launches bigint, jobs bigint, users bigint, core_hours double precision
) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(CASE order_by
        WHEN 'links' THEN links
        WHEN 'jobs' THEN jobs
        WHEN 'users' THEN users
        WHEN 'core-hours' THEN core_hours
        WHEN 'core_hours' THEN core_hours
        ELSE launches
    END, 0)
$$;
