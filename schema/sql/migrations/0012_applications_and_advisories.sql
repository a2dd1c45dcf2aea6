-- For the reports on jobs.
CREATE INDEX ON census_private.link USING hash (job_id);
CREATE INDEX ON census_private.run_context (executable_id);
CREATE INDEX ON census_private.run_context (username);

-- The archives and well-known libraries that a scan has inferred to be inside a binary.
ALTER TABLE census_load.scanned ADD inferred_set_id uuid;
ALTER TABLE census_private.scanned ADD inferred_set_id uuid;
CREATE INDEX ON census_private.scanned (inferred_set_id) WHERE inferred_set_id IS NOT NULL;

-- An advisory has a flag for each package that it names.
ALTER TABLE census_private.flag ADD advisory text, ADD aliases text[];
CREATE UNIQUE INDEX ON census_private.flag (advisory, name) WHERE advisory IS NOT NULL;
CREATE INDEX ON census_private.flag (flag_id) WHERE advisory IS NULL;

-- When each advisory that was loaded had last been modified, so that an older copy does not replace it.
CREATE TABLE census_private.advisory (advisory text PRIMARY KEY, modified text COLLATE "C" NOT NULL);

-- The versions that such a flag means: those listed, or those with keys from `lowest` up to, but without, `beyond`.
CREATE TABLE census_private.affected (
    flag_id integer NOT NULL,
    scheme text NOT NULL, -- by whose rules versions compare
    release text, -- of a distribution
    name_key text NOT NULL,
    versions text[],
    lowest text COLLATE "C",
    beyond text COLLATE "C"
);
CREATE INDEX ON census_private.affected (name_key);

-- The flags of advisories that concern an installation. A row without a flag says that it has been compared with all.
CREATE TABLE census_private.advised (installation_id uuid NOT NULL, flag_id integer, is_in_range boolean);

-- One row for each value in a table of rules for applications.
CREATE TABLE census_private.application_rule (
    place integer NOT NULL,
    application text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    signature_id uuid, -- for a symbol or a string
    is_site boolean NOT NULL DEFAULT true
);

-- The signatures that a scanned file, or the output of a link, holds.
CREATE TABLE census_private.signature (holder_id uuid, signature_id uuid, PRIMARY KEY (holder_id, signature_id));
CREATE UNLOGGED TABLE census_load.signature (LIKE census_private.signature, load_id bigint NOT NULL DEFAULT txid_current());
CREATE INDEX ON census_load.signature (load_id);
