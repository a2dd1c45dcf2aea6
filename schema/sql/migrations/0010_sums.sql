-- Sums by user and package, file or module; a row for each set; work that grows only with what changes.
-- `db migrate` ends by making the sums.

CREATE SCHEMA census_asked;
COMMENT ON SCHEMA census_asked IS 'The filters of reports. Everyone may call these functions.';

CREATE SCHEMA census_staged;
COMMENT ON SCHEMA census_staged IS 'The rows of census_load that this transaction has staged.';

-- catch_up.sql drops this schema, once no view reads it.
CREATE SCHEMA census_retired;
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{
        any_use, asked, asked_binding, asked_day, asked_file, asked_installation, asked_link, asked_link_ever,
        asked_needer, asked_node_day, asked_node_day_so_far, asked_set, asked_usage, asked_users, asked_workload,
        assumed_need, build_fact, dependency, ending_soname, fact, file_link, flag_carrier, flagged_file,
        flagged_installation, last_use, module_installation, named_file, need, package_use, period_jobs, period_usage,
        place, set_file, set_place, sighting, unobserved_installation, viewer}'::text[]
    LOOP
        EXECUTE format('ALTER VIEW IF EXISTS census_private.%I SET SCHEMA census_retired', name);
    END LOOP;
END
$$;
DROP FUNCTION IF EXISTS
    census_private.name_files_after(uuid),
    census_private.roll_up(census_private.run_change[]),
    census_private.store_names(uuid[]),
    census_private.usage_changes(census_private.run_change[]);

-- Sets.

-- A set of libraries is stored once, however many runs and links have it.
CREATE TABLE census_private.file_set (
    set_id uuid PRIMARY KEY,
    file_ids uuid[] NOT NULL,
    evidence text[] -- for each file; NULL if none has any
);
ALTER TABLE census_private.file_set ALTER file_ids SET STORAGE EXTERNAL; -- hashes do not compress
CREATE UNLOGGED TABLE census_load.file_set (LIKE census_private.file_set INCLUDING STORAGE);

-- A workload now keeps more than three later sets apart. These runs are summed under their union.
WITH many AS (
    DELETE FROM census_private.run_dlopen
    WHERE (run_id, day) IN (SELECT run_id, day FROM census_private.run_dlopen GROUP BY run_id, day HAVING count(*) > 3)
    RETURNING *, encode(substr(sha256(uuid_send(run_id)), 1, 16), 'hex')::uuid AS union_id
),
members AS (
    INSERT INTO census_private.set_member
    SELECT union_id, file_id, min(coalesce(evidence, 'dlopen'))
    FROM many JOIN census_private.set_member USING (set_id)
    GROUP BY union_id, file_id
)
INSERT INTO census_private.run_dlopen SELECT DISTINCT day, run_id, union_id FROM many;

INSERT INTO census_private.file_set
SELECT set_id, array_agg(file_id), CASE WHEN count(evidence) > 0 THEN array_agg(evidence) END
FROM census_private.set_member
GROUP BY set_id;
ALTER TABLE census_private.set_member SET SCHEMA census_retired;

CREATE TYPE census_private.late_change AS (run_id uuid, day date, old_sets uuid[], added_sets uuid[]);

-- From a file to its sets, and from those to what has used them.
CREATE INDEX ON census_private.file_set USING gin (file_ids) WITH (gin_pending_list_limit = 1024);

ALTER TABLE census_private.workload
    ADD more_set_ids uuid[], -- beside late_set_id, where a run has loaded libraries in many passes
    ADD is_libcensus boolean NOT NULL DEFAULT false;
UPDATE census_private.workload SET is_libcensus = true
WHERE executable_id IN (SELECT file_id FROM census_private.file WHERE path ~ '/bin/(libcensus|linkstamp)$|/lib/libcensus/');
CREATE INDEX ON census_private.workload (username);
CREATE INDEX ON census_private.workload (uid, username);
CREATE INDEX ON census_private.workload (executable_id);
CREATE INDEX ON census_private.workload (script_id) WHERE script_id IS NOT NULL;
CREATE INDEX ON census_private.workload (set_id);
CREATE INDEX ON census_private.workload (late_set_id) WHERE late_set_id IS NOT NULL;
CREATE INDEX ON census_private.workload (username) WHERE more_set_ids IS NOT NULL;

CREATE INDEX ON census_private.link (username);
CREATE INDEX ON census_private.link (shared_set_id);
CREATE INDEX ON census_private.link (archive_set_id) WHERE archive_set_id IS NOT NULL;
CREATE INDEX ON census_private.link USING hash (output);
CREATE INDEX ON census_private.scanned (shared_set_id);
CREATE INDEX ON census_private.file (stamp_id) WHERE stamp_id IS NOT NULL;

