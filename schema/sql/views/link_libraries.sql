CREATE OR REPLACE VIEW census_body.link_libraries AS
SELECT
    link.link_id,
    file.path AS library,
    part.linkage,
    file_name.package,
    file_name.version,
    CASE WHEN part.linkage = 'shared' THEN encode(file.build_id, 'hex') END AS build_id,
    set_member.evidence,
    CASE WHEN part.linkage = 'static' THEN encode(file.build_id, 'hex') END AS content_id,
    file_name.named_by
FROM census_private.known_link AS link
CROSS JOIN LATERAL (
    VALUES (link.archive_set_id, 'static'), (link.shared_set_id, 'shared')
) AS part (set_id, linkage)
JOIN census_source.set_member USING (set_id)
JOIN census_source.file USING (file_id)
LEFT JOIN census_source.file_name USING (file_id)
WHERE set_member.evidence IS DISTINCT FROM 'symlink';

CALL census_private.publish(
    'link_libraries',
    'One row for each link and library that contributed to it.', $$
    link_id     The link; joins census.links.
    library     The library's absolute path.
    linkage     static (it gave members) or shared (the output needs it).
    package     The package; NULL where no source names it.
    version     The package's version.
    build_id    A shared library's GNU build-id.
    evidence    traced, symbols or needed where it surely is part of the output; inferred where the symbols call for it; unconfirmed where the linker may have dropped it again; listed for a shared library that XALT saw on the link line. See links.md#what-a-stamp-holds.
    content_id  A hash of an archive's members, which tells its builds apart.
$$);
