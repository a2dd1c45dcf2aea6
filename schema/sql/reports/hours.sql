-- summary: where the CPU time goes: by package, library or API family
-- options: --job --application --all-versions --by-library --by-family
-- screen: name percent samples remark cpu_hours version percent_of_held cpu_seconds
-- figure: percent
-- empty: no run has been sampled; that needs 'libcensus profile' on the nodes

CREATE OR REPLACE VIEW census_body.report_hours AS
WITH run AS MATERIALIZED (TABLE census_private.asked_profile),
sampled AS MATERIALIZED (
    SELECT * FROM census_source.samples_of(ARRAY(SELECT run_id FROM run), census_asked.since(), census_asked.until())
),
loaded AS (
    SELECT DISTINCT file_id FROM census_source.members_of(ARRAY(SELECT DISTINCT unnest(sets) FROM run WHERE samples > 0))
    WHERE linkage <> 'symlink' AND NOT census_asked.has('by_family') AND NOT census_asked.has('only_sampled')
),
part AS MATERIALIZED (
    SELECT file_id, name, samples, cpu_seconds, unsplit_seconds FROM sampled
    UNION ALL
    SELECT file_id, NULL, 0, 0, NULL FROM loaded
),
file AS MATERIALIZED (
    SELECT (name).file_id, (name).package, (name).version, (name).label_id, path
    FROM census_source.files_of(ARRAY(SELECT DISTINCT file_id FROM part WHERE file_id IS NOT NULL))
),
named AS (
    SELECT
        CASE
            WHEN file_id IS NULL THEN 'other'
            WHEN census_asked.has('by_family') THEN 'family'
            WHEN census_asked.has('by_library') OR package IS NULL THEN 'library'
            ELSE 'package'
        END AS kind, *
    FROM part LEFT JOIN file USING (file_id)
    WHERE CASE WHEN file_id IS NULL THEN NOT census_asked.has_package()
        ELSE NOT census_asked.filters_files() OR label_id IN (SELECT label_id FROM census_private.asked_label) END
),
summed AS (
    SELECT
        kind,
        CASE kind WHEN 'library' THEN path WHEN 'package' THEN package ELSE coalesce(name, '[no family]') END AS name,
        CASE WHEN kind IN ('library', 'package') THEN package END AS package,
        CASE WHEN kind = 'library' OR (kind = 'package' AND NOT census_asked.has('all_versions')) THEN version END AS version,
        census_private.total(samples) AS samples, sum(cpu_seconds) AS cpu_seconds, sum(unsplit_seconds) AS unsplit_seconds
    FROM named
    GROUP BY 1, 2, 3, 4
),
-- A job's cores on a node are shared out among its processes, so only their sum can be set against its time.
held AS (
    SELECT sum(held_seconds) AS seconds, sum(greatest(held_seconds - cpu_seconds, 0)) AS idle_seconds
    FROM (
        SELECT sum(held_seconds) AS held_seconds, sum(cpu_seconds) AS cpu_seconds
        FROM run WHERE job_id IS NOT NULL GROUP BY cluster, username, job_id, host HAVING sum(held_seconds) > 0
    ) AS on_node
),
every_row AS (
    SELECT kind, name, package, version, cpu_seconds, 100 * cpu_seconds / nullif((SELECT sum(cpu_seconds) FROM sampled), 0) AS percent,
        samples, NULL::double precision AS percent_of_held,
        CASE
            WHEN samples = 0 THEN 'loaded, not run'
            WHEN unsplit_seconds > 0 THEN 'may hold archives'
        END AS remark
    FROM summed
    UNION ALL
    SELECT 'idle', '[idle]', NULL, NULL, idle_seconds, NULL, NULL, 100 * idle_seconds / seconds, round(100 * idle_seconds / seconds) || '% of held cores'
    FROM held WHERE seconds > 0 AND NOT census_asked.has_package()
)
SELECT
    kind, name, package, version, CASE kind WHEN 'library' THEN name END AS library, CASE kind WHEN 'family' THEN name END AS family,
    census_private.rounded(percent) AS percent, census_private.rounded(cpu_seconds) AS cpu_seconds,
    census_private.rounded(cpu_seconds / 3600) AS cpu_hours, samples, census_private.rounded(percent_of_held) AS percent_of_held, remark
FROM every_row
ORDER BY every_row.cpu_seconds DESC, name, version;

CALL census_private.publish(
    'report_hours',
    'libcensus report hours: the CPU time of the runs that libcensus profile has sampled, the most first. See hours.md.', $$
    kind             package; library, for a file without one or with --by-library; family; other, for time in no file; or idle.
    name             The package, path or family. Or [kernel], [JIT], [lost], [unknown] or [idle].
    library          The path, in a row of that kind.
    family           The API family, in a row of that kind. "BLAS or LAPACK" is for the inner functions of a library that has both.
    percent          Its share of all CPU time of these runs. --package and the filters on files leave rows out, and do not change it.
    cpu_seconds      The samples times their period; for [idle], the idle time of the cores.
    cpu_hours        The same in hours.
    samples          How many samples that rests on. With N of them, the time is uncertain by about 2 in the square root of N.
    percent_of_held  For [idle]: its share of the core time that sampled jobs held.
    remark           "loaded, not run": no sample fell into it. "may hold archives": some of its time may be of static libraries inside it.
$$);
