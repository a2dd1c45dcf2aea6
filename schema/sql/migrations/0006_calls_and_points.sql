-- What detailed processes add to their run. A row may arrive before its run.

CREATE TABLE census_private.run_detail (
    processes bigint NOT NULL, -- that have reported, without their forked children
    day date,
    run_id uuid,
    is_partial boolean NOT NULL,
    counts_all boolean NOT NULL,
    PRIMARY KEY (run_id, day)
) PARTITION BY RANGE (day);

CREATE TABLE census_private.run_function (
    processes bigint NOT NULL, -- that had it bound
    calls bigint,
    least_calls bigint, -- of those
    most_calls bigint,
    day date,
    run_id uuid,
    function_id uuid,
    file_id uuid,
    was_called boolean NOT NULL,
    PRIMARY KEY (run_id, day, function_id, file_id)
) PARTITION BY RANGE (day);

CREATE TABLE census_private.run_point (
    count bigint NOT NULL,
    numbers bigint NOT NULL,
    sum double precision NOT NULL,
    least_number double precision,
    most_number double precision,
    day date,
    run_id uuid,
    has_more_texts boolean NOT NULL,
    point text,
    texts text[],
    PRIMARY KEY (run_id, day, point)
) PARTITION BY RANGE (day);

CREATE UNLOGGED TABLE census_load.run_detail (LIKE census_private.run_detail);
CREATE UNLOGGED TABLE census_load.run_function (LIKE census_private.run_function);
CREATE UNLOGGED TABLE census_load.run_point (LIKE census_private.run_point);
