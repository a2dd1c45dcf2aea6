-- What `libcensus catalog advisories` sends.

-- name: begin_advisories
LOCK census_private.affected IN SHARE ROW EXCLUSIVE MODE;
SET LOCAL jit = off;
SET LOCAL work_mem = '128MB';
CREATE TEMP TABLE new_advisory (
    number integer, advisory text, modified text COLLATE "C", is_withdrawn boolean, summary text, aliases text[]
) ON COMMIT DROP;
CREATE TEMP TABLE new_event (
    number integer, name text, scheme text, release text, range_number integer, event text, versions text[]
) ON COMMIT DROP;

-- name: copy_advisory
COPY new_advisory FROM STDIN

-- name: copy_advisory_event
COPY new_event FROM STDIN

-- name: take_advisories
-- Of several records with one id, the latest counts. It replaces all that was stored under that id.
DELETE FROM new_advisory WHERE number NOT IN (
    SELECT DISTINCT ON (advisory) number FROM new_advisory ORDER BY advisory, modified DESC NULLS LAST, number DESC);
CREATE TEMP TABLE old_advisory ON COMMIT DROP AS
SELECT number FROM new_advisory AS new JOIN census_private.advisory AS stored USING (advisory) WHERE new.modified < stored.modified;
DELETE FROM new_advisory WHERE number IN (TABLE old_advisory);
INSERT INTO census_private.advisory SELECT advisory, modified FROM new_advisory WHERE modified IS NOT NULL
ON CONFLICT (advisory) DO UPDATE SET modified = excluded.modified WHERE advisory.modified <> excluded.modified;
ANALYZE new_advisory, new_event;

-- Each version that introduces the fault starts a range, which the next event of another kind ends.
CREATE TEMP TABLE new_range ON COMMIT DROP AS
WITH keyed AS MATERIALIZED (
    SELECT scheme, version, census_private.scheme_key(scheme, version) AS key
    FROM (SELECT DISTINCT scheme, versions[1] AS version FROM new_event WHERE event <> 'listed') AS once
),
bound AS (
    SELECT number, name, scheme, release, range_number, event, version,
        CASE
            WHEN event = 'introduced' AND version = '0' THEN ''
            WHEN event = 'last_affected' THEN key || '!'
            WHEN event = 'limit' AND version = '*' THEN '~'
            ELSE key
        END COLLATE "C" AS key
    FROM (SELECT *, versions[1] AS version FROM new_event WHERE event <> 'listed') AS event JOIN keyed USING (scheme, version)
),
ended AS (
    SELECT *,
        min(ARRAY[key, event, version]) FILTER (WHERE event IN ('fixed', 'last_affected')) OVER (
            one_range ORDER BY key DESC, event = 'introduced' DESC ROWS UNBOUNDED PRECEDING) AS ending,
        max(key) FILTER (WHERE event = 'limit') OVER one_range AS upper_limit,
        every(key IS NOT NULL) OVER one_range AS is_sound
    FROM bound
    WINDOW one_range AS (PARTITION BY range_number)
)
SELECT number, name, scheme, release, NULL::text[] AS versions, key AS lowest, least(ending[1], upper_limit) AS beyond,
    coalesce(nullif(concat_ws(
        ',', '>=' || nullif(version, '0'), CASE ending[2] WHEN 'fixed' THEN '<' ELSE '<=' END || ending[3]), ''), 'all') AS wording
FROM ended WHERE event = 'introduced' AND is_sound
UNION ALL
SELECT number, name, scheme, release, versions, NULL, NULL, NULL FROM new_event WHERE event = 'listed';

CREATE TEMP TABLE new_flag ON COMMIT DROP AS
SELECT number, advisory, name, summary, aliases, versions
FROM new_advisory
JOIN (
    SELECT number, name, coalesce(string_agg(DISTINCT wording, ' or ') FILTER (WHERE scheme <> 'inferred'), 'as listed') AS versions
    FROM new_range GROUP BY number, name
) AS named USING (number)
WHERE NOT is_withdrawn;
ANALYZE new_flag, new_range;

DELETE FROM census_private.affected USING census_private.flag JOIN new_advisory USING (advisory) WHERE affected.flag_id = flag.flag_id;
DELETE FROM census_private.flag USING new_advisory
WHERE flag.advisory = new_advisory.advisory AND NOT EXISTS (SELECT FROM new_flag WHERE (advisory, name) = (flag.advisory, flag.name));
UPDATE census_private.flag SET versions = new.versions, note = summary, aliases = new.aliases
FROM new_flag AS new
WHERE (flag.advisory, flag.name) = (new.advisory, new.name)
    AND (flag.versions, note, flag.aliases) IS DISTINCT FROM (new.versions, summary, new.aliases);
INSERT INTO census_private.flag (kind, name, versions, status, note, advisory, aliases)
SELECT 'package', name, versions, 'faulty', summary, advisory, aliases
FROM new_flag
WHERE NOT EXISTS (SELECT FROM census_private.flag WHERE (advisory, name) = (new_flag.advisory, new_flag.name))
ORDER BY advisory, name;
ANALYZE census_private.flag;

INSERT INTO census_private.affected
SELECT flag_id, scheme, release, census_private.name_key(name), new_range.versions, new_range.lowest, new_range.beyond
FROM new_range JOIN new_flag USING (number, name) JOIN census_private.flag USING (advisory, name);
ANALYZE census_private.affected;
DELETE FROM census_private.advised;

-- name: store_advice
INSERT INTO census_private.advised TABLE census_private.new_advice;
ANALYZE census_private.advised;

-- name: count_advisories
SELECT
    count(*), count(*) FILTER (WHERE is_withdrawn), (SELECT count(DISTINCT advisory) FROM new_flag),
    count(*) FILTER (WHERE advisory IN (
        SELECT advisory FROM census_private.flag JOIN census_private.advised USING (flag_id))),
    (SELECT count(*) FROM old_advisory)
FROM new_advisory
