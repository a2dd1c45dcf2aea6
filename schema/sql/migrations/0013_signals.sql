-- A collector, a backtrace or the scheduler may tell how a process ended, and none of them measures its time.
DO $$
DECLARE
    schema text;
BEGIN
    FOREACH schema IN ARRAY '{census_private, census_load}'::text[] LOOP
        EXECUTE format($table$
            ALTER TABLE %I.run_exit
                ALTER seconds DROP NOT NULL, ALTER cpu_seconds DROP NOT NULL, ALTER exit_status DROP NOT NULL,
                ADD signal integer, -- the worst
                ADD signals bigint, -- how many processes a collector saw end by a signal
                ADD crashes bigint, -- how many of those signals were of a crash
                ADD backtraces bigint, -- how many processes told of their own crash
                ADD library text, ADD function text, ADD frames text[] -- of one of those
        $table$, schema);
    END LOOP;
END
$$;

-- How the scheduler says that a step ended, for the runs of a step that had only one program.
ALTER TABLE census_private.run_exit ADD step_status integer, ADD step_signal integer;

-- Whether it has ever run as a service, which times processes; NULL from one before schema 13.
ALTER TABLE census_private.collector ADD is_service boolean;
ALTER TABLE census_load.collector ADD is_service boolean;

-- What the scheduler's accounting says of a job that has runs.
CREATE TABLE census_private.job_state (
    job_id text NOT NULL,
    cluster text NOT NULL,
    username text NOT NULL,
    day date NOT NULL, -- of its first run, since a scheduler's ids come round again
    state text NOT NULL,
    cores integer,
    exit_status integer,
    PRIMARY KEY (job_id, cluster, username, day)
);

-- It returns more columns now. The views that read it are made again.
DROP FUNCTION IF EXISTS census_source.job_runs CASCADE;
