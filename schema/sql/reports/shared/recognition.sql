-- Which application a workload is. docs/applications.md gives the order of the evidence.

-- The site's come first. `standing` is 1 for an application, 2 for a framework, and 3 for a foundation.
CREATE OR REPLACE VIEW census_private.application AS
SELECT
    lower(application) AS application_key,
    (array_agg(application ORDER BY is_site, place))[1] AS application,
    (array_agg(value ORDER BY NOT is_site, place) FILTER (WHERE key = 'field'))[1] AS field,
    coalesce(array_position('{application, framework, foundation}',
                            (array_agg(value ORDER BY NOT is_site, place) FILTER (WHERE key = 'role'))[1]), 1) AS standing
FROM census_private.application_rule
GROUP BY 1;

-- A name fits a rule if it has the same `start`, and fits_rule says so.
CREATE OR REPLACE VIEW census_private.ranked_rule AS
SELECT application.application, standing, place - CASE WHEN is_site THEN 1000000 ELSE 0 END AS place, key, signature_id,
    pattern, left(pattern, CASE key WHEN 'library' THEN 4 ELSE 3 END) AS start
FROM census_private.application_rule AS rule
JOIN census_private.application ON application_key = lower(rule.application)
CROSS JOIN LATERAL (
    SELECT CASE
        WHEN key LIKE '%package' THEN census_private.name_key(value)
        WHEN key = 'library' THEN census_private.stem_of(value)
        WHEN key = 'build_id' THEN lower(value)
        ELSE value
    END COLLATE "C"
) AS written (pattern);

