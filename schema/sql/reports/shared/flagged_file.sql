-- The files that are what a flag names, in any version: the package's own, and their copies in no package.
CREATE OR REPLACE VIEW census_private.named_file AS
SELECT flag_id, file_id,
    CASE WHEN bool_and(is_in_range) AND every(is_in_range IS NOT NULL) THEN true
         WHEN every(is_in_range IS FALSE) THEN false
    END AS is_in_range
FROM (
    SELECT file_id, version, unnest(own_ids) AS installation_id FROM census_source.file_name
    WHERE file_id = ANY (ARRAY(SELECT file_id FROM census_source.any_file_name WHERE label_id = ANY (ARRAY(
        SELECT label_id FROM census_source.label, unnest(known_as) AS known
        WHERE split_part(known, '@', 1) IN (
            SELECT split_part(census_private.name_key(name), '@', 1) FROM census_private.asked_flag)))))
) AS file
JOIN census_private.flagged_installation USING (installation_id)
WHERE is_in_range IS NOT NULL OR version IS NULL
GROUP BY flag_id, file_id;

-- The files that each flag means. `is_certain` is false where the version is unknown.
-- A fault follows content, and a deprecation place. `is_own` is false for what a package only holds.
CREATE OR REPLACE VIEW census_private.flagged_file AS
WITH flag AS (TABLE census_private.asked_flag),
own AS (TABLE census_private.named_file),
installation AS (TABLE census_private.flagged_installation),
placed AS (
    SELECT * FROM census_private.place WHERE installation_id = ANY (ARRAY(SELECT installation_id FROM installation))
),
-- The files that a flag names, and then all that the rules below might add.
sought AS (
    SELECT * FROM census_source.file_name
    WHERE file_id = ANY (ARRAY(
        SELECT file_id FROM own
        UNION ALL
        SELECT file_id FROM census_source.any_file_name
        WHERE EXISTS (SELECT FROM flag WHERE kind = 'soname')
            AND stem IN (SELECT census_private.stem_of(name) FROM flag WHERE kind = 'soname')
        UNION ALL
        SELECT file_id
        FROM census_source.any_file WHERE build_id = ANY (ARRAY(SELECT decode(name, 'hex') FROM flag WHERE kind = 'build-id'))))
),
candidate AS (
    SELECT file_id FROM sought
    UNION ALL SELECT file_id FROM placed
    UNION ALL
    SELECT file_id FROM census_source.any_file_name WHERE rank IS NULL AND content = ANY (ARRAY(SELECT content FROM sought))
    UNION ALL
    SELECT file_id FROM census_source.any_file_name WHERE rank IS NOT NULL AND content = ANY (ARRAY(SELECT content FROM sought))
    UNION ALL SELECT file_id FROM census_source.any_file_name WHERE is_bundled AND EXISTS (SELECT FROM flag WHERE status = 'faulty' AND advisory IS NULL)
    UNION ALL
    SELECT file_id FROM census_source.any_file_name
    WHERE stem IN (SELECT stem FROM sought) AND label_id = ANY (ARRAY(
        SELECT label_id FROM census_source.label
        WHERE (version, coalesce(project, package)) IN (SELECT version, coalesce(project, package) FROM sought)))
),
file AS MATERIALIZED (
    SELECT (name).*, path, build_id, soname, min((name).rank) OVER (PARTITION BY (name).content) AS best_rank
    FROM census_source.files_of(ARRAY(TABLE candidate))
),
named AS MATERIALIZED (
    SELECT flag_id, kind, status, file.*, is_in_range
    FROM own JOIN flag USING (flag_id) JOIN file USING (file_id)
    UNION ALL
    SELECT flag_id, kind, status, file.*, true
    FROM flag
    JOIN file ON file.stem = census_private.stem_of(flag.name)
    -- A wheel's copy has a hash in its name. Where the SONAME was not read, the file's name tells.
    WHERE kind = 'soname' AND starts_with(
        regexp_replace(coalesce(soname, substring(path FROM '[^/]*$')), '(-[0-9a-f]{8})+\.', '.') || '.',
        flag.name || '.')
    UNION ALL
    SELECT flag_id, kind, status, file.*, true
    FROM flag
    JOIN file ON file.build_id = CASE WHEN kind = 'build-id' THEN decode(flag.name, 'hex') END
),
meant AS (SELECT * FROM named WHERE is_in_range IS NOT FALSE),
every_way (flag_id, file_id, is_certain, is_own) AS (
    -- A copy that several packages could have made has none.
    SELECT flag_id, file_id, is_in_range IS TRUE AND (package IS NOT NULL OR kind <> 'package'), true FROM meant
    UNION ALL
    SELECT flag_id, file.file_id, true, true FROM meant JOIN file USING (content) WHERE kind <> 'package'
    UNION ALL -- a copy in another package, as in a wheel; unsure if that one might have made it
    SELECT flag_id, file.file_id, is_in_range IS TRUE AND file.rank > meant.rank, true
    FROM meant JOIN file USING (content, stem)
    WHERE kind = 'package' AND status = 'faulty' AND meant.rank = meant.best_rank AND file.rank IS NOT NULL
        AND (flag_id, file.file_id) NOT IN (SELECT flag_id, file_id FROM named)
    UNION ALL -- the same library in another form, as its archive in a package of its own
    SELECT flag_id, file.file_id, is_in_range IS TRUE, true
    FROM (SELECT DISTINCT flag_id, is_in_range, stem, version, coalesce(project, package) AS project
          FROM meant
          WHERE kind <> 'build-id' AND NOT is_bundled
              AND flag_id IN (SELECT flag_id FROM flag WHERE advisory IS NULL)) AS meant -- which says itself where it applies
    JOIN file ON (file.stem, file.version, coalesce(file.project, file.package))
        = (meant.stem, meant.version, meant.project)
    UNION ALL -- a wheel's own build, by its name
    SELECT flag.flag_id, file.file_id, false, true
    FROM flag
    JOIN (SELECT * FROM file WHERE is_bundled) AS file
        ON starts_with(census_private.name_key(file.stem), 'lib' || census_private.name_key(flag.name))
        OR (flag.flag_id, file.stem) IN (SELECT flag_id, stem FROM named WHERE rank = best_rank AND rank <= 3)
    WHERE flag.kind = 'package' AND status = 'faulty' AND advisory IS NULL
        AND (flag.flag_id, file.content) NOT IN (SELECT flag_id, content FROM named WHERE content IS NOT NULL) IS NOT FALSE
    UNION ALL -- what disappears with it; and for a fault in a mere bundle, all that it might mean
    SELECT flag_id, file_id, is_in_range IS TRUE AND status = 'deprecated', false
    FROM installation
    JOIN placed USING (installation_id)
    JOIN file USING (file_id)
    WHERE (is_in_range OR (is_in_range IS NULL AND version IS NULL)) AND (
        status = 'deprecated' OR flag_id NOT IN (SELECT flag_id FROM named WHERE content IS NOT NULL))
)
SELECT flag_id, file_id, coalesce(bool_or(is_certain) FILTER (WHERE is_own), bool_or(is_certain)) AS is_certain,
    bool_or(is_own) AS is_own
FROM every_way
GROUP BY flag_id, file_id;

-- The flagged libraries that no other version can replace under their SONAME, though there is one.
CREATE OR REPLACE VIEW census_private.ending_soname AS
WITH own AS (TABLE census_private.named_file),
library AS MATERIALIZED (
    SELECT flag_id, file_id, is_in_range, (name).stem, soname, (name).origin, owner_uid
    FROM own JOIN census_source.files_of(ARRAY(SELECT file_id FROM own)) ON (name).file_id = own.file_id
    WHERE soname IS NOT NULL AND NOT (name).is_bundled
),
other AS (SELECT DISTINCT flag_id, stem, soname, CASE origin WHEN 'user' THEN owner_uid END AS user_uid FROM library WHERE NOT is_in_range)
SELECT flag_id, file_id
FROM library JOIN other USING (flag_id, stem)
WHERE is_in_range IS NOT FALSE AND coalesce(user_uid = owner_uid, user_uid IS NULL)
GROUP BY flag_id, file_id
HAVING every(other.soname <> library.soname);
