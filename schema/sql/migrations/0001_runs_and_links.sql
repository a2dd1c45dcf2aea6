-- The tables of runs and links, and the staging tables that collectors fill.
-- Every id is computed by the collector, so that ids agree between servers.

CREATE SCHEMA census;
COMMENT ON SCHEMA census IS 'The views of libcensus. They are its public interface.';

CREATE SCHEMA census_load;
COMMENT ON SCHEMA census_load IS 'Where collectors hand their records in.';

-- How much of each spool segment is loaded. It moves in the transaction that loads the rows.
CREATE TABLE census_private.segment (
    segment_id uuid PRIMARY KEY,
    loaded_bytes bigint NOT NULL,
    loaded_at timestamptz NOT NULL
);

-- An executable, shared object or archive: a path, and the ids that it had there.
CREATE TABLE census_private.file (
    file_id uuid PRIMARY KEY,
    stamp_id uuid,
    owner_uid bigint, -- as a collector first saw it
    path text NOT NULL,
    build_id bytea
);

-- A set of libraries is stored once, however many runs and links have it.
CREATE TABLE census_private.set_member (
    set_id uuid,
    file_id uuid,
    evidence text, -- for links only
    PRIMARY KEY (set_id, file_id)
);

CREATE TABLE census_private.environment (
    environment_id uuid PRIMARY KEY,
    modules text[],
    variables jsonb
);

-- Like processes of one UTC day.
CREATE TABLE census_private.run (
    started_at timestamptz NOT NULL,
    last_started_at timestamptz NOT NULL,
    processes bigint NOT NULL,
    launches bigint NOT NULL,
    uid bigint NOT NULL,
    day date NOT NULL,
    run_id uuid NOT NULL,
    executable_id uuid NOT NULL,
    set_id uuid, -- the start-up libraries
    environment_id uuid,
    is_partial boolean NOT NULL,
    in_container boolean NOT NULL,
    cluster text NOT NULL,
    host text,
    username text NOT NULL,
    job_id text,
    step text,
    account text,
    queue text,
    script text,
    command text,
    directory text,
    PRIMARY KEY (run_id, day)
) PARTITION BY RANGE (day);

-- Libraries that a run loaded later: the union of its sets. A row may arrive before its run.
CREATE TABLE census_private.run_dlopen (
    day date,
    run_id uuid,
    set_id uuid,
    PRIMARY KEY (run_id, set_id, day)
) PARTITION BY RANGE (day);

-- Not partitioned: a binary runs for years after its link, and must find that by one look-up.
CREATE TABLE census_private.link (
    linked_at timestamptz NOT NULL,
    uid bigint NOT NULL,
    exit_status integer NOT NULL,
    link_id uuid PRIMARY KEY,
    stamp_id uuid,
    archive_set_id uuid,
    shared_set_id uuid,
    environment_id uuid,
    cluster text NOT NULL,
    host text,
    username text NOT NULL,
    job_id text,
    directory text,
    output text NOT NULL,
    build_id bytea,
    kind text,
    linker text,
    compiler text
);
CREATE INDEX ON census_private.link (stamp_id);

-- What could not be loaded. A whole record is kept whole; of damaged bytes, the first 64 KiB.
CREATE TABLE census_private.set_aside (
    segment_id uuid,
    at_byte bigint,
    size bigint NOT NULL,
    uid bigint NOT NULL,
    cluster text NOT NULL,
    reason text NOT NULL,
    content bytea NOT NULL,
    set_aside_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (segment_id, at_byte)
);

-- A load fills these and empties them again in one transaction, so none sees another's rows.
CREATE UNLOGGED TABLE census_load.segment (
    segment_id uuid NOT NULL,
    from_byte bigint NOT NULL,
    to_byte bigint NOT NULL
);
CREATE UNLOGGED TABLE census_load.file (LIKE census_private.file);
CREATE UNLOGGED TABLE census_load.set_member (LIKE census_private.set_member);
CREATE UNLOGGED TABLE census_load.environment (LIKE census_private.environment);
CREATE UNLOGGED TABLE census_load.run (LIKE census_private.run);
CREATE UNLOGGED TABLE census_load.run_dlopen (LIKE census_private.run_dlopen);
CREATE UNLOGGED TABLE census_load.link (LIKE census_private.link);
CREATE UNLOGGED TABLE census_load.set_aside (LIKE census_private.set_aside INCLUDING DEFAULTS);
