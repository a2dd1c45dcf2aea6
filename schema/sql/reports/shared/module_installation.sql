-- The installations that each module stands for, by the first of these rules that fits:
--   1. Lmod's map has the module, or its name ends in the hash of Spack's prefix
--   2. it is the name that the installation's source gives its modules, or PACKAGE/VERSION
--   3. it is that and a suffix, as in fftw/3.3.10-gcc-12
--   4. it has no version, as in a module file's dependencies; that means any
CREATE OR REPLACE VIEW census_private.module_installation AS
WITH known (module) AS (
    SELECT unnest(modules) FROM (SELECT DISTINCT modules FROM census_source.environment) AS loaded
    UNION SELECT unnest(modules) FROM (SELECT DISTINCT modules FROM census_source.workload) AS loaded
    UNION SELECT unnest(needs) FROM census_source.listing
),
offered AS (
    SELECT DISTINCT installation_id, source, name
    FROM census_source.installation,
        unnest(ARRAY[coalesce(module, package || '/' || version), CASE WHEN source = 'cray' THEN package || '/' || version END,
                     CASE WHEN source = 'cray' THEN project || '/' || version END]) AS name
    WHERE name IS NOT NULL
),
matched (module, installation_id, rule) AS (
    SELECT known.module, installation_id, 1
    FROM known
    JOIN census_source.installation
        ON substring(prefix FROM '-([a-z2-7]{7})[a-z2-7]{25}$') = substring(known.module FROM '-([a-z2-7]{7})[a-z2-7]{0,25}$')
    WHERE source IN ('spack', 'path')
    UNION ALL
    SELECT module, installation_id, CASE source WHEN 'lmod' THEN 1 ELSE 2 END FROM known JOIN offered ON name = module
    UNION ALL
    SELECT module, installation_id, 3
    FROM known JOIN offered ON name = substring(module FROM '^([^/]+/[^-/_+]+)[-/_+]')
    WHERE source <> 'lmod'
    UNION ALL
    SELECT module, installation_id, 4
    FROM known JOIN offered ON split_part(name, '/', 1) = module
    WHERE census_private.kind_of_source(source) IN ('own', 'catalog')
)
SELECT module, installation_id
FROM (SELECT *, min(rule) OVER (PARTITION BY module) AS best FROM matched) AS ranked
WHERE rule = best;
