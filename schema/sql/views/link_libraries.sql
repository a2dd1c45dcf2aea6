CREATE OR REPLACE VIEW census.link_libraries WITH (security_barrier) AS
SELECT
    link.link_id,
    file.path AS library,
    part.linkage,
    file_name.package,
    file_name.version,
    CASE WHEN part.linkage = 'shared' THEN encode(file.build_id, 'hex') END AS build_id,
    set_member.evidence,
    CASE WHEN part.linkage = 'static' THEN encode(file.build_id, 'hex') END AS content_id
FROM census_private.known_link AS link
CROSS JOIN LATERAL (
    VALUES (link.archive_set_id, 'static'), (link.shared_set_id, 'shared')
) AS part (set_id, linkage)
JOIN census_source.set_member USING (set_id)
JOIN census_source.file USING (file_id)
LEFT JOIN census_source.file_name USING (file_id);

COMMENT ON VIEW census.link_libraries IS 'One row for each link and library that contributed to it.';
COMMENT ON COLUMN census.link_libraries.link_id IS 'The link; joins census.links.';
COMMENT ON COLUMN census.link_libraries.library IS 'The library''s absolute path.';
COMMENT ON COLUMN census.link_libraries.linkage IS 'static (it gave members) or shared (the output needs it).';
COMMENT ON COLUMN census.link_libraries.package IS 'The package; NULL where no source names it.';
COMMENT ON COLUMN census.link_libraries.version IS 'The package''s version.';
COMMENT ON COLUMN census.link_libraries.build_id IS 'A shared library''s GNU build-id.';
COMMENT ON COLUMN census.link_libraries.evidence IS
    'traced, symbols or needed where it surely is part of the output; inferred where the symbols call for it; unconfirmed where the linker may have dropped it again; listed for a shared library that XALT saw on the link line.';
COMMENT ON COLUMN census.link_libraries.content_id IS 'A hash of an archive''s members, which tells its builds apart.';
