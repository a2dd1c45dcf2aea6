-- The images of containers.
ALTER TABLE census_load.run ADD image text;
ALTER TABLE census_private.run_context ADD image text;
ALTER TABLE census_private.workload ADD image text;

-- Each server joins its own workloads with their programs, and so these views lose columns.
-- catch_up.sql drops this schema, once no view reads it.
CREATE SCHEMA IF NOT EXISTS census_retired;
ALTER VIEW IF EXISTS census_private.admitted_workload SET SCHEMA census_retired;
ALTER VIEW IF EXISTS census_private.asked_workload SET SCHEMA census_retired;
ALTER VIEW IF EXISTS census_private.asked_usage SET SCHEMA census_retired;
ALTER VIEW IF EXISTS census_private.period_usage SET SCHEMA census_retired;
DROP FUNCTION IF EXISTS census_private.name_as_copy(census_private.file, text[]);

CREATE INDEX ON census_private.link (link_id) WHERE kind = 'shared';
