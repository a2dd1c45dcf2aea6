-- summary: who links or runs each package
-- options: --job --origin --by --all-versions
-- screen: username package version launches jobs core_hours last_used_at
-- figure: launches
-- empty: no file that was used has a package; see 'libcensus catalog --help'

CREATE OR REPLACE VIEW census_body.report_users AS
SELECT
    username, package, version, links, launches, jobs,
    census_private.rounded(core_hours) AS core_hours, processes, last_used_at
FROM census_private.package_use
WHERE last_used_at IS NOT NULL
ORDER BY
    census_private.measure(census_asked.text('order_by'), links, launches, jobs, 1, core_hours) DESC,
    launches DESC, links DESC, username, package, version;

CALL census_private.publish(
    'report_users',
    'libcensus report users: who links or runs each package and version.', $$
    version  The package's version; NULL with --all-versions.
$$);
