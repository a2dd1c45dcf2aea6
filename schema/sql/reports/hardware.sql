-- summary: what the hours ask of the machine: vectors, MPI and threads, and GPUs
-- options: --job --application
-- screen: value percent basis aspect hours samples
-- figure: percent
-- empty: no run has been sampled; that needs 'libcensus profile' on the nodes

-- The widest vectors that these compiler flags allow; NULL if they do not say.
CREATE OR REPLACE FUNCTION census_private.width_by_flags(flags text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN flags ~* '-(mavx512f|x[a-z-]*avx512|march=(skylake-avx512|[a-z]+rapids|icelake|cascadelake|cooperlake|knl|znver[4-9]|x86-64-v4))' THEN 'AVX-512'
        WHEN flags ~* '-(mavx|x[a-z-]*avx|march=(haswell|broadwell|skylake|core-avx|[a-z]+bridge|znver[1-3]|x86-64-v3))' THEN 'AVX2'
        WHEN flags ~* '-(march=(x86-64|core2|nehalem|westmere)|msse)' THEN 'SSE'
        WHEN flags ~* '-m(arch|cpu)=([^ ]*[+]sve|armv9|a64fx|neoverse-v|neoverse-n2)' THEN 'SVE'
        WHEN flags ~* '-m(arch=armv8|cpu=neoverse-n1)' THEN 'NEON'
    END
$$;

CREATE OR REPLACE VIEW census_body.report_hardware AS
WITH every_run AS MATERIALIZED (TABLE census_private.asked_profile),
-- A job that works on a GPU holds its cores without using them, so a run weighs what it held, where that is more.
run AS MATERIALIZED (
    SELECT *, greatest(cpu_seconds, held_seconds) AS seconds
    FROM (
        SELECT *, sum(processes) OVER launch > sum(launches) OVER launch AS has_ranks
        FROM every_run
        WINDOW launch AS (PARTITION BY cluster, username, job_id, step, executable_id, CASE WHEN job_id IS NULL THEN day END)
    ) AS ranked
    WHERE NOT census_asked.has_package() OR (sets || executable_id) && ARRAY(TABLE census_private.asked_set)
),
sampled AS MATERIALIZED (
    SELECT *, cpu_seconds - (SELECT sum(seconds) FROM unnest(widths) AS seconds) AS unread_seconds
    FROM census_source.samples_of(ARRAY(SELECT run_id FROM run), census_asked.since(), census_asked.until())
),
unread AS (SELECT * FROM sampled WHERE unread_seconds > cpu_seconds / 10000), -- and no error of rounding
built AS (
    SELECT file_id, census_private.width_by_flags(string_agg(flags, ' ')) AS width
    FROM (
        SELECT file_id, (SELECT unit_set_id FROM census_source.link WHERE build_id = file.build_id AND unit_set_id IS NOT NULL LIMIT 1)
        FROM census_source.file WHERE file_id = ANY (ARRAY(SELECT file_id FROM unread))
    ) AS linked (file_id, set_id)
    JOIN census_source.unit USING (set_id)
    WHERE flags NOT LIKE '%-fbuilding-libgcc%'
    GROUP BY file_id
),
part (place, aspect, value, basis, seconds, samples) AS (
    SELECT 1, 'vectors', value, 'instructions', seconds, samples * seconds / cpu_seconds
    FROM sampled, unnest('{scalar, SSE, AVX2, AVX-512, NEON, SVE}'::text[], widths) AS width (value, seconds)
    WHERE seconds > 0
    UNION ALL
    SELECT 1, 'vectors', CASE WHEN file_id IS NULL THEN name ELSE coalesce(width, 'unknown') END,
        CASE WHEN width IS NOT NULL THEN 'built for' WHEN file_id IS NOT NULL THEN 'not read' END,
        unread_seconds, samples * unread_seconds / cpu_seconds
    FROM unread LEFT JOIN built USING (file_id)
    UNION ALL
    SELECT 2, 'parallelism',
        CASE WHEN has_mpi AND has_ranks THEN CASE WHEN is_threaded THEN 'MPI and threads' ELSE 'MPI' END
            WHEN is_threaded THEN 'threads' ELSE 'neither' END,
        'what ran', seconds, samples
    FROM run, LATERAL (SELECT 2 * threaded_seconds > cpu_seconds) AS its (is_threaded)
    UNION ALL
    SELECT 3, 'GPU', ('{no CUDA, "CUDA, use unknown", "CUDA, no GPU used", GPU used}'::text[])[gpu + 1],
        CASE WHEN gpu >= 2 THEN 'NVML' ELSE 'files' END, seconds, samples
    FROM run
    UNION ALL
    SELECT 4, 'CUDA architecture', unnest(cuda_architectures), 'fat binaries', seconds, samples FROM run
)
SELECT
    aspect, value, basis,
    census_private.rounded(100 * sum(seconds) / nullif(CASE place
        WHEN 1 THEN (SELECT sum(cpu_seconds) FROM sampled) ELSE (SELECT sum(seconds) FROM run) END, 0)) AS percent,
    census_private.rounded(sum(seconds) / 3600) AS hours, census_private.rounded(sum(seconds)) AS seconds, round(sum(samples))::bigint AS samples
FROM part
GROUP BY place, aspect, value, basis
HAVING sum(seconds) > 0
ORDER BY place, sum(seconds) DESC, value, basis;

CALL census_private.publish(
    'report_hardware',
    'libcensus report hardware: the share of the sampled runs'' time by what they ask of the machine. See hours.md.', $$
    aspect   vectors, parallelism, GPU, or CUDA architecture.
    value    What the time had of that. A run may have several CUDA architectures.
    basis    How that is known: instructions, built for, not read, what ran, NVML, files, or fat binaries.
    percent  Its share within the aspect.
    hours    For vectors, CPU time. For the others, the core time that a run held, or its CPU time where that is more.
    seconds  The same in seconds.
    samples  How many samples that rests on.
$$);
