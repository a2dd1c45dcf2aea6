-- What the made-up centre has installed. The names are real, and all else is invented.

-- name: sample_software
UPDATE census_private.site SET is_sample = true;

-- From 0 to 1. It depends on the seed and its arguments alone, and so not on any plan.
CREATE FUNCTION pg_temp.chance(topic integer, key bigint) RETURNS double precision
LANGUAGE sql STABLE AS $$
    SELECT (hashint8extended(key, current_setting('census.sample_seed')::bigint * 100 + topic) & 4294967295)
        / 4294967296::double precision
$$;

-- `share` is that of the programs of its kind that take it.
CREATE TEMP TABLE software AS
SELECT
    row_number() OVER () AS number, kind, package, file, share, string_to_array(versions, ' ') AS versions,
    string_to_array(needs, ' ') AS needs, string_to_array(calls, ' ') AS calls
FROM (
    VALUES
        ('system', 'libc6', 'libc', 1, '2.36-9', '', 'printf malloc'),
        ('system', 'libgfortran5', 'libgfortran', 0.6, '12.2.0-14', '', ''),
        ('system', 'libstdc++6', 'libstdc++', 0.5, '12.2.0-14', '', ''),
        ('system', 'libgomp1', 'libgomp', 0.5, '12.2.0-14', '', 'omp_get_num_threads'),
        ('system', 'zlib1g', 'libz', 0.4, '1.2.13', '', 'deflate'),
        ('shell', 'bash', 'bash', 0.4, '5.2.15-2', '', ''),
        ('shell', 'git', 'git', 0.3, '2.39.5', '', ''),
        ('shell', 'rsync', 'rsync', 0.3, '3.2.7-1', '', ''),
        ('library', 'openmpi', 'libmpi', 0.8, '4.0.7 4.1.6 5.0.3', '', 'MPI_Init MPI_Allreduce MPI_Bcast MPI_Isend'),
        ('library', 'openblas', 'libopenblas', 0.5, '0.3.20 0.3.23 0.3.27', '', 'dgemm_ dgesv_ dsyev_ zgemm_'),
        ('library', 'intel-mkl', 'libmkl_rt', 0.2, '2022.2 2023.2 2024.1', '', 'dgemm_ dpotrf_ zheev_'),
        ('library', 'fftw', 'libfftw3', 0.35, '3.3.8 3.3.9 3.3.10', '', 'fftw_execute fftw_plan_dft_3d'),
        ('library', 'hdf5', 'libhdf5', 0.45, '1.8.22 1.10.9 1.12.2 1.14.3', '', 'H5Fcreate H5Dwrite H5Dread'),
        ('library', 'netcdf-c', 'libnetcdf', 0.25, '4.7.4 4.8.1 4.9.2', '', 'nc_open nc_put_vara_double'),
        ('library', 'scalapack', 'libscalapack', 0.1, '2.1.0 2.2.0', '', 'pdgemm_ pdsyev_'),
        ('library', 'petsc', 'libpetsc', 0.12, '3.17.5 3.19.6 3.21.1', '', 'KSPSolve MatMult'),
        ('library', 'gsl', 'libgsl', 0.15, '2.6 2.7.1', '', 'gsl_rng_uniform gsl_integration_qags'),
        ('library', 'boost', 'libboost_system', 0.15, '1.76.0 1.79.0 1.84.0', '', ''),
        ('library', 'metis', 'libmetis', 0.08, '5.1.0', '', 'METIS_PartGraphKway'),
        ('library', 'hypre', 'libHYPRE', 0.05, '2.25.0 2.31.0', '', 'HYPRE_BoomerAMGSolve'),
        ('library', 'cuda', 'libcudart', 0.12, '11.8.0 12.2.2 12.4.1', '', 'cudaMalloc cudaMemcpy'),
        ('library', 'libxc', 'libxc', 0.03, '5.2.3 6.2.2', '', ''),
        ('library', 'superlu', 'libsuperlu', 0, '5.2.2 5.3.0', '', ''),
        ('library', 'plasma', 'libplasma', 0, '21.8.29', '', ''),
        ('library', 'silo', 'libsiloh5', 0, '4.10.2 4.11', '', ''),
        ('headers', 'eigen', 'Eigen', 0, '3.4.0', '', ''),
        ('application', 'gromacs', 'gmx_mpi', 0.2, '2021.5 2022.5 2023.3 2024.2', 'openmpi fftw cuda', ''),
        ('application', 'lammps', 'lmp', 0.16, '20220623 20230802 20240829', 'openmpi fftw', ''),
        ('application', 'quantum-espresso', 'pw.x', 0.14, '6.8 7.2 7.3.1', 'openmpi intel-mkl scalapack hdf5 libxc', ''),
        ('application', 'cp2k', 'cp2k.psmp', 0.12, '9.1 2023.2 2024.1', 'openmpi openblas fftw scalapack libxc', ''),
        ('application', 'openfoam', 'simpleFoam', 0.12, '2206 2306 2312', 'openmpi metis boost', ''),
        ('application', 'wrf', 'wrf.exe', 0.1, '4.3.3 4.5.2', 'openmpi netcdf-c hdf5', ''),
        ('application', 'namd', 'namd3', 0.06, '2.14 3.0', 'fftw cuda', ''),
        ('application', 'samtools', 'samtools', 0.06, '1.14 1.17 1.19', '', ''),
        ('application', 'nwchem', 'nwchem', 0.04, '7.0.2 7.2.2', 'openmpi openblas', ''),
        ('application', 'abinit', 'abinit', 0, '9.6.1', '', ''),
        ('application', 'meep', 'meep', 0, '1.21.0', '', ''),
        ('python', 'python', 'python3', 1, '3.9.16 3.10.12 3.11.9', '', ''),
        ('wheel', 'numpy', '_multiarray_umath', 0.95, '1.22.4 1.24.4 1.26.4', '', ''),
        ('wheel', 'scipy', '_flapack', 0.6, '1.9.3 1.11.4 1.13.1', '', ''),
        ('wheel', 'pandas', 'algos', 0.5, '1.5.3 2.2.2', '', ''),
        ('wheel', 'torch', 'libcudart', 0.3, '1.13.1 2.1.2 2.3.1', '', ''),
        ('wheel', 'h5py', 'h5f', 0.25, '3.7.0 3.11.0', '', '')
) AS given (kind, package, file, share, versions, needs, calls);

