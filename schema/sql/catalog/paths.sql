-- What a path tells by itself.

CREATE OR REPLACE FUNCTION census_private.directory_of(path text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT left(path, -strpos(reverse(path), '/'))
$$;

-- libz, for libz.a, libz.so.1.3 and a wheel's libz-0123abcd.so.1 alike.
CREATE OR REPLACE FUNCTION census_private.stem_of(path text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT regexp_replace(substring(path FROM '[^/]*$'),
                          '(?:-[0-9a-f]{8})*(?:[-.][0-9]+(?:\.[0-9]+)+)?\.(?:so(?:\.[^/]*)?|a)$', '')
$$;

-- Schedulers run a copy of each job's script under a name of its own.
CREATE OR REPLACE FUNCTION census_private.script_without_job(script text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN script LIKE '%/slurm\_script' THEN regexp_replace(script, '/job[0-9]+/', '/job*/')
        WHEN script ~ '/(mom_priv/jobs|\.lsbatch|job_scripts)/|/flux-script-'
            THEN regexp_replace(script, '(/(mom_priv/jobs|\.lsbatch|job_scripts)/|/flux-script-).*', '\1*')
        ELSE script
    END
$$;

-- One that `db forget` has put in the place of a private one.
CREATE OR REPLACE FUNCTION census_private.is_forgotten(path text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT path ~ '^/home/forgotten-[0-9a-f]{8}/'
$$;

CREATE OR REPLACE FUNCTION census_private.gpu_runtime_of(stem text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN stem NOT LIKE 'lib%' THEN NULL
        WHEN stem ~ '^libcuda(rt(_static)?)?$' THEN 'CUDA'
        WHEN stem ~ '^lib(amdhip64|hsa-runtime64)$' THEN 'ROCm'
        WHEN stem ~ '^lib(ze_loader|sycl)$' THEN 'oneAPI'
        WHEN stem = 'libOpenCL' THEN 'OpenCL'
    END
$$;

-- One of the programs of libcensus itself.
CREATE OR REPLACE FUNCTION census_private.is_libcensus(path text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT path LIKE '%/bin/libcensus' OR path LIKE '%/bin/linkstamp' OR path LIKE '%/lib/libcensus/%'
$$;