ALTER TABLE census_private.job_group ADD username text;
UPDATE census_private.job_group SET username = (SELECT username FROM census_private.workload WHERE workload_id = mix[1]);
CREATE INDEX ON census_private.job_group (username);

-- The days on which a cluster has had a run.
CREATE TABLE census_private.cluster_day (
    day date NOT NULL,
    cluster_id uuid NOT NULL,
    cluster text NOT NULL
);
CREATE INDEX ON census_private.cluster_day (day);
INSERT INTO census_private.cluster_day
SELECT day, encode(substr(sha256(convert_to(cluster, 'UTF8')), 1, 16), 'hex')::uuid, cluster
FROM census_private.node_day JOIN census_private.node USING (node_id)
GROUP BY day, cluster;

-- Names.

-- An index holds only short keys. These sort so that what lies in one directory stands together.
CREATE FUNCTION census_private.path_key(path text) RETURNS bytea
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT decode(replace(left(path, 250), '\', '\\'), 'escape')
$$;

-- The same for /lib and /usr/lib.
CREATE FUNCTION census_private.directory_key(path text) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT hashtextextended(
        substr(left(path, 1 - strpos(reverse(path), '/')), CASE WHEN starts_with(path, '/usr/') THEN 5 ELSE 1 END), 0)
$$;

DROP INDEX census_private.file_build_id_idx, census_private.file_path_idx;
CREATE INDEX ON census_private.file (build_id, census_private.directory_key(path)) WHERE build_id IS NOT NULL;
CREATE INDEX ON census_private.file (census_private.path_key(path));

-- The names by which a filter or flag may mean an installation, as name_key and alias_of give them.
CREATE FUNCTION census_private.name_keys(package text, project text) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY[
        left(translate(lower(package COLLATE "C"), '_.', '--'), 100),
        left(
            translate(
                lower(coalesce(project, CASE WHEN starts_with(package, 'lib') THEN substr(package, 4) END) COLLATE "C"), '_.', '--'
            ), 100
        )]
$$;
CREATE INDEX ON census_private.installation USING gin (census_private.name_keys(package, project)) WITH (gin_pending_list_limit = 64);

-- All that reports ask about a file's name. Many files have one label.
-- Two loads may both add a row here, or to cluster_day. With a unique key, one would wait for the other.
CREATE TABLE census_private.label (
    label_id bigint NOT NULL, -- a multiple of 4
    package_key bigint,
    is_system boolean NOT NULL,
    is_runtime boolean NOT NULL,
    is_basic boolean NOT NULL, -- the system's, and no scientific library
    origin text NOT NULL,
    package text,
    version text,
    project text,
    known_as text[] -- NAME@VERSION, for each installation whose own file it is
);
CREATE INDEX ON census_private.label (label_id);

ALTER TABLE census_private.file_name
    ADD label_id bigint,
    ADD holder_ids uuid[], -- the installations that claim it
    ADD user_uid bigint; -- where its origin is user: the owner, or -1; else -2
DROP INDEX census_private.file_name_content_rank_idx, census_private.file_name_content_idx;
CREATE INDEX ON census_private.file_name (content, named_by, rank, label_id, user_uid) WHERE rank IS NOT NULL;
CREATE INDEX ON census_private.file_name (content, user_uid) WHERE rank IS NULL;
CREATE INDEX ON census_private.file_name (label_id);
CREATE INDEX ON census_private.file_name (file_id) WHERE original_ids IS NOT NULL;
CREATE INDEX ON census_private.file_name (file_id) WHERE is_bundled;
CREATE INDEX ON census_private.file_name (file_id) WHERE gpu_runtime IS NOT NULL;

-- Each row says in one way which files a change of the catalogue may rename.
CREATE TABLE census_private.catalog_change (
    catalog_version bigint NOT NULL,
    path text, -- a file, or a directory
    expression text,
    owner_uid bigint
);
CREATE TABLE census_private.file_to_rename (file_id uuid PRIMARY KEY);

-- Sums. docs/internals.md tells how they are kept.

-- Runs of a workload on one day; or jobs with a mix of workloads; or one link. A change of these may be negative.
CREATE TYPE census_private.use AS (
    day date, last_day date, links bigint, processes bigint, launches bigint, jobs bigint, core_hours double precision,
    last_used_at timestamptz, username text, ids uuid[]
);

-- The uses that have arrived since the sums were made.
CREATE TABLE census_private.unsummed_use (LIKE census_private.use, load_id bigint NOT NULL DEFAULT txid_current());
CREATE INDEX ON census_private.unsummed_use (load_id);
CREATE INDEX ON census_private.unsummed_use (username, load_id);

-- What makes sums wrong: a change of a file's name, of a stamp's link, or of a user's own rows.
CREATE TABLE census_private.sum_change (load_id bigint NOT NULL DEFAULT txid_current(), id uuid, username text);
CREATE INDEX ON census_private.sum_change (load_id);
INSERT INTO census_private.sum_change (username)
SELECT username FROM census_private.workload UNION SELECT username FROM census_private.link WHERE NOT is_scanned;

-- It has one row. All that earlier transactions have put into those two tables is dealt with.
CREATE TABLE census_private.summing (first_load_id bigint NOT NULL, finished_at timestamptz NOT NULL);
INSERT INTO census_private.summing VALUES (0, '-infinity');
CREATE TABLE census_private.sums_lock ();

-- A user's use of a package, in one month or, with -infinity, in all.
-- A use counts in one row for each package, whose `parts` say what it had of that package.
CREATE TABLE census_private.package_sum (
    links bigint NOT NULL,
    processes bigint NOT NULL,
    launches bigint NOT NULL,
    jobs bigint NOT NULL,
    core_hours double precision,
    last_used_at timestamptz,
    row_key bigint,
    package_key bigint NOT NULL,
    month date,
    in_job boolean NOT NULL,
    is_libcensus boolean NOT NULL,
    cluster text NOT NULL,
    username text,
    parts bigint[] NOT NULL, -- each a label_id; plus 1 for an archive, or 2 for a shared library
    PRIMARY KEY (username, month, row_key)
) WITH (fillfactor = 90);
CREATE INDEX ON census_private.package_sum (month, package_key);

-- The parts of a set that a user's sums hold. Reports take them from here for the days at the ends of a period.
CREATE TABLE census_private.set_parts (
    set_id uuid,
    username text,
    package_keys bigint[],
    parts bigint[],
    PRIMARY KEY (set_id, username)
);
CREATE INDEX ON census_private.set_parts (username);

-- A user's use of a file. Files of one stem that are used together count once, in the row of the first.
-- Each file that a user has used has a row, though perhaps only with a time.
CREATE TABLE census_private.file_sum (
    links bigint NOT NULL,
    processes bigint NOT NULL,
    launches bigint NOT NULL,
    jobs bigint NOT NULL,
    core_hours double precision,
    last_used_at timestamptz,
    row_key bigint,
    path_id bigint,
    stem_id bigint,
    file_id uuid,
    in_job boolean NOT NULL,
    is_libcensus boolean NOT NULL,
    cluster text NOT NULL,
    username text,
    linkage text NOT NULL,
    other_ids uuid[],
    other_path_ids bigint[],
    PRIMARY KEY (file_id, username, row_key)
) WITH (fillfactor = 90);
CREATE INDEX ON census_private.file_sum (username);
CREATE INDEX ON census_private.file_sum (username) WHERE other_ids IS NOT NULL;

-- A user's use with a module loaded, in one month or, with -infinity, in all.
CREATE TABLE census_private.module_sum (
    launches bigint NOT NULL,
    last_used_at timestamptz,
    row_key bigint,
    month date,
    in_job boolean NOT NULL,
    is_libcensus boolean NOT NULL,
    cluster text NOT NULL,
    username text,
    module text NOT NULL,
    installation_ids uuid[] NOT NULL, -- those that were used, of all that the module might stand for
    PRIMARY KEY (username, month, row_key)
) WITH (fillfactor = 90);
CREATE INDEX ON census_private.module_sum (month);

-- What passes between the steps of summing.

-- Uses with what they have used. `sets` includes programs that have a package, each as a set of one.
CREATE TYPE census_private.fact AS (
    cluster text, username text, in_job boolean, is_libcensus boolean, month date, sets uuid[], programs uuid[], modules text[],
    links bigint, processes bigint, launches bigint, jobs bigint, core_hours double precision, last_used_at timestamptz
);

-- The members of a set; or the archives in one of them, `inside_id`.
CREATE TYPE census_private.contents AS (set_id uuid, inside_id uuid, file_ids uuid[], evidence text[]);

CREATE TYPE census_private.member AS (set_id uuid, file_id uuid, linkage text, inside_id uuid, evidence text);

CREATE TYPE census_private.file_traits AS (
    file_id uuid, path_id bigint, stem_id bigint, label_id bigint, package_key bigint, place_ids uuid[]
);

-- Staging. A load reads only its own rows, however many dead ones an open snapshot keeps.
DO $$
DECLARE
    name regclass;
BEGIN
    FOR name IN SELECT oid FROM pg_class WHERE relnamespace = 'census_load'::regnamespace AND relkind = 'r' LOOP
        EXECUTE format('ALTER TABLE %1$s ADD load_id bigint NOT NULL DEFAULT txid_current(); CREATE INDEX ON %1$s (load_id)', name);
    END LOOP;
END
$$;

CREATE INDEX ON census_private.run_row USING brin (started_at) WITH (autosummarize = on);
