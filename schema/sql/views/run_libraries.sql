CREATE OR REPLACE VIEW census_body.run_libraries AS
SELECT
    run.run_id,
    used.library,
    used.linkage,
    used.package,
    used.version,
    encode(used.build_id, 'hex') AS build_id,
    used.inside,
    used.named_by
FROM census_source.run
CROSS JOIN LATERAL (
    WITH loaded AS (
        SELECT file.*, origin.linkage, origin.precedence
        FROM (
            SELECT run.executable_id AS file_id, NULL AS linkage, 0 AS precedence
            UNION ALL
            SELECT file_id, coalesce(evidence, 'shared'), 1 FROM census_source.set_member WHERE set_id = run.set_id
            UNION
            SELECT file_id, coalesce(evidence, 'dlopen'), 2
            FROM census_source.run_dlopen
            JOIN census_source.set_member USING (set_id)
            WHERE run_dlopen.run_id = run.run_id AND run_dlopen.day = run.day
        ) AS origin
        JOIN census_source.file USING (file_id)
    ),

    -- The archives inside the executable and inside each stamped shared object.
    embedded AS (
        SELECT archive.file_id, archive.path, loaded.path AS inside, loaded.precedence
        FROM loaded
        CROSS JOIN LATERAL (
            SELECT link.archive_set_id
            FROM census_source.link
            WHERE link.stamp_id = loaded.stamp_id
            ORDER BY census_private.link_preference(link, run.uid, run.started_at, loaded.owner_uid)
            LIMIT 1
        ) AS chosen
        JOIN census_source.set_member ON set_member.set_id = chosen.archive_set_id
        JOIN census_source.file AS archive ON archive.file_id = set_member.file_id
        WHERE loaded.stamp_id IS NOT NULL
    )

    SELECT DISTINCT ON (library, version) every_use.*, package, version, named_by
    FROM (
        SELECT file_id, path AS library, linkage, build_id, NULL AS inside, precedence
        FROM loaded
        WHERE linkage <> 'symlink'
        UNION ALL
        SELECT file_id, path, 'static', NULL, inside, precedence FROM embedded
    ) AS every_use
    LEFT JOIN census_source.file_name USING (file_id)
    ORDER BY library, version, precedence, linkage, inside, build_id
) AS used
WHERE census_access.may_see(run.username);

CALL census_private.publish(
    'run_libraries',
    'One row for each run and library that it used, static and dynamic together.', $$
    run_id    The run; joins census.runs.
    library   The library's absolute path.
    linkage   shared: loaded at the start. dlopen: loaded later by any of the processes, as a dependency too, even if it then failed on an undefined symbol. static: an archive inside the executable, or inside a stamped shared object that was loaded. import: a package that the hook for Python or R saw, or a jar on Java's class path.
    package   The package; NULL where no source names it.
    version   The package's version. A file that was replaced within the run's day has a row for each version.
    build_id  A shared library's GNU build-id.
    inside    For a static library: the executable if that holds it, else a shared object that does.
$$);
