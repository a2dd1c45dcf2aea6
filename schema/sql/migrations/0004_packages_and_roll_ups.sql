-- The catalogue that names files, and the roll-ups that reports read in place of runs.

ALTER TABLE census_private.file ADD soname text;
ALTER TABLE census_load.file ADD soname text;
ALTER TABLE census_load.run ADD script_id uuid;

CREATE INDEX ON census_private.file (build_id) WHERE build_id IS NOT NULL;
CREATE INDEX ON census_private.file USING hash (path);

-- It has one row.
CREATE TABLE census_private.site (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    is_sample boolean NOT NULL DEFAULT false,
    secret bytea NOT NULL -- the key of pseudonyms
);

-- The catalogue.

-- One version of a package in one place, as one source knows it.
CREATE TABLE census_private.installation (
    installation_id uuid PRIMARY KEY,
    owner_uid bigint,
    source text NOT NULL,
    package text NOT NULL,
    version text,
    prefix text NOT NULL,
    project text, -- another name that it goes by, such as that of its source package
    module text
);

-- Several sources may claim a file.
CREATE TABLE census_private.claim (
    file_id uuid,
    installation_id uuid,
    is_fixed boolean NOT NULL DEFAULT true, -- read from the disk; the others follow the catalogue
    PRIMARY KEY (file_id, installation_id)
);

-- A folder that belongs to an installation, with all that lies below it.
CREATE TABLE census_private.folder (
    folder_id uuid, -- of its path
    source text,
    installation_id uuid NOT NULL,
    PRIMARY KEY (folder_id, source)
);

-- The site's patterns. The first group of an expression is the prefix.
CREATE TABLE census_private.path_pattern (
    place integer PRIMARY KEY,
    expression text NOT NULL,
    package_group integer,
    version_group integer,
    package text,
    version text
);

-- What the latest scan, or Lmod's latest map, found installed.
CREATE TABLE census_private.listing (
    cluster_id uuid,
    installation_id uuid,
    listed_at timestamptz NOT NULL,
    content text, -- the best kind of file in it: binary, script, import or headers; NULL if unknown
    PRIMARY KEY (cluster_id, installation_id)
);

-- The files that the latest scan found.
CREATE TABLE census_private.scanned (
    cluster_id uuid,
    file_id uuid,
    scanned_at timestamptz NOT NULL,
    cluster text NOT NULL,
    owner text NOT NULL,
    kind text NOT NULL, -- that of a link; or archive, script, import, headers or nothing
    needed text[], -- those that were not found
    shared_set_id uuid,
    unit_set_id uuid,
    PRIMARY KEY (file_id, cluster_id)
);

-- What follows from a file's path and claims. There is a row for each file.
CREATE TABLE census_private.file_name (
    file_id uuid PRIMARY KEY,
    is_system boolean NOT NULL,
    is_runtime boolean NOT NULL,
    is_bundled boolean NOT NULL, -- a wheel's own copy of a library
    origin text NOT NULL,
    stem text NOT NULL, -- libz, for libz.a and libz.so.1.3 alike
    package text,
    version text,
    project text,
    gpu_runtime text
);

CREATE TABLE census_private.staff (
    username text PRIMARY KEY,
    uid bigint
);

CREATE TABLE census_private.account_field (
    account text PRIMARY KEY,
    field text NOT NULL
);

CREATE TABLE census_private.flag (
    flag_id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    flagged_at timestamptz NOT NULL DEFAULT now(),
    kind text NOT NULL, -- package, compiler, soname or build-id
    name text NOT NULL,
    versions text, -- as typed
    lowest text COLLATE "C", -- keys of versions: from `lowest` up to, but without, `beyond`
    beyond text COLLATE "C",
    status text NOT NULL,
    note text
);

-- The roll-ups.

-- All that reports tell runs apart by, but for the day.
CREATE TABLE census_private.workload (
    workload_id uuid PRIMARY KEY,
    executable_id uuid NOT NULL,
    script_id uuid,
    set_id uuid,
    late_set_id uuid, -- what was loaded later; each member's evidence is its linkage
    uid bigint NOT NULL,
    in_job boolean NOT NULL,
    cluster text NOT NULL,
    username text NOT NULL,
    account text,
    script text,
    modules text[]
);

CREATE TABLE census_private.usage_day (
    processes bigint NOT NULL,
    launches bigint NOT NULL,
    timed_launches bigint NOT NULL,
    core_hours double precision,
    last_started_at timestamptz NOT NULL,
    day date,
    workload_id uuid,
    PRIMARY KEY (day, workload_id)
) WITH (fillfactor = 90);

-- Counts of jobs do not add up over workloads. So jobs are counted by the mix of them that they ran.
CREATE TABLE census_private.job_group (
    jobs bigint NOT NULL,
    first_day date NOT NULL,
    last_day date NOT NULL,
    group_id bigint PRIMARY KEY,
    mix_id uuid NOT NULL,
    mix uuid[] NOT NULL
) WITH (fillfactor = 90);

CREATE TABLE census_private.job (
    job_key bigint PRIMARY KEY,
    group_id bigint NOT NULL
);

-- Jobs that ran one program with different libraries, whose ranks may therefore differ.
CREATE TABLE census_private.uneven_job (
    job_key bigint,
    day date,
    cluster text NOT NULL,
    username text NOT NULL,
    job_id text NOT NULL,
    PRIMARY KEY (job_key, day)
);

CREATE TABLE census_private.node (
    node_id uuid PRIMARY KEY,
    cluster text NOT NULL,
    host text
);

CREATE TABLE census_private.node_day (
    launches bigint NOT NULL,
    partial_launches bigint NOT NULL,
    day date,
    node_id uuid,
    PRIMARY KEY (day, node_id)
) WITH (fillfactor = 90);

-- What passes between the steps of a load.

CREATE TYPE census_private.run_change AS (
    run_id uuid, day date, last_started_at timestamptz,
    processes bigint, launches bigint, added_processes bigint, added_launches bigint,
    core_hours double precision, added_core_hours double precision,
    is_partial boolean, setting_id bigint, cluster text, host text, job_id text, script text
);

CREATE TYPE census_private.usage_change AS (
    workload census_private.workload, day date, processes bigint, launches bigint,
    timed_launches bigint, core_hours double precision, last_started_at timestamptz, job_ids text[]
);

CREATE TYPE census_private.job_change AS (
    job_key bigint, group_id bigint, first_day date, last_day date, mix uuid[],
    cluster text, username text, job_id text
);

CREATE UNLOGGED TABLE census_load.installation (LIKE census_private.installation);
CREATE UNLOGGED TABLE census_load.claim (LIKE census_private.claim INCLUDING DEFAULTS);

-- These two are filled by `libcensus catalog`, and not by collectors.
CREATE UNLOGGED TABLE census_load.listing (
    installation_id uuid NOT NULL,
    content text,
    folder text -- one that is all its own
);
CREATE UNLOGGED TABLE census_load.scanned (
    file_id uuid NOT NULL,
    owner text NOT NULL,
    kind text NOT NULL,
    needed text[], -- those that were not found
    shared_set_id uuid,
    unit_set_id uuid
);
