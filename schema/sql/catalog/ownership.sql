-- The rules by which one of the installations that hold a file becomes its package.

-- Lower is more specific. A list of files comes before a prefix, and that before a module's path.
CREATE OR REPLACE FUNCTION census_private.specificity(source text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN source = 'path' THEN 5
        WHEN source = 'lmod' THEN 4
        WHEN census_private.kind_of_source(source) = 'system' THEN 3
        WHEN census_private.kind_of_source(source) = 'shared' THEN 1
        ELSE 2
    END
$$;

-- As for zlib and libz, or py-numpy and numpy.
CREATE OR REPLACE FUNCTION census_private.are_alike(one text, other text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    one := regexp_replace(census_private.name_key(one), '^lib|lib$', '');
    other := regexp_replace(census_private.name_key(other), '^lib|lib$', '');
    RETURN one = other OR starts_with(one, other || '-') OR starts_with(other, one || '-')
        OR (least(length(one), length(other)) >= 3 AND (strpos(one, other) > 0 OR strpos(other, one) > 0));
END
$$;

-- Whether `holder`, which holds a file of the package `named`, is that package too, and does not merely bundle it.
CREATE OR REPLACE FUNCTION census_private.is_same_package(
    holder census_private.installation, named census_private.installation
) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN holder.installation_id = named.installation_id THEN true
        WHEN census_private.name_key(holder.package) IN (
            census_private.name_key(named.package),
            census_private.name_key(census_private.alias_of(named.source, named.package, named.project))) THEN true
        -- A package manager has installed the Python or R package as its own.
        WHEN named.source IN ('python', 'r') AND census_private.kind_of_source(holder.source) <> 'catalog' THEN true
        WHEN census_private.kind_of_source(named.source) <> 'shared' AND holder.prefix = named.prefix THEN true
        ELSE starts_with(named.version || '.', split_part(holder.version, '-', 1) || '.')
            AND census_private.are_alike(holder.package, named.package)
    END
$$;

-- Of several packages that list the same content, the one with the lowest rank has made it.
CREATE OR REPLACE FUNCTION census_private.rank_of(source text, package text, stem text, is_bundled boolean)
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN is_bundled THEN 6
        WHEN source = 'path' THEN 5
        WHEN census_private.kind_of_source(source) = 'system' THEN 1
        WHEN census_private.are_alike(package, stem) THEN 2
        WHEN census_private.kind_of_source(source) <> 'catalog' THEN 3
        ELSE 4
    END
$$;