-- The newest version comes in the course of the year. `released` counts days from its start.
CREATE TEMP TABLE release AS
SELECT *, census_private.id_of(package || '/' || version) AS installation_id
FROM (
    SELECT
        software.*, version,
        CASE WHEN place = 1 THEN -10000
            ELSE (place - cardinality(versions)) * 330 + 40 + floor(180 * pg_temp.chance(10, number)) END AS released,
        CASE WHEN kind IN ('system', 'shell') THEN '/' ELSE '/sw/' || package || '/' || version END AS prefix
    FROM software, unnest(versions) WITH ORDINALITY AS each (version, place)
) AS dated;

CREATE TEMP TABLE release_file AS
SELECT *, census_private.id_of(path) AS file_id
FROM (
    SELECT
        release.*, form,
        CASE prefix WHEN '/' THEN '/usr' ELSE prefix END || CASE form
            WHEN 'program' THEN '/bin/' || file
            WHEN 'headers' THEN '/include/' || file
            WHEN 'static' THEN '/lib/' || file || '.a'
            ELSE '/lib/' || file || '.so'
        END AS path
    FROM release, unnest(CASE
        WHEN kind IN ('system', 'library') THEN '{shared, static}'
        WHEN kind = 'wheel' THEN '{shared}'
        WHEN kind = 'headers' THEN '{headers}'
        ELSE '{program}'::text[]
    END) AS form
) AS placed;
CREATE INDEX ON release_file (package, form, released);
ANALYZE software, release_file;

INSERT INTO census_load.installation (installation_id, owner_uid, source, package, version, prefix, module)
SELECT
    installation_id, 0, CASE WHEN prefix = '/' THEN 'dpkg' WHEN kind = 'wheel' THEN 'python' ELSE 'spack' END,
    package, version, prefix, CASE WHEN prefix <> '/' THEN package || '/' || version END
FROM release;

INSERT INTO census_load.listing (installation_id) SELECT installation_id FROM release WHERE kind = 'wheel';

INSERT INTO census_load.file (file_id, owner_uid, path, build_id)
SELECT file_id, 0, path, uuid_send(file_id) FROM release_file;

INSERT INTO census_load.claim (file_id, installation_id) SELECT file_id, installation_id FROM release_file;

INSERT INTO census_load.scanned (file_id, owner, kind)
SELECT file_id, 'root', CASE form WHEN 'program' THEN 'dynamic' WHEN 'static' THEN 'archive' ELSE form END
FROM release_file;

INSERT INTO census_private.flag (kind, name, versions, beyond, status, note)
VALUES
    ('package', 'hdf5', '<1.12', census_private.version_key('1.12'), 'deprecated', 'Sample: to be removed in spring.'),
    ('package', 'openblas', '<0.3.21', census_private.version_key('0.3.21'), 'faulty', 'Sample: an invented fault.'),
    ('compiler', 'GCC', '<10', census_private.version_key('10'), 'deprecated', 'Sample: build with a newer one.');

INSERT INTO census_private.staff
SELECT 'sample-user-' || lpad(number::text, 3, '0'), 3000000 + number FROM generate_series(1, 8) AS number;

INSERT INTO census_private.account_field
SELECT
    'sample-project-' || lpad(number::text, 2, '0'),
    ('{Chemistry, Materials science, Physics, Climate, Biology, Engineering, Astronomy, Computer science}'::text[])
        [1 + floor(8 * pg_temp.chance(11, number) ^ 1.5)]
FROM generate_series(1, 60) AS number;
