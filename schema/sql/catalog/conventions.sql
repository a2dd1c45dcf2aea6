-- How a site lays its software out. `libcensus catalog conventions` changes these defaults.
CREATE OR REPLACE VIEW census_private.default_convention (place, name, meaning, items) AS
VALUES
    (1, 'first_user_uid', 'Lower uids are system accounts. What those own is the site''s.', '{1000}'::text[]),
    (2, 'system_directories', 'The operating system: its origin is vendor, and --exclude-system leaves it out.',
     '{/bin, /sbin, /lib, /lib32, /lib64, /libexec, /etc, /usr/bin, /usr/sbin, /usr/lib, /usr/lib32, /usr/lib64,
       /usr/libexec, /usr/share, /usr/include}'),
    (3, 'vendor_directories', 'Other software whose origin is vendor.',
     '{/opt/cray*, /opt/hpe*, /opt/intel*, /opt/nvidia*, /opt/rocm*, /opt/amd*, /opt/AMD*, /opt/arm*, /opt/ibm*,
       /opt/mellanox*, /usr/local/cuda*}'),
    (4, 'home_directories', 'What lies in these is a user''s, unless the module map or a pattern lists it.',
     '{home, home[0-9], home[0-9][0-9], home[0-9][0-9][0-9], home[0-9][0-9][0-9][0-9], users, root}'),
    (5, 'site_directories', 'What lies in these is the site''s, whoever owns it.',
     '{/opt, /usr/local, /sw, /soft, /software, /app, /apps, /appl, /cvmfs}'),
    (6, 'runtime_libraries', 'What --exclude-runtimes leaves out, by the name without .so or .a.',
     '{ld, ld-linux*, libc, libc_nonshared, libm, libmvec, libdl, librt, libutil, libpthread, libgcc, libgcc_s, libgcc_eh,
       libstdc++, libc++, libc++abi, libgfortran, libquadmath, libgomp, libomp, libomp5, libiomp, libiomp5, libatomic,
       libunwind, libimf, libsvml, libintlc, libirng, libirc, libifcore, libifcoremt, libifport, libnvc, libnvf, libnvomp,
       libnvcpumath, libnvhpcatm, libflang*, libpgmath, libclang_rt.*, libf, libfi, libu, libmodules, libcraymath, libcsup,
       libmpi, libmpicxx, libmpifort, libmpi_*, libmpich, libmpichcxx, libmpichfort, libmpich_*, libopen-pal, libopen-rte,
       libpmi, libpmix, libpmi2, libpals, libfabric, libuc[mpst], libhwloc}'),
    (7, 'runtime_packages', 'The packages that --exclude-runtimes leaves out. Letter case does not count.',
     '{gcc, gcccore, gcc-runtime, llvm, cce, aocc, nvhpc, intel-compilers, intel-oneapi-compilers, intel-oneapi-runtime,
       intel-oneapi-mpi, mpich, cray-mpich, openmpi, mvapich, mvapich2, impi, ucx, pmix, libfabric}'),
    (8, 'temporary_directories', 'Once their runs are pruned, the many programs and scripts in one of these count as one.',
     '{tmp, /dev/shm, .snakemake, work/[0-9abcdef][0-9abcdef], cromwell-executions, runinfo, go-build*, CMakeTmp, CMakeScratch}');

-- Those in force. The site's lines with "=" replace a default, and those with "+=" add to it.
CREATE OR REPLACE VIEW census_private.convention AS
SELECT place, name, meaning,
    CASE WHEN NOT EXISTS (SELECT FROM census_private.site_convention WHERE name = usual.name AND NOT is_addition)
        THEN items
    END || ARRAY(
        SELECT item FROM census_private.site_convention AS own, unnest(own.items) WITH ORDINALITY AS listed (item, number)
        WHERE name = usual.name
        ORDER BY line, number
    ) AS items
FROM census_private.default_convention AS usual;

-- A pattern has * and ?, which match no slash, and sets like [0-9].
CREATE OR REPLACE FUNCTION census_private.expression_of(pattern text) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT replace(replace(regexp_replace(pattern, '[\\^$.|+(){}]', '\\\&', 'g'), '?', '[^/]'), '*', '[^/]*')
$$;

