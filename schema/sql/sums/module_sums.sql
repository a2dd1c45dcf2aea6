-- A module stands for installations by the first of these rules that fits:
--   1. Lmod's map has the module, or its name ends in the hash of Spack's prefix
--   2. it is the name that the installation's source gives its modules, or PACKAGE/VERSION
--   3. it is that and a suffix, as in fftw/3.3.10-gcc-12
--   4. it has no version, as in a module file's dependencies; that means any
-- For each rule, the two have a key in common.
CREATE OR REPLACE FUNCTION census_private.keys_of_module(module text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY[
        '1 map ' || module, '1 hash ' || substring(module FROM '-([a-z2-7]{7})[a-z2-7]{0,25}$'),
        '2 ' || module, '3 ' || substring(module FROM '^([^/]+/[^-/_+]+)[-/_+]'), '4 ' || module]
$$;

CREATE OR REPLACE FUNCTION census_private.keys_of_installation(
    source text, package text, version text, project text, module text, prefix text
) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT array_remove(ARRAY[
        CASE
            WHEN source IN ('spack', 'path') AND right(prefix, 33) LIKE '-%'
                THEN '1 hash ' || substring(prefix FROM '-([a-z2-7]{7})[a-z2-7]{25}$')
        END,
        CASE source WHEN 'lmod' THEN '1 map ' ELSE '2 ' END || coalesce(module, package || '/' || version),
        CASE WHEN source <> 'lmod' THEN '3 ' || coalesce(module, package || '/' || version) END,
        CASE WHEN census_private.kind_of_source(source) IN ('own', 'catalog')
            THEN '4 ' || split_part(coalesce(module, package || '/' || version), '/', 1) END
    ] || CASE WHEN source = 'cray' THEN ARRAY[
        '2 ' || package || '/' || version, '3 ' || package || '/' || version, '4 ' || package,
        '2 ' || project || '/' || version, '3 ' || project || '/' || version, '4 ' || project
    ] END, NULL)
$$;

-- The installations that each of these modules stands for.
CREATE OR REPLACE FUNCTION census_private.installations_of(modules text[]) RETURNS TABLE (module text, installation_id uuid)
LANGUAGE plpgsql STABLE STRICT AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT DISTINCT name, installation_id
    FROM (
        SELECT name, installation_id, rank() OVER (PARTITION BY name ORDER BY ascii(key))
        FROM (
            SELECT name, unnest(census_private.keys_of_module(name)) AS key FROM (SELECT DISTINCT unnest(modules)) AS once (name)
        ) AS wanted
        JOIN (
            SELECT installation_id, unnest(
                census_private.keys_of_installation(source, package, version, project, module, prefix)
            ) AS key
            FROM installation
            WHERE (module IS NOT NULL OR version IS NOT NULL) AND source <> 'inferred' AND modules <> '{}'
        ) AS offered USING (key)
    ) AS matched
    WHERE rank = 1;
END
$$;

-- What these facts add to module_sum. Which rule fits first is left to the reader, since the catalogue may change that.
CREATE OR REPLACE FUNCTION census_private.module_sums(
    facts census_private.fact[], contents census_private.contents[], files census_private.file_traits[]
) RETURNS SETOF census_private.module_sum
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH fact AS (
        SELECT row_number() OVER ()::integer AS number, * FROM unnest(facts) WHERE modules IS NOT NULL AND last_used_at IS NOT NULL
    ),
    loaded AS (SELECT DISTINCT number, unnest(modules) AS name FROM fact),
    place AS (SELECT file_id, unnest(place_ids) AS installation_id FROM unnest(files) WHERE EXISTS (SELECT FROM fact)),
    provider AS (
        SELECT DISTINCT name, installation_id
        FROM (SELECT name, unnest(census_private.keys_of_module(name)) AS key FROM (SELECT DISTINCT name FROM loaded) AS once) AS wanted
        JOIN (
            SELECT installation_id, unnest(
                census_private.keys_of_installation(source, package, version, project, module, prefix)
            ) AS key
            FROM installation
            WHERE installation_id = ANY (ARRAY(SELECT DISTINCT installation_id FROM place))
        ) AS offered USING (key)
    ),
    held AS (
        SELECT DISTINCT set_id, name, installation_id
        FROM (SELECT set_id, unnest(file_ids) AS file_id FROM unnest(contents)) AS member
        JOIN (SELECT * FROM place JOIN provider USING (installation_id) OFFSET 0) AS provided USING (file_id)
    ),
    used AS (
        SELECT number, name, census_private.sorted(array_agg(installation_id)) AS installation_ids
        FROM (SELECT number, modules, unnest(sets) AS set_id FROM fact) AS each_set
        JOIN held USING (set_id)
        WHERE name = ANY (modules)
        GROUP BY number, name
    )
    SELECT
        census_private.total(launches), max(last_used_at),
        hashtextextended(concat(installation_ids, name), census_private.scope_key(cluster, in_job, is_libcensus)),
        coalesce(month, '-infinity'), in_job, is_libcensus, cluster, username, name, coalesce(installation_ids, '{}')
    FROM loaded
    JOIN fact USING (number)
    LEFT JOIN used USING (number, name)
    GROUP BY username, cluster, in_job, is_libcensus, name, installation_ids, ROLLUP (month);
END
$$;

CALL census_private.offer_to_views('installations_of', 1000);
