CREATE OR REPLACE VIEW census_private.described_installation AS
SELECT
    package, version, source,
    CASE WHEN census_private.kind_of_source(source) = 'system' THEN CASE prefix WHEN '/' THEN 'vendor' ELSE 'user' END ELSE
        census_private.origin_of(
            prefix || '/', census_private.is_system(prefix || '/'), source IN ('lmod', 'site'),
            census_private.is_system_account(owner_uid) OR owner_uid IN (SELECT uid FROM census_private.staff))
    END AS origin,
    prefix, module,
    installed.installation_id IS NOT NULL AS is_installed,
    installed.content AS seen_by,
    installation.installation_id
FROM census_source.installation
LEFT JOIN census_private.installed USING (installation_id);

CREATE OR REPLACE VIEW census_body.installations AS
SELECT * FROM census_private.described_installation
WHERE census_access.sees_all() OR installation_id IN (SELECT installation_id FROM census_private.last_use);

CALL census_private.publish(
    'installations',
    'One row for each version of a package in one place, as one source knows it.', $$
    source           What names it, such as spack or lmod; path is a guess from the path alone. See catalog.md#sources.
    prefix           The directory that it is installed in.
    module           The module that loads it: as Lmod's map says, else as Spack, EasyBuild and Cray usually name it.
    is_installed     Whether the latest scan or map has it. Otherwise it is gone, or known only from its use.
    seen_by          What would show its use: binary, script or import; or it holds only headers, or nothing. NULL if unknown.
    installation_id  Identifies the row.
$$);
