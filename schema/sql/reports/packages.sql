-- summary: the most used packages, static against dynamic
-- options: --job --origin --by --all-versions
-- screen: package version launches users jobs core_hours links last_used_at origin
-- figure: launches
-- empty: no file that was used has a package; see 'libcensus catalog --help'

CREATE OR REPLACE VIEW census_body.report_packages AS
SELECT
    package, version, origin, links, launches, jobs, users, census_private.rounded(core_hours) AS core_hours, processes,
    static_links, static_launches, dynamic_launches, last_used_at
FROM (
    SELECT
        package, version,
        concat_ws(', ', CASE WHEN bool_or(is_vendors) THEN 'vendor' END,
                  CASE WHEN bool_or(is_sites) THEN 'site' END,
                  CASE WHEN bool_or(is_users) THEN 'user' END) AS origin,
        census_private.total(links) AS links, census_private.total(launches) AS launches, census_private.total(jobs) AS jobs,
        count(last_used_at) AS users, sum(core_hours) AS core_hours,
        census_private.total(processes) AS processes, census_private.total(static_links) AS static_links,
        census_private.total(static_launches) AS static_launches, census_private.total(dynamic_launches) AS dynamic_launches,
        max(last_used_at) AS last_used_at
    FROM census_private.package_use
    GROUP BY package, version
    HAVING count(last_used_at) > 0
) AS report
ORDER BY
    census_private.measure(census_asked.text('order_by'), links, launches, jobs, users, core_hours) DESC,
    launches DESC, links DESC, package, version;

CALL census_private.publish(
    'report_packages',
    'libcensus report packages: each package and version, the most used first.', $$
    version           The package's version; NULL with --all-versions.
    origin            Who installed the copies that were used: any of vendor, site and user.
    static_links      The links that took one of its archives.
    static_launches   The launches that had one of its archives inside.
    dynamic_launches  The launches that loaded one of its shared libraries.
$$);
