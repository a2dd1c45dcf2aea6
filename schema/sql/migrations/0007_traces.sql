-- The repository of OTF2 traces. It is there whether or not a build can read them.

-- What made a trace: the files that its run used, and its compilers. It outlasts the run's row.
CREATE TABLE census_private.trace_build (
    build_id uuid PRIMARY KEY,
    unit_set_id uuid,
    files uuid[] NOT NULL
);
CREATE INDEX ON census_private.trace_build USING gin (files);

CREATE TABLE census_private.trace (
    trace_id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    added_at timestamptz NOT NULL DEFAULT now(),
    last_used_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz NOT NULL CHECK (started_at BETWEEN '1800-01-01Z' AND '9999-01-01Z'),
    has_own_clock boolean NOT NULL, -- else the start follows from the anchor file's time
    is_public boolean NOT NULL DEFAULT false,
    is_waiting boolean NOT NULL DEFAULT false, -- for its job to be collected
    has_statistics boolean NOT NULL DEFAULT false,
    seconds double precision NOT NULL CHECK (seconds BETWEEN 0 AND 1e10),
    bytes bigint NOT NULL CHECK (bytes >= 0),
    events bigint NOT NULL,
    locations integer NOT NULL,
    processes integer NOT NULL,
    nodes integer NOT NULL,
    regions integer NOT NULL,
    name_set_id bigint, -- its functions: those entered, or without statistics those defined
    fingerprint uuid NOT NULL,
    run_id uuid,
    build_id uuid,
    owner text NOT NULL,
    shared_with text[] NOT NULL DEFAULT '{}',
    path text NOT NULL,
    store_name text UNIQUE, -- so that no row can claim another's copy
    paradigms text[] NOT NULL,
    tags text[] NOT NULL DEFAULT '{}',
    program text,
    creator text,
    description text,
    note text,
    licence text,
    cluster text,
    job_id text,
    UNIQUE (owner, fingerprint)
);
CREATE INDEX ON census_private.trace (owner) WHERE is_waiting;

-- What no search reads.
CREATE TABLE census_private.trace_content (
    trace_id integer PRIMARY KEY REFERENCES census_private.trace ON DELETE CASCADE,
    settings jsonb NOT NULL,
    system_tree text[] NOT NULL,
    files jsonb NOT NULL
);

CREATE TABLE census_private.trace_name (
    name_id bigint PRIMARY KEY,
    name text NOT NULL,
    bare_name text -- without the result and the parameters, where it has those
);

CREATE TABLE census_private.trace_name_set (
    name_id bigint,
    set_id bigint,
    PRIMARY KEY (name_id, set_id)
);
CREATE INDEX ON census_private.trace_name_set (set_id);

CREATE TABLE census_private.trace_function (
    trace_id integer REFERENCES census_private.trace ON DELETE CASCADE,
    name_id bigint,
    calls bigint NOT NULL,
    inclusive_seconds double precision NOT NULL,
    exclusive_seconds double precision NOT NULL,
    PRIMARY KEY (trace_id, name_id)
);

CREATE TABLE census_private.trace_metric (
    trace_id integer NOT NULL REFERENCES census_private.trace ON DELETE CASCADE,
    samples bigint NOT NULL,
    least_value double precision,
    most_value double precision,
    mean_value double precision,
    total double precision,
    metric text,
    unit text
);
CREATE INDEX ON census_private.trace_metric (trace_id);