-- Matches the names that a convention lists.
CREATE OR REPLACE FUNCTION census_private.names_expression(wanted text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT '^(?:' || coalesce(string_agg(census_private.expression_of(
        CASE WHEN name = 'runtime_packages' THEN translate(lower(item), '_.', '--') ELSE item END), '|'), '/') || ')$'
    FROM census_private.convention, unnest(items) AS item WHERE name = wanted
$$;

-- Matches the paths in the directories that a convention lists. One without a slash in front may stand at any depth.
CREATE OR REPLACE FUNCTION census_private.directories_expression(wanted text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT '(?:' || coalesce(string_agg(
        CASE WHEN item LIKE '/%' THEN '^' ELSE '/' END || census_private.expression_of(rtrim(item, '/')), '|'), '^$') || ')/'
    FROM census_private.convention, unnest(items) AS item WHERE name = wanted
$$;

-- Names the first line of the site's file that makes no sense; else NULL.
CREATE OR REPLACE FUNCTION census_private.mistake_in_conventions() RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('line %s: %s', line, mistake)
    FROM census_private.site_convention AS own
    LEFT JOIN census_private.convention AS in_force USING (name)
    CROSS JOIN LATERAL (
        SELECT CASE
            WHEN in_force.name IS NULL THEN format('unknown name ''%s''; use %s', name, (
                SELECT string_agg(usual.name, ', ' ORDER BY place) FROM census_private.default_convention AS usual))
            WHEN name = 'first_user_uid' AND array_to_string(in_force.items, ' ') !~ '^[1-9][0-9]{0,9}$'
                THEN 'write first_user_uid once, with = and one whole number above 0'
            WHEN name = 'runtime_libraries' AND array_to_string(own.items, ' ') ~ '/|[.](so|a)\M'
                THEN 'write a library without its directory and suffix, as in libfoo'
            WHEN name LIKE '%directories' AND array_to_string(own.items, ' ') ~ '(^| )[~$]|:/'
                THEN 'write each directory out, with blanks between them and without ~ or a variable'
            ELSE (
                SELECT format('''%s'' is no pattern; it may hold *, ?, sets like [abc], and the ranges [0-9], [a-z] and [A-Z]', min(item))
                FROM unnest(own.items) AS item
                WHERE item !~ '^([^][]|\[(0-9|a-z|A-Z|[0-9A-Za-z])+\])+$' OR item ~ '^/+$|[*][*]'
                HAVING count(*) > 0)
        END
    ) AS found (mistake)
    WHERE mistake IS NOT NULL
    ORDER BY line
    LIMIT 1
$$;

-- Writes the conventions into functions. Those read no table, so they can be inlined in any user's query.
CREATE OR REPLACE PROCEDURE census_private.apply_conventions()
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    definition constant text :=
        'CREATE OR REPLACE FUNCTION census_private.%s LANGUAGE sql IMMUTABLE PARALLEL SAFE AS %L';
    mistake constant text := census_private.mistake_in_conventions();
BEGIN
    IF mistake IS NOT NULL THEN
        RAISE '%', mistake;
    END IF;

    -- A system package's prefix is the root.
    EXECUTE format(definition, 'is_system(path text) RETURNS boolean', format(
        'SELECT path ~ %L', '^//?$|' || census_private.directories_expression('system_directories')));

    EXECUTE format(definition, 'is_system_account(uid bigint) RETURNS boolean', format(
        'SELECT uid < %s', (SELECT items[1] FROM census_private.convention WHERE name = 'first_user_uid')));

    -- `package_key` is as name_key gives it.
    EXECUTE format(definition, 'is_runtime(stem text, package_key text) RETURNS boolean', format(
        'SELECT stem ~ %L OR coalesce(package_key ~ %L, false)',
        census_private.names_expression('runtime_libraries'), census_private.names_expression('runtime_packages')));

    -- Who installed it. `is_staffs` is for the owner: a system account, or one of the staff.
    EXECUTE format(
        definition, 'origin_of(path text, is_system boolean, is_listed_by_site boolean, is_staffs boolean) RETURNS text',
        format($body$
            SELECT CASE
                WHEN is_system OR path ~ %L THEN 'vendor'
                WHEN is_listed_by_site THEN 'site'
                WHEN path ~ %L THEN 'user'
                WHEN is_staffs OR path ~ %L THEN 'site'
                ELSE 'user'
            END
        $body$,
        census_private.directories_expression('vendor_directories'),
        census_private.directories_expression('home_directories'),
        census_private.directories_expression('site_directories')));
END
$$;

CALL census_private.apply_conventions();
