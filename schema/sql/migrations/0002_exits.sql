-- What the `exit` level adds, summed over a run's processes. A row may arrive before its run.
CREATE TABLE census_private.run_exit (
    exits bigint NOT NULL,
    failures bigint NOT NULL,
    seconds double precision NOT NULL,
    cpu_seconds double precision NOT NULL,
    peak_memory bigint,
    exit_status integer NOT NULL, -- the highest
    day date,
    run_id uuid,
    PRIMARY KEY (run_id, day)
) PARTITION BY RANGE (day);

CREATE UNLOGGED TABLE census_load.run_exit (LIKE census_private.run_exit);
