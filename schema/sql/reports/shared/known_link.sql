-- The links that the viewer may read. A stamp that a scan found stands in for its link only until
-- that is known.
CREATE OR REPLACE VIEW census_private.known_link AS
SELECT *
FROM census_source.link
WHERE census_access.may_see(username)
    AND NOT EXISTS (
        SELECT FROM census_source.link AS recorded
        WHERE link.is_scanned AND recorded.stamp_id = link.stamp_id AND NOT recorded.is_scanned
    );
