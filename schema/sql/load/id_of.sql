-- A key like those that collectors compute: SHA-256, cut to 128 bits.
CREATE OR REPLACE FUNCTION census_private.id_of(content text) RETURNS uuid
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT encode(substr(sha256(convert_to(content, 'UTF8')), 1, 16), 'hex')::uuid
$$;

-- Half as long, for what is stored with each run or job.
CREATE OR REPLACE FUNCTION census_private.short_id_of(content bytea) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT ('x' || encode(substr(sha256(content), 1, 8), 'hex'))::bit(64)::bigint
$$;

CREATE OR REPLACE FUNCTION census_private.text_id_of(content text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT census_private.short_id_of(convert_to(content, 'UTF8'))
$$;

CREATE OR REPLACE FUNCTION census_private.job_group_id(first_day date, last_day date, mix uuid[])
RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT census_private.short_id_of(date_send(first_day) || date_send(last_day) || array_send(mix))
$$;
