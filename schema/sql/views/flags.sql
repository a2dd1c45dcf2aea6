CREATE OR REPLACE VIEW census_body.flags AS
SELECT flag_id, status, kind, name, versions, note, flagged_at, advisory
FROM census_private.flag;

CALL census_private.publish(
    'flags',
    'One row for each mark that libcensus catalog flag or catalog advisories has set. Everyone may read these.', $$
    flag_id     Its number, for libcensus catalog unflag.
    status      deprecated or faulty.
    kind        What it names: a package, compiler, soname or build-id.
    name        That name or id.
    versions    The range, as it was typed; NULL for all.
    note        What the staff say about it.
    flagged_at  When it was set.
    advisory    The id of the advisory that set it.
$$);
