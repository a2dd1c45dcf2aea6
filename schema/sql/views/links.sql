CREATE OR REPLACE VIEW census.links WITH (security_barrier) AS
SELECT
    link.link_id,
    link.linked_at,
    link.cluster,
    link.username,
    link.output,
    link.linker,
    link.compiler,
    link.exit_status,
    link.kind,
    link.host,
    link.job_id,
    link.directory,
    nullif(link.uid, 4294967295) AS uid,
    encode(link.build_id, 'hex') AS build_id,
    replace(link.stamp_id::text, '-', '') AS stamp_id,
    environment.modules,
    environment.variables,
    link.linker_version,
    link.driver,
    link.command,
    link.unread,
    link.is_scanned
FROM census_private.known_link AS link
LEFT JOIN census_source.environment USING (environment_id);

COMMENT ON VIEW census.links IS 'One row for each link, failed ones too; and for each scanned binary whose link is unknown.';
COMMENT ON COLUMN census.links.link_id IS 'Identifies the link; joins census.link_libraries and census.runs.';
COMMENT ON COLUMN census.links.linked_at IS 'When the link ended.';
COMMENT ON COLUMN census.links.cluster IS 'The collector''s setting "cluster".';
COMMENT ON COLUMN census.links.username IS 'The user; the uid as text where it has no name.';
COMMENT ON COLUMN census.links.output IS 'The absolute path of the file that was linked.';
COMMENT ON COLUMN census.links.linker IS 'The absolute path of the real linker.';
COMMENT ON COLUMN census.links.compiler IS 'The compilers that the output''s .comment names, separated by "; ".';
COMMENT ON COLUMN census.links.exit_status IS 'The linker''s status; 128 plus the signal if one ended it.';
COMMENT ON COLUMN census.links.kind IS 'dynamic, static, static-pie or shared; NULL for a failed link.';
COMMENT ON COLUMN census.links.host IS 'The name of the node.';
COMMENT ON COLUMN census.links.job_id IS 'The scheduler''s job; NULL outside jobs.';
COMMENT ON COLUMN census.links.directory IS 'The working folder.';
COMMENT ON COLUMN census.links.uid IS 'The owner of the spool file, which a user cannot forge.';
COMMENT ON COLUMN census.links.build_id IS 'The output''s GNU build-id.';
COMMENT ON COLUMN census.links.stamp_id IS 'The output''s stamp. Identical links share it.';
COMMENT ON COLUMN census.links.modules IS 'The loaded modules.';
COMMENT ON COLUMN census.links.variables IS 'The variables from the site''s allow-list.';
COMMENT ON COLUMN census.links.linker_version IS 'As the linker words it.';
COMMENT ON COLUMN census.links.driver IS 'The compiler that called the linker; NULL where something else did.';
COMMENT ON COLUMN census.links.command IS 'The driver''s arguments, else the linker''s, quoted for a shell, where policy keeps them.';
COMMENT ON COLUMN census.links.unread IS 'What is missing of the link''s libraries, functions and compilers, and why.';
COMMENT ON COLUMN census.links.is_scanned IS
    'True for a stamp that libcensus catalog scan found. The user, time and output are then the file''s.';
