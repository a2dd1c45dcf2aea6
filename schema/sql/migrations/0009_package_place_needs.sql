-- What a file is, what disappears with it, and what it needs become three relations.
-- `db migrate` ends by naming all files anew.

ALTER TABLE census_private.file
    ADD needed text[], -- its DT_NEEDED
    ADD is_in_image boolean NOT NULL DEFAULT false; -- of a container
ALTER TABLE census_load.file
    ADD needed text[],
    ADD is_in_image boolean NOT NULL DEFAULT false;

-- The modules, or conda packages, that an installation depends on.
ALTER TABLE census_private.listing ADD needs text[];
ALTER TABLE census_load.listing ADD needs text[];

-- For a claim by a folder: how many parts the folder's path has.
ALTER TABLE census_private.claim ADD depth smallint;
ALTER TABLE census_load.claim ADD depth smallint;

-- Several modules may share a folder.
ALTER TABLE census_private.folder DROP CONSTRAINT folder_pkey, ADD PRIMARY KEY (folder_id, installation_id);

ALTER TABLE census_private.file_name
    ADD named_by text, -- listed, copy or guess
    ADD content bytea, -- its build-id, else its stamp
    ADD rank smallint, -- of the files with one content, those with the lowest are the originals; NULL for a copy
    ADD own_ids uuid[], -- the installations whose own file it is, or is a copy of
    ADD original_ids uuid[]; -- for a copy: the installations that hold its originals
CREATE INDEX ON census_private.file_name (content, rank) WHERE rank IS NOT NULL;
CREATE INDEX ON census_private.file_name (content) WHERE named_by IS DISTINCT FROM 'listed';

-- Forgotten files keep this, since they are not named anew.
UPDATE census_private.file_name SET named_by = 'listed', own_ids = ARRAY(
    SELECT installation_id FROM census_private.claim JOIN census_private.installation USING (installation_id)
    WHERE file_id = file_name.file_id AND package = file_name.package)
WHERE package IS NOT NULL;

-- A container's file was named after the host's file of that path, though without a version.
WITH started AS (
    SELECT coalesce(file_id, id) AS file_id, in_container
    FROM (
        SELECT DISTINCT in_container, unnest(ARRAY[executable_id, set_id]) FROM census_private.run_context
    ) AS used (in_container, id)
    LEFT JOIN census_private.set_member ON set_id = id
),
marked AS (
    UPDATE census_private.file SET is_in_image = true
    WHERE owner_uid IS NULL AND path ~ '^/(usr|s?bin|lib(64)?)/'
        AND file_id IN (SELECT file_id FROM started GROUP BY file_id HAVING bool_and(in_container))
    RETURNING file_id
)
DELETE FROM census_private.claim WHERE file_id IN (TABLE marked);

-- Slurm's name for a task of an array, such as 200_4.
ALTER TABLE census_private.run_row ADD array_task text;
ALTER TABLE census_load.run ADD array_id text, ADD array_task text;
CREATE INDEX ON census_private.run_row (array_task) WHERE array_task IS NOT NULL;

-- So that 101 finds PBS's 101.server.
CREATE INDEX ON census_private.run_row (substring(job_id FROM '^[0-9]{1,20}')) WHERE job_id ~ '^[0-9]+[.[]';
