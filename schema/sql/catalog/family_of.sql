-- A function's API family. Letter case does not count, nor what Fortran and 64-bit builds append.
CREATE OR REPLACE FUNCTION census_private.family_of(name text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key text = regexp_replace(lower(rtrim(name, '_') COLLATE "C"), '_64$', '');
BEGIN
    RETURN (
        SELECT family
        FROM (
            SELECT * FROM census_private.family_rule WHERE NOT is_wild AND pattern = key
            UNION ALL
            SELECT * FROM census_private.family_rule WHERE is_wild AND key LIKE pattern
        ) AS matching
        ORDER BY is_built_in, place
        LIMIT 1
    );
END
$$;
