-- Smaller rows for runs, their times, the collectors' signs of life, and shards.

-- catch_up.sql moves its rows, once no view reads it. A view then has its name.
ALTER TABLE census_private.run RENAME TO unconverted_run;

-- What many runs have in common.
CREATE TABLE census_private.setting (
    setting_id bigint PRIMARY KEY,
    uid bigint NOT NULL,
    executable_id uuid NOT NULL,
    set_id uuid, -- the start-up libraries
    environment_id uuid,
    script_id uuid,
    in_container boolean NOT NULL,
    cluster text NOT NULL,
    username text NOT NULL,
    account text,
    queue text
);

-- Like processes of one UTC day. In this order, its columns need no padding.
CREATE TABLE census_private.run_row (
    started_at timestamptz NOT NULL,
    last_started_at timestamptz NOT NULL,
    processes bigint NOT NULL,
    launches bigint NOT NULL,
    setting_id bigint NOT NULL,
    seconds double precision,
    core_hours double precision,
    day date NOT NULL,
    run_id uuid NOT NULL,
    is_partial boolean NOT NULL,
    host text,
    job_id text,
    step text,
    script text,
    command text,
    directory text,
    PRIMARY KEY (run_id, day)
) PARTITION BY RANGE (day);

-- Bloom filters take 2 bytes a row. A B-tree takes 30, and limits the length of a key.
DO $$
BEGIN
    IF current_setting('server_version_num')::integer >= 140000 THEN
        -- As a string, since PostgreSQL 12 cannot parse it.
        EXECUTE 'CREATE INDEX ON census_private.run_row
            USING brin (job_id text_bloom_ops (n_distinct_per_range = 1500, false_positive_rate = 0.001))
            WITH (pages_per_range = 32, autosummarize = on)';
    ELSE
        CREATE INDEX ON census_private.run_row (job_id) WHERE octet_length(job_id) <= 255;
    END IF;
END
$$;

-- Times that have arrived before their run.
CREATE TABLE census_private.early_time (
    run_id uuid NOT NULL,
    day date NOT NULL,
    seconds double precision,
    core_hours double precision
);
CREATE INDEX ON census_private.early_time (run_id);
CREATE UNLOGGED TABLE census_load.run_time (LIKE census_private.early_time);

CREATE TABLE census_private.collector (
    collector_id uuid PRIMARY KEY,
    heard_at timestamptz NOT NULL DEFAULT now(),
    backlog_bytes bigint NOT NULL,
    lag_seconds bigint NOT NULL,
    cluster text NOT NULL,
    host text NOT NULL,
    version text NOT NULL
);
CREATE UNLOGGED TABLE census_load.collector (LIKE census_private.collector INCLUDING DEFAULTS);

-- Other servers, whose rows this one's views show too.
CREATE TABLE census_private.shard (
    name text PRIMARY KEY,
    identity uuid NOT NULL UNIQUE
);

CREATE SCHEMA census_source;
COMMENT ON SCHEMA census_source IS 'What the views read: each private table, with those of the shards.';

-- Every load empties these, so they are cleaned as soon as may be.
ALTER TABLE census_load.run SET (autovacuum_vacuum_cost_delay = 0, autovacuum_analyze_threshold = 2000000000);
ALTER TABLE census_load.run_dlopen SET (autovacuum_vacuum_cost_delay = 0);
ALTER TABLE census_load.run_time SET (autovacuum_vacuum_cost_delay = 0);
