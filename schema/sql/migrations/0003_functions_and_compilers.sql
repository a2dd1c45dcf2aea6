-- What a stamp tells of calls and compilation units, and stamps that a scan found.

ALTER TABLE census_private.link
    ADD is_scanned boolean NOT NULL DEFAULT false,
    ADD call_set_id uuid,
    ADD unit_set_id uuid,
    ADD linker_version text,
    ADD driver text,
    ADD command text,
    ADD unread text[];
ALTER TABLE census_load.link
    ADD is_scanned boolean NOT NULL DEFAULT false,
    ADD call_set_id uuid,
    ADD unit_set_id uuid,
    ADD linker_version text,
    ADD driver text,
    ADD command text,
    ADD unread text[];

COMMENT ON COLUMN census_private.file.build_id IS 'For an archive, its content id.';

-- The site's rules, and after them the built-in ones. The first that matches wins.
CREATE TABLE census_private.family_rule (
    is_built_in boolean,
    place integer,
    is_wild boolean NOT NULL, -- the pattern is for LIKE
    pattern text NOT NULL,
    family text NOT NULL,
    PRIMARY KEY (is_built_in, place)
);
CREATE INDEX ON census_private.family_rule USING hash (pattern);
CREATE INDEX ON census_private.family_rule (place) WHERE is_wild;

CREATE TABLE census_private.function (
    function_id uuid PRIMARY KEY,
    name text NOT NULL,
    family text
);

-- Like a set of libraries, a link's calls and its units are stored once for all links that have them.
CREATE TABLE census_private.call (
    set_id uuid,
    place integer,
    function_id uuid NOT NULL,
    file_id uuid, -- the library
    caller text,
    PRIMARY KEY (set_id, place)
);

CREATE TABLE census_private.unit (
    set_id uuid,
    place integer,
    units bigint,
    compiler text,
    version text,
    language text,
    flags text,
    PRIMARY KEY (set_id, place)
);

CREATE UNLOGGED TABLE census_load.function (LIKE census_private.function);
CREATE UNLOGGED TABLE census_load.call (LIKE census_private.call);
CREATE UNLOGGED TABLE census_load.unit (LIKE census_private.unit);
