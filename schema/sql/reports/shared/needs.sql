-- The installations that each one depends on, as its module file or its package manager says.
CREATE OR REPLACE VIEW census_private.dependency AS
WITH wanted AS (
    SELECT installation_id, source, prefix, unnest(needs) AS name
    FROM census_source.listing JOIN census_source.installation USING (installation_id)
)
SELECT wanted.installation_id, needed.installation_id AS needed_id
FROM wanted
JOIN census_source.installation AS needed ON (needed.source, needed.prefix, needed.package) = ('conda', wanted.prefix, name)
WHERE wanted.source = 'conda'
UNION
SELECT wanted.installation_id, needed.installation_id
FROM wanted
JOIN census_private.module_installation AS needed ON module = name
WHERE wanted.source <> 'conda';

-- What a scanned binary needs beyond what the loader finds by itself, so that a variable must lead there:
-- the libraries of its link; else those of that name, the nearest first.
CREATE OR REPLACE VIEW census_private.assumed_need AS
WITH missing AS (
    SELECT DISTINCT file_id, link.shared_set_id, unnest(needed) AS name
    FROM census_source.scanned
    LEFT JOIN census_private.file_link AS link USING (file_id)
),
provider AS (
    SELECT file_id, coalesce(soname, substring(path FROM '[^/]*$')) AS name
    FROM census_source.file
    WHERE file_id IN (
        SELECT file_id FROM census_source.scanned WHERE kind = 'shared'
        UNION ALL
        SELECT file_id FROM census_source.set_member WHERE set_id IN (SELECT shared_set_id FROM missing))
),
near AS (
    SELECT file_id, array_agg(needed_id) AS installations
    FROM census_source.claim
    JOIN (TABLE census_private.dependency UNION ALL SELECT installation_id, installation_id FROM census_source.installation)
        AS dependency USING (installation_id)
    WHERE file_id IN (SELECT file_id FROM missing)
    GROUP BY file_id
),
candidate AS (
    SELECT missing.file_id, name, provider.file_id AS needed_id, rank() OVER (
        PARTITION BY missing.file_id, name
        ORDER BY linked.file_id IS NULL, (near.installations && held.installations) IS NOT TRUE)
    FROM missing
    JOIN provider USING (name)
    LEFT JOIN census_source.set_member AS linked ON (linked.set_id, linked.file_id) = (shared_set_id, provider.file_id)
    LEFT JOIN near ON near.file_id = missing.file_id
    LEFT JOIN (
        SELECT file_id, array_agg(installation_id) AS installations FROM census_source.claim GROUP BY file_id
    ) AS held ON held.file_id = provider.file_id
)
SELECT file_id, needed_id, count(*) OVER (PARTITION BY file_id, name) = 1 AS is_certain
FROM candidate
WHERE rank = 1;

-- The libraries, and the symbolic links to them, that each binary needs. A scan has followed DT_NEEDED to the
-- end, and a link names only the first step.
CREATE OR REPLACE VIEW census_private.need AS
SELECT needer.file_id, member.file_id AS needed_id, true AS is_certain
FROM (
    SELECT file_id, shared_set_id FROM census_source.scanned
    UNION
    SELECT file_id, shared_set_id FROM census_private.file_link
    WHERE NOT EXISTS (SELECT FROM census_source.scanned WHERE file_id = file_link.file_id)
) AS needer
JOIN census_source.set_member AS member ON member.set_id = shared_set_id
UNION ALL
TABLE census_private.assumed_need;

-- The scanned binaries that need the package that is asked for, by way of a name that the loader does not find.
CREATE OR REPLACE VIEW census_private.asked_needer AS
WITH RECURSIVE need AS MATERIALIZED (TABLE census_private.need),
carrier AS (
    SELECT file_id FROM census_private.asked_file
    UNION
    SELECT need.file_id FROM carrier JOIN need ON needed_id = carrier.file_id
)
SELECT file_id FROM census_private.assumed_need WHERE needed_id IN (TABLE carrier);
