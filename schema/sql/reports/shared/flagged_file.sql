-- Whether a flag's range holds a version; NULL if that is unknown. 1.2 is taken as 1.2.0.0.0.
CREATE OR REPLACE FUNCTION census_private.is_in_range(key text, lowest text, beyond text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (lowest IS NULL OR padded >= lowest) AND (beyond IS NULL OR padded < beyond)
    FROM (SELECT (key || repeat(repeat('0', 20) || '.', 3)) COLLATE "C") AS version (padded)
$$;

-- The installations that have a flag's name, in any version.
CREATE OR REPLACE VIEW census_private.flagged_installation AS
SELECT DISTINCT flag_id, installation_id, status,
    census_private.is_in_range(census_private.version_key(version), lowest, beyond) AS is_in_range
FROM census_private.ranked_installation
CROSS JOIN unnest(ARRAY[package, alias]) AS known_as
JOIN census_private.flag ON census_private.name_key(flag.name) = census_private.name_key(known_as)
WHERE kind = 'package';

-- The files that are what a flag names, in any version: the package's own, and their copies in no package.
CREATE OR REPLACE VIEW census_private.named_file AS
SELECT flag_id, file_id,
    CASE WHEN bool_and(is_in_range) AND every(is_in_range IS NOT NULL) THEN true
         WHEN every(is_in_range IS FALSE) THEN false
    END AS is_in_range
FROM (SELECT file_id, version, unnest(own_ids) AS installation_id FROM census_source.file_name) AS file
JOIN census_private.flagged_installation USING (installation_id)
WHERE is_in_range IS NOT NULL OR version IS NULL
GROUP BY flag_id, file_id;

-- The files that each flag means. `is_certain` is false where the version is unknown.
-- A fault follows content, and a deprecation place. `is_own` is false for what a package only holds.
CREATE OR REPLACE VIEW census_private.flagged_file AS
WITH file AS MATERIALIZED (
    SELECT file_name.*, path, build_id, soname, min(rank) OVER (PARTITION BY content) AS best_rank
    FROM census_source.file_name
    JOIN census_source.file USING (file_id)
    WHERE EXISTS (SELECT FROM census_private.flag)
),
named AS MATERIALIZED (
    SELECT flag_id, kind, status, file.*, is_in_range
    FROM census_private.named_file JOIN census_private.flag USING (flag_id) JOIN file USING (file_id)
    UNION ALL
    SELECT flag_id, kind, status, file.*, true
    FROM census_private.flag
    JOIN file ON file.stem = census_private.stem_of(flag.name)
    -- A wheel's copy has a hash in its name. Where the SONAME was not read, the file's name tells.
    WHERE kind = 'soname' AND starts_with(
        regexp_replace(coalesce(soname, substring(path FROM '[^/]*$')), '(-[0-9a-f]{8})+\.', '.') || '.',
        flag.name || '.')
    UNION ALL
    SELECT flag_id, kind, status, file.*, true
    FROM census_private.flag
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
          FROM meant WHERE kind <> 'build-id' AND NOT is_bundled) AS meant
    JOIN file ON (file.stem, file.version, coalesce(file.project, file.package))
        = (meant.stem, meant.version, meant.project)
    UNION ALL -- a wheel's own build, by its name
    SELECT flag.flag_id, file.file_id, false, true
    FROM census_private.flag
    JOIN (SELECT * FROM file WHERE is_bundled) AS file
        ON starts_with(census_private.name_key(file.stem), 'lib' || census_private.name_key(flag.name))
        OR (flag.flag_id, file.stem) IN (SELECT flag_id, stem FROM named WHERE rank = best_rank AND rank <= 3)
    WHERE flag.kind = 'package' AND status = 'faulty'
        AND (flag.flag_id, file.content) NOT IN (SELECT flag_id, content FROM named WHERE content IS NOT NULL) IS NOT FALSE
    UNION ALL -- what disappears with it; and for a fault in a mere bundle, all that it might mean
    SELECT flag_id, file_id, is_in_range IS TRUE AND status = 'deprecated', false
    FROM census_private.flagged_installation
    JOIN census_private.place USING (installation_id)
    JOIN file USING (file_id)
    WHERE (is_in_range OR (is_in_range IS NULL AND version IS NULL)) AND (
        status = 'deprecated' OR flag_id NOT IN (SELECT flag_id FROM named WHERE content IS NOT NULL))
)
SELECT flag_id, file_id, coalesce(bool_or(is_certain) FILTER (WHERE is_own), bool_or(is_certain)) AS is_certain,
    bool_or(is_own) AS is_own
FROM every_way
GROUP BY flag_id, file_id;

-- The binaries that bring a flagged file with them, by themselves or by what they need.
-- `inside_id` is the shared object that holds a flagged archive. `first_id` is the first binary on the
-- way that needs it; NULL for the file itself, and for that shared object.
CREATE OR REPLACE VIEW census_private.flag_carrier AS
WITH RECURSIVE need AS MATERIALIZED (TABLE census_private.need),
flagged AS MATERIALIZED (TABLE census_private.flagged_file),
carrier (flag_id, flagged_id, is_own, inside_id, file_id, is_certain, first_id) AS (
    SELECT flag_id, file_id, is_own, NULL::uuid, file_id, is_certain, NULL::uuid FROM flagged
    UNION
    SELECT flag_id, flagged.file_id, is_own, holder.file_id, holder.file_id, is_certain, NULL
    FROM flagged
    JOIN census_source.set_member USING (file_id)
    JOIN census_private.file_link AS holder ON holder.archive_set_id = set_id
    UNION
    SELECT flag_id, flagged_id, is_own, inside_id, need.file_id, carrier.is_certain AND need.is_certain,
        coalesce(first_id, need.file_id)
    FROM carrier JOIN need ON needed_id = carrier.file_id
)
TABLE carrier;

-- The flagged libraries that no other version can replace under their SONAME, though there is one.
CREATE OR REPLACE VIEW census_private.ending_soname AS
WITH library AS MATERIALIZED (
    SELECT flag_id, file_id, is_in_range, stem, soname, origin, owner_uid
    FROM census_private.named_file
    JOIN census_source.file_name USING (file_id)
    JOIN census_source.file USING (file_id)
    WHERE soname IS NOT NULL AND NOT is_bundled
),
other AS (SELECT DISTINCT flag_id, stem, soname, CASE origin WHEN 'user' THEN owner_uid END AS user_uid FROM library WHERE NOT is_in_range)
SELECT flag_id, file_id
FROM library JOIN other USING (flag_id, stem)
WHERE is_in_range IS NOT FALSE AND coalesce(user_uid = owner_uid, user_uid IS NULL)
GROUP BY flag_id, file_id
HAVING every(other.soname <> library.soname);
