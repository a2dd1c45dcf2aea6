-- 100,000 traces of the runs in a sample, by 300 users, with 20,000 sets of 100 functions.
INSERT INTO census_private.trace_name
SELECT id, CASE WHEN id < 30 THEN 'MPI_' || id ELSE 'void f' || id || '(int)' END, CASE WHEN id >= 30 THEN 'f' || id END
FROM generate_series(0, 100200) AS id;

INSERT INTO census_private.trace_name_set
SELECT CASE WHEN place <= 10 THEN (set_id + place) % 30 ELSE 30 + set_id * 5 + place END, set_id
FROM generate_series(0, 19999) AS set_id, generate_series(1, 100) AS place;

SELECT row_number() OVER () - 1 AS number, census_private.note_build(run) AS build_id, (run).run_id, (run).job_id
INTO TEMPORARY build
FROM (SELECT DISTINCT ON (executable_id, set_id) run FROM census_source.run AS run LIMIT 500) AS some_runs;

INSERT INTO census_private.trace (
    owner, fingerprint, started_at, has_own_clock, is_public, seconds, bytes, events, locations, processes, nodes,
    regions, name_set_id, run_id, build_id, job_id, path, paradigms, tags, program, note
)
SELECT 'user' || n % 300, census_private.id_of(n::text), now() - n * interval '10 minutes', true, n % 3 = 0, n % 1000,
    n * 100000::bigint, n, 1 << n % 12, 1, 1, 300, n % 20000, run_id, build_id, job_id,
    format('/scratch/user%s/project/scorep-%s/traces.otf2', n % 300, md5(n::text)),
    CASE WHEN n % 4 = 0 THEN '{MPI,OpenMP}' ELSE '{MPI}' END::text[], ARRAY['tag' || n % 50, 'scaling'],
    '/apps/bin/solver' || n % 2000, 'A run on the finer mesh, number ' || n
FROM generate_series(1, 100000) AS n
JOIN build ON build.number = n % (SELECT count(*) FROM build);

VACUUM ANALYZE;