CREATE OR REPLACE FUNCTION census_private.fits_rule(name text, pattern text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT name = pattern OR (right(pattern, 1) = '*' AND starts_with(name, left(pattern, -1)))
$$;

-- What the files say that rules name: by their package, or as a library. A package of Julia's shows in the
-- path of its compiled code. Where few workloads are asked for, only their files are looked at.
CREATE OR REPLACE VIEW census_private.telling_file AS
WITH rule AS MATERIALIZED (TABLE census_private.ranked_rule),
asked (ids) AS (
    SELECT ARRAY(SELECT DISTINCT file_id FROM census_source.members_of(ARRAY(SELECT DISTINCT unnest(sets) FROM census_private.asked_workload)))
),
file AS NOT MATERIALIZED (
    SELECT * FROM census_source.any_file_name WHERE NOT census_asked.is_narrow() OR file_id = ANY ((TABLE asked)::uuid[])
),
by_label AS MATERIALIZED (
    SELECT DISTINCT label_id, application, standing, place
    FROM census_source.label
    CROSS JOIN unnest(ARRAY[census_private.name_key(package), census_private.name_key(project)]) AS name
    JOIN rule ON start = left(name, 3) AND census_private.fits_rule(name, pattern)
    WHERE (key = 'package' OR (key = 'site_package' AND NOT is_system))
        AND (NOT census_asked.is_narrow() OR label_id = ANY (ARRAY(SELECT label_id FROM file)))
),
by_stem AS MATERIALIZED (
    SELECT file_ids, application, standing, place
    FROM (SELECT stem COLLATE "C", array_agg(file_id) AS file_ids FROM file WHERE starts_with(stem, 'lib') GROUP BY 1) AS known
    JOIN rule ON key = 'library' AND start = left(stem, 4) AND census_private.fits_rule(stem, pattern)
)
SELECT file_id, application, standing, place, CASE named_by WHEN 'copy' THEN 'build-id' ELSE 'package' END AS evidence
FROM file JOIN by_label USING (label_id)
WHERE label_id = ANY (ARRAY(SELECT label_id FROM by_label))
UNION ALL
SELECT unnest(file_ids), application, standing, place, 'library' FROM by_stem
UNION ALL
SELECT file_id, application, standing, place, 'package'
FROM census_source.any_file
JOIN rule ON key = 'package' AND pattern = lower(substring(path FROM '/compiled/v[0-9.]+/([^/]+)/[^/]+[.]so$')) || '-jl'
WHERE path LIKE '%/compiled/v%' AND (NOT census_asked.is_narrow() OR file_id = ANY ((TABLE asked)::uuid[]));

-- The index alone tells these, so no set is read.
CREATE OR REPLACE FUNCTION census_private.sets_holding(files uuid[]) RETURNS TABLE (set_id uuid)
LANGUAGE sql STABLE AS $$ SELECT DISTINCT unnest(census_private.set_ids_with(files)) $$;

CALL census_private.offer_to_views('sets_holding', 500);
CALL census_private.offer_to_views('members_among', 5000);

-- The application of each file or link that holds signatures: the one with the most. What holds those of
-- many only lists them.
CREATE OR REPLACE VIEW census_private.signed AS
SELECT holder_id, application, standing, evidence
FROM (
    SELECT holder_id, application, standing, max(key) AS evidence, count(*) OVER holder AS rivals,
        count(*) OVER (holder ORDER BY standing, count(DISTINCT signature_id) DESC, min(place) > 0) AS as_good
    FROM census_source.signature JOIN census_private.ranked_rule USING (signature_id)
    GROUP BY holder_id, application, standing
    WINDOW holder AS (PARTITION BY holder_id)
) AS each_application
WHERE as_good = 1 AND rivals <= 4;

-- The workloads that are asked for. `application` and `evidence` are NULL for those that are not recognised.
CREATE OR REPLACE VIEW census_private.recognised_workload AS
WITH workload AS MATERIALIZED (
    SELECT workload_id, username, account, executable, script, executable_id, script_id, build_id, link_id, sets, launches, core_hours, last_used_at
    FROM census_private.asked_workload WHERE NOT is_excluded
),
rule AS MATERIALIZED (SELECT * FROM census_private.ranked_rule WHERE key IN ('name', 'build_id')),
telling AS MATERIALIZED (TABLE census_private.telling_file),
signed AS MATERIALIZED (TABLE census_private.signed),
signed_build AS (
    SELECT DISTINCT ON (build_id) build_id, application, standing
    FROM signed
    JOIN (
        SELECT file_id, build_id FROM census_source.file WHERE file_id = ANY (ARRAY(SELECT holder_id FROM signed))
        UNION ALL
        SELECT link_id, build_id FROM census_source.link WHERE link_id = ANY (ARRAY(SELECT holder_id FROM signed)) AND stamp_id IS NULL
    ) AS built (holder_id, build_id) USING (holder_id)
    ORDER BY build_id, application
),
-- A package counts only where a run has imported or opened it: one that it merely links, as for its zlib, says nothing of it.
late (set_ids) AS (
    SELECT ARRAY(
        SELECT DISTINCT unnest(late_set_id || more_set_ids) FROM census_source.workload
        WHERE late_set_id IS NOT NULL AND (NOT census_asked.is_narrow() OR workload_id = ANY (ARRAY(SELECT workload_id FROM workload))))
),
library AS (SELECT * FROM telling WHERE evidence = 'library'),
loaded AS MATERIALIZED (
    SELECT DISTINCT ON (set_id) *
    FROM (
        SELECT DISTINCT set_id, application, standing, place, 'package' AS evidence
        FROM census_source.members_among((TABLE late), ARRAY(SELECT DISTINCT file_id FROM telling WHERE evidence <> 'library'))
        JOIN telling USING (file_id)
        WHERE telling.evidence <> 'library' AND linkage <> 'symlink'
        UNION ALL
        SELECT set_id, application, standing, place, 'library'
        FROM census_source.members_among(ARRAY(SELECT DISTINCT unnest(sets) FROM workload), ARRAY(SELECT file_id FROM library))
        JOIN library USING (file_id)
        WHERE census_asked.is_narrow()
        UNION ALL
        SELECT set_id, application, standing, place, 'library'
        FROM (SELECT application, standing, place, array_agg(file_id) AS files FROM library GROUP BY 1, 2, 3) AS each_rule,
            census_source.sets_holding(files)
        WHERE NOT census_asked.is_narrow()
    ) AS every_sign
    ORDER BY set_id, standing, place, evidence DESC
),
-- A script that pip or R has installed belongs to that package, with or without a rule.
packaged_script AS (
    SELECT DISTINCT file_id, file_name.package
    FROM census_source.file_name JOIN census_source.installation ON installation_id = ANY (own_ids)
    WHERE file_id = ANY (ARRAY(SELECT DISTINCT script_id FROM workload)) AND source IN ('python', 'r') AND NOT is_system
),
sign (workload_id, rank, place, application, evidence) AS (
    SELECT workload_id, CASE WHEN standing = 1 THEN 1 ELSE 4 + standing END, place, application, evidence
    FROM (SELECT workload_id, unnest(ARRAY[script_id, executable_id]) AS file_id FROM workload) AS program
    JOIN telling USING (file_id)
    WHERE evidence <> 'library'
    UNION ALL
    SELECT workload_id, 0, place, application, 'build-id' FROM workload JOIN rule ON key = 'build_id' AND pattern = encode(build_id, 'hex')
    WHERE EXISTS (SELECT FROM rule WHERE key = 'build_id')
    UNION ALL
    SELECT workload_id, CASE WHEN standing = 1 THEN 2 ELSE 4 + standing END, place, application, evidence
    FROM (SELECT workload_id, unnest(sets) AS set_id FROM workload) AS part JOIN loaded USING (set_id)
    UNION ALL
    SELECT workload_id, CASE WHEN standing = 1 THEN 3 ELSE 4 + standing END, 0, application, evidence
    FROM (SELECT workload_id, unnest(ARRAY[link_id, executable_id]) AS holder_id FROM workload WHERE EXISTS (TABLE signed)) AS program
    JOIN signed USING (holder_id)
    UNION ALL
    SELECT workload_id, CASE WHEN standing = 1 THEN 4 ELSE 4 + standing END, 1, application, 'build-id'
    FROM workload JOIN signed_build USING (build_id)
    WHERE EXISTS (TABLE signed)
    UNION ALL
    SELECT workload_id, 6, 1000000, package, 'package' FROM workload JOIN packaged_script ON file_id = script_id
    WHERE file_id NOT IN (SELECT file_id FROM telling)
    UNION ALL -- the system's own programs have packages, and names such as orca that mean something else
    SELECT workload_id, 8, place, application, 'name'
    FROM (
        SELECT workload_id, coalesce(script, executable) AS path, script IS NULL OR executable LIKE '%/java' AS is_compiled,
            census_private.base_name(coalesce(script, executable)) COLLATE "C" AS name
        FROM workload OFFSET 0
    ) AS program
    JOIN rule ON key = 'name' AND start = left(name, 3) AND census_private.fits_rule(name, pattern)
    WHERE CASE WHEN census_private.fits_rule(name, pattern) THEN NOT census_private.is_system(path) OR path LIKE '%.jar' END
        AND (is_compiled OR name = pattern) -- users name their scripts after what those start
)
SELECT application, evidence, workload.*
FROM workload
LEFT JOIN (SELECT DISTINCT ON (workload_id) * FROM sign ORDER BY workload_id, rank, place, application, evidence) AS best USING (workload_id);

-- Those of the application that is asked for.
CREATE OR REPLACE VIEW census_private.asked_application_workload AS
SELECT workload_id FROM census_private.recognised_workload
WHERE lower(coalesce(application, 'not recognised')) = replace(lower(census_asked.text('application')), 'recognized', 'recognised');
