-- Text that sorts, in the collation C, as versions do, and that starts with the key of each of its
-- abbreviations: that of 1.2.3 with that of 1.2. An epoch does not count. What follows a "-", such
-- as a toolchain or a distribution's revision, counts for less than any further number.
CREATE OR REPLACE FUNCTION census_private.version_key(version text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT string_agg(CASE WHEN part[1] ~ '^[0-9]' THEN lpad(part[1], 20, '0') ELSE part[1] END || '.',
                      '' ORDER BY place)
    FROM regexp_matches(
        regexp_replace(regexp_replace(lower(version), '^([0-9]+:|v(?=[0-9]))', ''), '[-+~]', '.0.0.0.'),
        '[0-9]+|[a-z]+', 'g'
    ) WITH ORDINALITY AS parts (part, place)
$$;

-- Names of packages are the same in any letter case, and with "-", "_" or ".".
CREATE OR REPLACE FUNCTION census_private.name_key(name text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT translate(lower(name COLLATE "C"), '_.', '--')
$$;
