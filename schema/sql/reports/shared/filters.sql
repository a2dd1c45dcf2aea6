-- The options of `libcensus report` are the settings census.NAME, which psql users can SET too.

CREATE OR REPLACE FUNCTION census_asked.filters() RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    filters jsonb := '{}';
    name text;
    value text;
BEGIN
    -- exclude_basics is for the page's charts: the system's files, but for scientific libraries.
    -- only_sampled is for its hours, without what is only loaded.
    -- before_job_id and before_step are for job_differences, and flag_id for flagged. report_impact sets removal.
    FOREACH name IN ARRAY '{
        since, until, cluster, username, package, origin, order_by, in_jobs, exclude_staff, exclude_system, exclude_runtimes,
        exclude_basics, all_versions, by_family, by_library, only_sampled, by_field, by_month, job_id, step, before_job_id, before_step,
        flag_id, flag, removal, application, program, search, include_libcensus}'::text[]
    LOOP
        value := current_setting('census.' || name, true);
        IF value <> '' THEN
            filters := filters || jsonb_build_object(
                name, CASE WHEN name IN ('since', 'until') THEN to_jsonb(value::date) ELSE to_jsonb(value) END
            );
        END IF;
    END LOOP;
    RETURN filters;
END
$$;

-- Those when the query was planned. As with census_access.planned_viewer, the planner puts their values
-- in, and so can use an index for each. A plan may be kept, so each view checks filters() again when it runs.
CREATE OR REPLACE FUNCTION census_asked.planned_filters() RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN census_asked.filters();
END
$$;

CREATE OR REPLACE FUNCTION census_asked.text(name text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT census_asked.planned_filters() ->> name $$;

CREATE OR REPLACE FUNCTION census_asked.has(name text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT census_asked.text(name)::boolean IS TRUE $$;

CREATE OR REPLACE FUNCTION census_asked.list(name text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT regexp_split_to_array(census_asked.text(name), ' *, *') $$;

CREATE OR REPLACE FUNCTION census_asked.since() RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT coalesce(census_asked.text('since')::date, '-infinity') $$;

CREATE OR REPLACE FUNCTION census_asked.until() RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT coalesce(census_asked.text('until')::date, 'infinity') $$;

CREATE OR REPLACE FUNCTION census_asked.has_period() RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT census_asked.since() > '-infinity' OR census_asked.until() < 'infinity' $$;

-- The whole months of the period are those from first_month up to, but without, end_month.
CREATE OR REPLACE FUNCTION census_asked.first_month() RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (date_trunc('month', (census_asked.since() - 1)::timestamp) + interval '1 month')::date
$$;

CREATE OR REPLACE FUNCTION census_asked.end_month() RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT greatest(census_asked.first_month(), date_trunc('month', (census_asked.until() + 1)::timestamp)::date)
$$;

-- Only those that the viewer may see. NULL for everyone.
CREATE OR REPLACE FUNCTION census_asked.usernames() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN census_access.sees_all() THEN census_asked.list('username') ELSE ARRAY(
        SELECT name FROM census_access.planned_viewer() AS name WHERE coalesce(name = ANY (census_asked.list('username')), true)
    ) END
$$;

CREATE OR REPLACE FUNCTION census_asked.has_package() RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT census_asked.text('package') IS NOT NULL $$;

CREATE OR REPLACE FUNCTION census_asked.has_job() RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT census_asked.text('job_id') IS NOT NULL $$;

-- The two parts of NAME/VERSION or NAME@VERSION.
CREATE OR REPLACE FUNCTION census_asked.package() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT substring(census_asked.text('package') FROM '^[^/@]*') $$;

CREATE OR REPLACE FUNCTION census_asked.version() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT lower(substring(census_asked.text('package') FROM '[/@](.+)')) $$;

-- Whether so little is asked for that it pays to look each row up.
CREATE OR REPLACE FUNCTION census_asked.is_narrow() RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT census_asked.has_package() OR census_asked.has_job() OR census_asked.usernames() IS NOT NULL
$$;

-- These are STABLE so that the planner puts their conditions into the query.

CREATE OR REPLACE FUNCTION census_asked.covers(day date) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT NOT census_asked.has_period() OR day BETWEEN census_asked.since() AND census_asked.until()
$$;

-- Of the sums: those for all months without a period, else those for each month.
CREATE OR REPLACE FUNCTION census_asked.admits_month(month date) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN census_asked.has_period() THEN month > '-infinity' ELSE month = '-infinity' END
$$;

CREATE OR REPLACE FUNCTION census_asked.admits_cluster(cluster text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT census_asked.list('cluster') IS NULL OR cluster = ANY (census_asked.list('cluster'))
$$;

-- All filters on who, where and how, but for the staff: see census_private.left_out_user.
CREATE OR REPLACE FUNCTION census_asked.admits(username text, cluster text, in_job boolean, is_libcensus boolean) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT (census_asked.usernames() IS NULL OR username = ANY (census_asked.usernames()))
        AND census_asked.admits_cluster(cluster)
        AND (in_job OR NOT census_asked.has('in_jobs'))
        AND (NOT is_libcensus OR census_asked.has('include_libcensus'))
$$;

CREATE OR REPLACE FUNCTION census_asked.admits_file(is_system boolean, is_runtime boolean) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT NOT (is_system AND census_asked.has('exclude_system')) AND NOT (is_runtime AND census_asked.has('exclude_runtimes'))
$$;

CREATE OR REPLACE FUNCTION census_asked.admits_origin(origin text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT census_asked.text('origin') IS NULL OR origin = lower(census_asked.text('origin'))
$$;

CREATE OR REPLACE FUNCTION census_asked.filters_files() RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT census_asked.has_package() OR census_asked.text('origin') IS NOT NULL OR census_asked.has('exclude_basics')
        OR NOT census_asked.admits_file(true, true)
$$;

GRANT USAGE ON SCHEMA census_asked TO PUBLIC;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA census_asked TO PUBLIC;
