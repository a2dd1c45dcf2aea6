-- summary: how far to trust the rest
-- screen: cluster finding host amount out_of percent first_day last_day
-- empty: no run has been collected

CREATE OR REPLACE VIEW census_body.report_coverage AS
WITH node_day AS NOT MATERIALIZED (
    SELECT * FROM census_source.node_day WHERE census_access.sees_all() AND day <= census_asked.until()
),
asked_node AS (SELECT * FROM census_source.node WHERE census_asked.admits_cluster(cluster)),
heard AS (
    SELECT cluster, day, census_private.total(launches) AS launches, census_private.total(partial_launches) AS partial_launches
    FROM node_day JOIN asked_node USING (node_id)
    GROUP BY cluster, day
),
today (day) AS (SELECT (now() AT TIME ZONE 'UTC')::date),
-- From the cluster's first record to today, within what was asked.
period AS (
    SELECT cluster, greatest(min(day), census_asked.since()) AS first_day,
        greatest(max(day), least(census_asked.until(), (TABLE today))) AS last_day
    FROM heard
    GROUP BY cluster
),
observed AS (SELECT heard.* FROM heard JOIN period USING (cluster) WHERE day >= first_day),
gap AS (
    SELECT cluster, day + 1 AS first_day, lead(day) OVER (PARTITION BY cluster ORDER BY day) - 1 AS last_day
    FROM (
        SELECT cluster, day FROM observed WHERE day <= (TABLE today)
        UNION ALL
        SELECT cluster, unnest(ARRAY[first_day - 1, least(last_day, (TABLE today)) + 1]) FROM period
        WHERE first_day <= least(last_day, (TABLE today))
    ) AS edge
),
node AS (
    SELECT cluster, host, node.first_day, node.last_day, days, possible_days
    FROM (
        SELECT node_id, min(day) AS first_day, max(day) AS last_day, count(*) FILTER (WHERE day >= census_asked.since()) AS days
        FROM node_day
        GROUP BY node_id
    ) AS node
    JOIN asked_node USING (node_id)
    JOIN (
        SELECT cluster, day AS first_day,
            count(*) FILTER (WHERE day >= census_asked.since()) OVER (PARTITION BY cluster ORDER BY day DESC) AS possible_days
        FROM heard
    ) AS from_then_on USING (cluster, first_day)
    WHERE host IS NOT NULL
),
linked AS (
    SELECT executable_id FROM census_private.asked_usage WHERE census_asked.is_narrow() AND link_id IS NOT NULL
    UNION
    SELECT file_id FROM census_source.any_file
    WHERE NOT census_asked.is_narrow() AND stamp_id IS NOT NULL AND stamp_id IN (SELECT stamp_id FROM census_source.link)
),
usage AS (
    SELECT cluster, sum(launches) AS launches,
        sum(launches) FILTER (WHERE linked.executable_id IS NULL) AS unlinked, sum(launches - timed_launches) AS untimed
    FROM census_private.asked_figures LEFT JOIN linked USING (executable_id)
    GROUP BY cluster
),
finding (place, cluster, finding, host, amount, out_of, first_day, last_day) AS (
    SELECT 1, cluster, 'days observed', NULL, (SELECT count(*) FROM observed WHERE cluster = period.cluster),
        last_day - first_day + 1, first_day, last_day
    FROM period
    WHERE first_day <= last_day
    UNION ALL
    SELECT 2, cluster, 'nodes heard', NULL, count(*) FILTER (WHERE days > 0), count(*), NULL, NULL
    FROM node GROUP BY cluster
    UNION ALL
    SELECT 3, cluster, 'launches without link provenance', NULL, coalesce(unlinked, 0), launches, NULL, NULL
    FROM usage
    UNION ALL
    SELECT 4, cluster, 'launches without core-hours', NULL, untimed, launches, NULL, NULL FROM usage
    UNION ALL
    SELECT 5, cluster, 'launches with libraries missing', NULL, sum(partial_launches), sum(launches), NULL, NULL
    FROM observed GROUP BY cluster
    UNION ALL
    SELECT 6, cluster, 'links with parts unread', NULL, count(unread), count(*), NULL, NULL
    FROM census_private.asked_link GROUP BY cluster
    UNION ALL
    SELECT 7, cluster, 'records set aside', NULL, count(*), NULL, min(day), max(day)
    FROM (SELECT cluster, (set_aside_at AT TIME ZONE 'UTC')::date AS day FROM census_body.set_aside WHERE kind <> 'dropped') AS aside
    JOIN period USING (cluster)
    WHERE day BETWEEN first_day AND last_day
    GROUP BY cluster
    UNION ALL
    SELECT 7, cluster, 'files not yet named', NULL, count(DISTINCT file_id), NULL, NULL, NULL
    FROM census_source.postponed_file JOIN period USING (cluster)
    GROUP BY cluster
    UNION ALL
    SELECT 7, NULL, 'catalogue changes not yet applied', NULL, catalog_version - named_version, NULL, NULL, NULL
    FROM census_private.site
    WHERE catalog_version > named_version
    UNION ALL
    SELECT 8, cluster, 'silent days', NULL, last_day - first_day + 1, NULL, first_day, last_day
    FROM gap WHERE first_day <= last_day
    UNION ALL
    SELECT 9, cluster, 'silent node', host, possible_days - days, possible_days, first_day, last_day
    FROM node WHERE days < possible_days
)
SELECT
    cluster, finding, host, amount::bigint, out_of::bigint,
    round(100.0 * amount / nullif(out_of, 0), 1)::double precision AS percent, first_day, last_day
FROM finding
ORDER BY greatest(place, 7), cluster, place, amount DESC, first_day, host;

CALL census_private.publish(
    'report_coverage',
    'libcensus report coverage: how far the other reports can be trusted.', $$
    finding    What is counted. "silent days" are a stretch with no run on the cluster; a "silent node" has none on days when others have; "files not yet named" wait for their file server. See collector.md#a-file-server-that-hangs.
    host       The silent node.
    amount     How many days, nodes, launches, links, records, files or changes.
    out_of     How many there are in all.
    percent    The one as a share of the other.
    first_day  The start of the stretch; for a node, when it was first heard.
    last_day   Its end; for a node, when it was last heard.
$$);
