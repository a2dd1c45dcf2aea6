-- Runs for which a load has libraries or times but no start, each with its stored row if it has one.
CREATE OR REPLACE VIEW census_private.staged_without_start AS
SELECT run_id, (
    SELECT run_row FROM census_private.run_row WHERE run_id = later.run_id AND day = later.day
) AS start
FROM (
    SELECT run_id, day FROM census_load.run_dlopen
    UNION SELECT run_id, day FROM census_load.run_time
    EXCEPT SELECT run_id, day FROM census_load.run
) AS later
OFFSET 0;
