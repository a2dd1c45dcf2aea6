-- The installations that each one depends on, as its module file or its package manager says.
CREATE OR REPLACE VIEW census_private.dependency AS
WITH wanted AS (
    SELECT installation_id, source, prefix, unnest(needs) AS name
    FROM census_source.listing JOIN census_source.installation USING (installation_id)
    WHERE needs IS NOT NULL
)
SELECT wanted.installation_id, needed.installation_id AS needed_id
FROM wanted
JOIN census_source.installation AS needed ON (needed.source, needed.prefix, needed.package) = ('conda', wanted.prefix, name)
WHERE wanted.source = 'conda'
UNION
SELECT wanted.installation_id, needed.installation_id
FROM wanted
JOIN census_source.installations_of(ARRAY(SELECT name FROM wanted WHERE source <> 'conda')) AS needed ON module = name
WHERE wanted.source <> 'conda';

-- What a scanned binary needs beyond what the loader finds by itself, so that a variable must lead there:
-- the libraries of its link; else those of that name, the nearest first.
CREATE OR REPLACE VIEW census_private.assumed_need AS
WITH missing AS (
    SELECT DISTINCT file_id, link.shared_set_id, unnest(needed) AS name
    FROM census_source.scanned
    LEFT JOIN census_source.links_of(
        ARRAY(SELECT file_id FROM census_source.scanned WHERE needed IS NOT NULL), NULL
    ) AS link USING (file_id)
    WHERE needed IS NOT NULL
),
linked AS (SELECT * FROM census_source.members_of(ARRAY(SELECT shared_set_id FROM missing))),
provider AS (
    SELECT file_id, coalesce(soname, substring(path FROM '[^/]*$')) AS name
    FROM census_source.file
    WHERE file_id = ANY (ARRAY(
        SELECT file_id FROM census_source.scanned WHERE kind = 'shared'
        UNION ALL
        SELECT file_id FROM linked))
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
    LEFT JOIN linked ON (linked.set_id, linked.file_id) = (shared_set_id, provider.file_id)
    LEFT JOIN near ON near.file_id = missing.file_id
    LEFT JOIN (
        SELECT file_id, array_agg(installation_id) AS installations FROM census_source.claim
        WHERE file_id = ANY (ARRAY(SELECT file_id FROM provider))
        GROUP BY file_id
    ) AS held ON held.file_id = provider.file_id
)
SELECT file_id, needed_id, count(*) OVER (PARTITION BY file_id, name) = 1 AS is_certain
FROM candidate
WHERE rank = 1 AND EXISTS (SELECT FROM census_source.scanned WHERE needed IS NOT NULL);

-- Each step by which a binary needs one of these files, or a library that does. Programs are among them only where
-- the step is assumed. A scan has followed DT_NEEDED to the end, and a link names only the first step.
CREATE OR REPLACE FUNCTION census_private.needs_leading_to(files uuid[])
RETURNS TABLE (file_id uuid, needed_id uuid, is_certain boolean, is_assumed boolean)
LANGUAGE plpgsql STABLE STRICT AS $$
#variable_conflict use_column
DECLARE
    assumed census_private.assumed_need[] := ARRAY(SELECT need FROM census_private.assumed_need AS need WHERE files <> '{}');
    seen uuid[] := '{}';
    members census_private.member[];
    sets uuid[];
    found census_private.assumed_need[];
BEGIN
    WHILE files <> '{}' LOOP
        seen := seen || files;
        members := ARRAY(SELECT census_private.library_sets_with(files));
        sets := ARRAY(SELECT DISTINCT set_id FROM unnest(members));
        found := ARRAY(
            SELECT ROW(needer.file_id, member.file_id, true)::census_private.assumed_need
            FROM (
                SELECT file_id, shared_set_id FROM scanned WHERE shared_set_id = ANY (sets) AND kind = 'shared'
                UNION
                SELECT file_id, shared_set_id FROM census_private.links_of(census_private.files_linked_with('{}', sets), NULL) AS link
                WHERE (SELECT true FROM scanned WHERE file_id = link.file_id LIMIT 1) IS NULL
            ) AS needer
            JOIN unnest(members) AS member ON set_id = shared_set_id);
        RETURN QUERY
        SELECT *, false FROM unnest(found) UNION ALL SELECT *, true FROM unnest(assumed) WHERE needed_id IN (SELECT unnest(files));
        files := ARRAY(
            SELECT file_id FROM unnest(found)
            UNION SELECT file_id FROM unnest(assumed) WHERE needed_id IN (SELECT unnest(files))
            EXCEPT SELECT unnest(seen));
    END LOOP;
END
$$;

CALL census_private.offer_to_views('needs_leading_to', 1000);

-- The scanned binaries that need the package that is asked for, by way of a name that the loader does not find.
CREATE OR REPLACE VIEW census_private.asked_needer AS
SELECT file_id FROM census_source.needs_leading_to(ARRAY(SELECT file_id FROM census_private.asked_file)) WHERE is_assumed;
