-- The names under which a filter finds the own files of these installations.
CREATE OR REPLACE FUNCTION census_private.known_as(ids uuid[]) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN (
        SELECT array_agg(DISTINCT concat(census_private.name_key(name), '@', version))
        FROM census_private.installation, unnest(ARRAY[package, census_private.alias_of(source, package, project)]) AS name
        WHERE installation_id = ANY (ids) AND name IS NOT NULL
    );
END
$$;

CREATE OR REPLACE FUNCTION census_private.is_basic(is_system boolean, path text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT is_system AND path !~ '/(dist-packages|site-packages|site-library)/|blas|lapack|fftw|hdf|netcdf|gsl|petsc|boost'
$$;

CREATE OR REPLACE FUNCTION census_private.label_of(
    is_system boolean, is_runtime boolean, is_basic boolean, origin text, package text, version text, project text, known_as text[]
) RETURNS SETOF census_private.label
LANGUAGE sql STABLE AS $$
    SELECT
        census_private.text_id_of(ROW(is_system, is_runtime, is_basic, origin, package, version, project, known_as)::text) & -4,
        census_private.text_id_of(package), is_system, is_runtime, is_basic, origin, package, version, project, known_as
$$;
