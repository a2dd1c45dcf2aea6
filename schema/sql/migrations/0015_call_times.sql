-- The times that `libcensus run --time` measures. All three are NULL where no call was timed.
ALTER TABLE census_private.run_function ADD timed_calls bigint, ADD nanoseconds bigint, ADD own_nanoseconds bigint;
ALTER TABLE census_load.run_function ADD timed_calls bigint, ADD nanoseconds bigint, ADD own_nanoseconds bigint;
