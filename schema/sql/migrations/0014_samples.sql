-- What `libcensus profile` adds to a run. A row may arrive before its run.
CREATE TABLE census_private.run_profile (
    samples bigint NOT NULL,
    cpu_seconds double precision NOT NULL,
    threaded_seconds double precision NOT NULL, -- of processes in which several threads worked
    observed_seconds double precision NOT NULL, -- elapsed while the sampling was on, summed over processes
    day date,
    run_id uuid,
    gpu smallint NOT NULL, -- 0 has no CUDA, 1 has it and NVML did not tell, 2 has it and used no GPU, 3 used one
    has_mpi boolean NOT NULL,
    cuda_architectures text[],
    PRIMARY KEY (run_id, day)
) PARTITION BY RANGE (day);

-- Its time in one library, for each API family.
CREATE TABLE census_private.run_sample (
    samples bigint NOT NULL,
    cpu_seconds double precision NOT NULL,
    scalar real NOT NULL, sse real NOT NULL, avx2 real NOT NULL, avx512 real NOT NULL, neon real NOT NULL, sve real NOT NULL, -- seconds
    day date,
    run_id uuid,
    file_id uuid, -- all zeros for what is in no file
    is_unsplit boolean NOT NULL, -- some of it may be of archives inside the file
    name text, -- the family, or empty; without a file, such as [kernel]
    PRIMARY KEY (run_id, day, file_id, name)
) PARTITION BY RANGE (day);

CREATE UNLOGGED TABLE census_load.run_profile (LIKE census_private.run_profile, load_id bigint NOT NULL DEFAULT txid_current());
CREATE UNLOGGED TABLE census_load.run_sample (LIKE census_private.run_sample, load_id bigint NOT NULL DEFAULT txid_current());
ALTER TABLE census_load.run_sample ALTER file_id DROP NOT NULL, ALTER name DROP NOT NULL;
CREATE INDEX ON census_load.run_profile (load_id);
CREATE INDEX ON census_load.run_sample (load_id);
