-- What a path tells by itself.

-- Part of the operating system.
CREATE OR REPLACE FUNCTION census_private.is_system(path text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT path ~ '^/($|/$|(usr/)?(s?bin|lib(32|64|exec)?)/|usr/(share|include)/|etc/)'
$$;

-- Who installed it. `is_staffs` is for the owner: root, a system account or one of the staff.
CREATE OR REPLACE FUNCTION census_private.origin_of(
    path text, is_system boolean, is_listed_by_site boolean, is_staffs boolean
) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN is_system
            OR path ~ '^/(opt/(cray|hpe|intel|nvidia|rocm|amd|AMD|arm|ibm|mellanox)|usr/local/cuda)' THEN 'vendor'
        WHEN is_listed_by_site THEN 'site'
        WHEN path ~ '/(home[0-9]*|users|root)/' THEN 'user'
        WHEN is_staffs OR path ~ '^/(opt|usr/local|sw|soft|software|apps?|appl|cvmfs)/' THEN 'site'
        ELSE 'user'
    END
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
