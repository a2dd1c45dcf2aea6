-- One rule for who sees which rows; locks that users cannot take; upkeep in steps; files named later.

CREATE SCHEMA census_access;
COMMENT ON SCHEMA census_access IS 'Who may see which rows. Everyone may call these functions.';

CREATE SCHEMA census_body;
COMMENT ON SCHEMA census_body IS 'What each view of the schema census selects.';

-- These stay empty. Any role may take an advisory lock, but only the owner can lock these.
CREATE TABLE census_private.upkeep_lock ();
CREATE TABLE census_private.load_lock ();
CREATE TABLE census_private.trace_lock ();

-- What many runs share: user, program, libraries, environment and account.
ALTER TABLE census_private.setting RENAME TO run_context;
ALTER TABLE census_private.run_context RENAME setting_id TO context_id;
ALTER TABLE census_private.run_row RENAME setting_id TO context_id;
ALTER TYPE census_private.run_change RENAME ATTRIBUTE setting_id TO context_id;
ALTER TABLE IF EXISTS census_private.run RENAME setting_id TO context_id;
ALTER TABLE IF EXISTS census_source.run RENAME setting_id TO context_id;

-- So that a user's runs are found, and upkeep sees at once whether a row is still referred to.
CREATE INDEX ON census_private.run_row (context_id);
CREATE INDEX ON census_private.run_context (environment_id) WHERE environment_id IS NOT NULL;
CREATE INDEX ON census_private.link (environment_id) WHERE environment_id IS NOT NULL;
CREATE INDEX ON census_private.claim (installation_id);

-- So that a workload's latest run is found.
CREATE INDEX ON census_private.usage_day (workload_id, day);

-- What `libcensus catalog conventions` has changed of the built-in ones.
CREATE TABLE census_private.site_convention (
    line integer PRIMARY KEY,
    name text NOT NULL,
    is_addition boolean NOT NULL,
    items text[] NOT NULL
);

-- Two states that stood in a size and in a message get a column each.
ALTER TABLE census_private.set_aside ADD kind text;
ALTER TABLE census_load.set_aside ADD kind text;
ALTER TABLE census_private.segment ADD is_imported_record boolean NOT NULL DEFAULT false;
ALTER TABLE census_load.segment ADD is_imported_record boolean;
CREATE FUNCTION census_private.kind_before_schema_8(size bigint, reason text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN size = 0 THEN 'dropped' WHEN reason LIKE '%unknown to this collector' THEN 'too new' ELSE 'bad' END
$$;
UPDATE census_private.set_aside SET kind = census_private.kind_before_schema_8(size, reason);
ALTER TABLE census_private.set_aside ALTER kind SET NOT NULL;
UPDATE census_private.segment SET is_imported_record = true WHERE loaded_bytes = 1;

-- Each change of the catalogue counts the first up. The second follows once all files are renamed.
ALTER TABLE census_private.site
    ADD catalog_version bigint NOT NULL DEFAULT 0,
    ADD named_version bigint NOT NULL DEFAULT 0;

-- Each run whose start has not arrived now has a row here, which says whose it is.
ALTER TABLE census_private.early_time ADD uid bigint;
ALTER TABLE census_load.run_time ADD uid bigint;

-- A start precedes its time in one spool. Those that have not come by now were left out by policy.
DELETE FROM census_private.early_time WHERE day < current_date - 7;

-- The people whom `db forget` has begun, and not finished, to forget.
CREATE TABLE census_private.forgetting (
    person text PRIMARY KEY,
    salt text NOT NULL,
    uids bigint[] NOT NULL,
    directories text[] NOT NULL
);

-- The files that were loaded by their path alone, since their file server did not answer.
CREATE TABLE census_private.postponed_file (
    file_id uuid PRIMARY KEY,
    cluster text NOT NULL
);
CREATE UNLOGGED TABLE census_load.postponed_file (LIKE census_private.postponed_file);
CREATE UNLOGGED TABLE census_load.examined_file (file_id uuid NOT NULL);

DROP VIEW IF EXISTS census_private.staged_without_start;
DROP FUNCTION IF EXISTS
    census_private.caller_sees_all(),
    census_private.drop_unused_settings(),
    census_private.forget(text, text),
    census_private.name_all_files(),
    census_private.private_files(text, bigint[]),
    census_private.prune(date, date),
    census_private.replace_name(text, text),
    census_private.uids_of(text);
DROP PROCEDURE IF EXISTS census_private.describe(regclass, text, text);
