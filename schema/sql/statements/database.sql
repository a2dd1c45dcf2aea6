-- Transactions, creation and migration.

-- name: begin_write
BEGIN ISOLATION LEVEL READ COMMITTED;
-- A segment is deleted once its commit returns, so that commit must be on disk.
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';

-- name: commit
COMMIT

-- name: rollback
ROLLBACK

-- name: find_database
SELECT FROM pg_database WHERE datname = 'census'

-- name: create_database
CREATE DATABASE census

-- name: prepare_migration
-- PostgreSQL makes autovacuum give way after a second.
SET LOCAL lock_timeout = '1500ms';
DO $$
BEGIN
    IF to_regclass('census_private.migration') IS NULL THEN
        -- Any role can take such a lock, but there is no table to lock yet.
        PERFORM pg_advisory_xact_lock(hashtext('libcensus migration'));
    ELSE
        LOCK census_private.migration IN EXCLUSIVE MODE;
    END IF;
END
$$;
CREATE SCHEMA IF NOT EXISTS census_private;
CREATE TABLE IF NOT EXISTS census_private.migration (
    version integer PRIMARY KEY,
    name text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
);
SELECT coalesce(max(version), 0), current_setting('server_encoding') FROM census_private.migration;

-- name: stop_loads_for_migration
-- A collector fills census_load.segment first. Before schema 8, that alone stops it.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{census_private.upkeep_lock, census_private.sums_lock, census_load.segment, census_private.load_lock}'::text[] LOOP
        IF to_regclass(name) IS NOT NULL THEN
            EXECUTE format('LOCK %s IN EXCLUSIVE MODE', name);
        END IF;
    END LOOP;
END
$$;

-- name: note_migration
INSERT INTO census_private.migration (version, name) VALUES ($1, $2)

-- name: provide_secret
INSERT INTO census_private.site (secret) VALUES (decode($1, 'hex')) ON CONFLICT DO NOTHING

-- name: missing_roles
SELECT string_agg(format('CREATE ROLE %s;', name), ' ')
FROM unnest('{census_collector, census_analyst, census_user}'::text[]) AS name
WHERE name NOT IN (SELECT rolname FROM pg_roles)
