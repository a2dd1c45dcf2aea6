CREATE OR REPLACE VIEW census_body.links AS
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

CALL census_private.publish(
    'links',
    'One row for each link, failed ones too; and for each scanned binary whose link is unknown.', $$
    link_id         Identifies the link; joins census.link_libraries and census.runs.
    linked_at       When the link ended.
    cluster         The collector's setting "cluster".
    username        The user; the uid as text where it has no name.
    output          The absolute path of the file that was linked.
    linker          The absolute path of the real linker.
    compiler        The compilers that the output's .comment names, separated by "; ".
    exit_status     The linker's status; 128 plus the signal if one ended it.
    kind            dynamic, static, static-pie or shared; NULL for a failed link.
    host            The name of the node.
    job_id          The scheduler's job; NULL outside jobs.
    directory       The working directory.
    uid             The owner of the spool file, which a user cannot forge.
    build_id        The output's GNU build-id.
    stamp_id        The output's stamp. Identical links share it.
    modules         The loaded modules.
    variables       The variables from the site's allow-list.
    linker_version  As the linker words it.
    driver          The compiler that called the linker; NULL where something else did.
    command         The driver's arguments, else the linker's, quoted for a shell, where policy keeps them.
    unread          What is missing of the link's libraries, functions and compilers, and why. See links.md#limits.
    is_scanned      True for a stamp that libcensus catalog scan found. The user, time and output are then the file's.
$$);
