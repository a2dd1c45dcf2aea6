CREATE OR REPLACE VIEW census_body.filter_warnings AS
WITH sighted (cluster, username) AS NOT MATERIALIZED (
    SELECT * FROM (
        SELECT cluster, username FROM census_source.workload
        UNION ALL SELECT cluster, username FROM census_source.link
        UNION ALL SELECT cluster, owner FROM census_source.scanned
    ) AS seen
    WHERE census_access.may_see(username)
)
SELECT NULL::text AS report, format('no record is of a cluster ''%s''%s', name, (
    SELECT '; there are ' || string_agg(DISTINCT cluster, ', ') FROM sighted)) AS warning
FROM unnest(census_asked.list('cluster')) AS name
WHERE (SELECT true FROM sighted WHERE cluster = name LIMIT 1) IS NULL
UNION ALL
SELECT NULL, format('no record that you may see is of a user ''%s''', name)
FROM unnest(census_asked.list('username')) AS name
WHERE (SELECT true FROM sighted WHERE username = name LIMIT 1) IS NULL
UNION ALL
SELECT NULL, format('no package ''%s'' is known; census.packages lists those that are', census_asked.text('package'))
WHERE CASE WHEN census_asked.has_package() THEN NOT EXISTS (
    SELECT FROM census_private.asked_installation
    WHERE census_access.sees_all() OR installation_id IN (SELECT installation_id FROM census_private.last_use)) END
UNION ALL
SELECT '--job', format('no run of job %s is known, or none that you may see with these filters', census_asked.text('job_id'))
WHERE CASE WHEN census_asked.has_job() THEN NOT EXISTS (TABLE census_private.asked_job_run) END
UNION ALL
SELECT NULL, format('no flag or loaded advisory is known as ''%s'', so nothing is known of who is exposed', census_asked.text('flag'))
WHERE CASE WHEN census_asked.text('flag') IS NOT NULL THEN NOT EXISTS (
    SELECT FROM census_private.flag WHERE census_private.is_known_as(flag, census_asked.text('flag'))) END
UNION ALL
SELECT NULL, format('no rule is for an application ''%s''; census.applications lists those that have one', census_asked.text('application'))
WHERE lower(census_asked.text('application')) !~ '^not recogni[sz]ed$'
    AND lower(census_asked.text('application')) NOT IN (SELECT application_key FROM census_private.application)
UNION ALL
SELECT 'jobs', format('jobs that ended before %s are left out; --since lists more', since)
FROM census_private.listed_days
WHERE since > census_asked.since()
UNION ALL
SELECT 'unused', CASE
    WHEN NOT census_access.sees_all() THEN 'only those who see everyone''s use are told what is unused'
    WHEN NOT EXISTS (TABLE census_private.observed_day)
        THEN 'no run was observed in this period and on these clusters, so nothing is called unused'
    ELSE 'what is installed on a cluster without any run in this period is left out'
END
WHERE NOT EXISTS (TABLE census_private.observed_day) OR EXISTS (TABLE census_private.unobserved_installation);

CALL census_private.publish(
    'filter_warnings',
    'One row for each filter that names something unknown, and for advice that is withheld. libcensus report prints these.', $$
    report   The report that it concerns; NULL for all, and --job for those with that option.
    warning  The message.
$$);
