-- Runs for which a load has libraries but no start, each with its stored row if it has one.
CREATE OR REPLACE VIEW census_private.staged_without_start AS
SELECT (
    SELECT run FROM census_private.run WHERE run_id = later.run_id AND day = later.day
) AS start
FROM (
    SELECT run_id, day FROM census_load.run_dlopen
    EXCEPT SELECT run_id, day FROM census_load.run
) AS later
OFFSET 0;
