CREATE OR REPLACE VIEW census_body.usernames AS
SELECT *
FROM (
    SELECT username FROM census_source.workload
    UNION SELECT username FROM census_source.link
    UNION SELECT owner FROM census_source.scanned
) AS seen
WHERE census_access.may_see(username);

CALL census_private.publish('usernames', 'One row for each user who has run, linked or owns something.', '');
