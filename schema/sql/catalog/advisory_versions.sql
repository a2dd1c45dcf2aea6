-- Keys of versions, which sort in the collation "C" as each ecosystem's own rules say.
-- In all of them, '#' ends a part, and '!' comes before that end.

CREATE OR REPLACE FUNCTION census_private.number_key(digits text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT chr(48 + least(length(ltrim(coalesce(digits, ''), '0')), 70)) || ltrim(coalesce(digits, ''), '0')
$$;

-- Of numbers with dots between. Zeros at the end do not count.
CREATE OR REPLACE FUNCTION census_private.release_key(numbers text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    number text;
    key text := '';
BEGIN
    FOREACH number IN ARRAY string_to_array(regexp_replace(numbers, '([.]0+)+$', ''), '.') LOOP
        key := key || census_private.number_key(number);
    END LOOP;
    RETURN key || '#';
END
$$;

-- deb-version(7): a tilde comes before the end, that before letters, and those before other signs.
CREATE OR REPLACE FUNCTION census_private.dpkg_part_key(part text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT string_agg(translate(pair[1], '~+-.:', '!{|}~') || '#' || census_private.number_key(pair[2]), '' ORDER BY place)
    FROM regexp_matches(part, '([^0-9]*)([0-9]*)', 'g') WITH ORDINALITY AS pairs (pair, place)
$$;

CREATE OR REPLACE FUNCTION census_private.dpkg_key(version text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    rest constant text := regexp_replace(version, '^[0-9]+:', '');
BEGIN
    RETURN census_private.number_key(substring(version FROM '^([0-9]+):'))
        || census_private.dpkg_part_key(regexp_replace(rest, '-[^-]*$', ''))
        || census_private.dpkg_part_key(coalesce(substring(rest FROM '-([^-]+)$'), '0'));
END
$$;

-- rpm-version(7): a tilde comes before the end, that before a caret, letters and numbers, in this order.
-- The catalogue does not know epochs, so they are left out.
CREATE OR REPLACE FUNCTION census_private.rpm_key(version text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT string_agg(
        CASE
            WHEN part[1] IN ('~', '-', '^') THEN translate(part[1], '~-^', '!#$')
            WHEN part[1] ~ '^[0-9]' THEN 'n' || census_private.number_key(part[1])
            ELSE 'a' || part[1] || ' '
        END, '' ORDER BY place) || '#'
    FROM regexp_matches(regexp_replace(version, '^[0-9]+:', ''), '[-~^]|[0-9]+|[A-Za-z]+', 'g') WITH ORDINALITY AS parts (part, place)
$$;

-- PEP 440. A local part, as in 2.1.0+cu118, is left out.
CREATE OR REPLACE FUNCTION census_private.python_key(version text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    parts text[];
    pre text;
    post text;
    dev text;
BEGIN
    IF version ~ '^[0-9]+([.][0-9]+)*$' THEN -- as nearly all are, and the long expression is slow
        RETURN '0' || census_private.release_key(version) || '201';
    END IF;
    parts := regexp_match(lower(version), '(?x) ^v? (?:([0-9]+)!)? ([0-9]+(?:[.][0-9]+)*)
        ([-_.]?(?:a|alpha|b|beta|c|rc|pre|preview)[-_.]?[0-9]*)?
        (-[0-9]+ | [-_.]?(?:post|rev|r)[-_.]?[0-9]*)?
        ([-_.]?dev[-_.]?[0-9]*)?
        (?:[+].*)? $');
    pre := parts[3];
    post := parts[4];
    dev := parts[5];
    RETURN census_private.number_key(parts[1]) || census_private.release_key(parts[2])
        || CASE
            WHEN pre IS NOT NULL THEN
                '1' || translate(substring(pre FROM '[a-z]'), 'rp', 'cc') || census_private.number_key(substring(pre FROM '[0-9]+'))
            WHEN post IS NULL AND dev IS NOT NULL THEN '0'
            ELSE '2'
        END
        || CASE WHEN post IS NULL THEN '0' ELSE '1' || census_private.number_key(substring(post FROM '[0-9]+')) END
        || CASE WHEN dev IS NULL THEN '1' ELSE '0' || census_private.number_key(substring(dev FROM '[0-9]+')) END;
END
$$;

-- A project's own: 3.0.0-beta1 comes before 3.0.0, and OpenSSL's 1.1.1k after 1.1.1. What a build adds, as in 1.2.11-GCC-12, is left out.
CREATE OR REPLACE FUNCTION census_private.upstream_key(version text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    numbers constant text := substring(version FROM '^[vV]?([0-9]+(?:[.][0-9]+)*)');
    rest constant text := lower(substr(version, strpos(version, numbers) + length(numbers)));
BEGIN
    RETURN census_private.release_key(numbers) || CASE
        WHEN rest = '' THEN '1'
        WHEN rest ~ '^([-_.]?(alpha|beta|dev|pre|rc)([^a-z]|$)|[ab][0-9])' THEN
            '0' || translate(substring(rest FROM '[a-z]'), 'd', '!') || census_private.number_key(substring(rest FROM '^[-_.]?[a-z]+[.]?([0-9]*)'))
        WHEN rest ~ '^[a-z]{1,2}(-|$)' THEN '2' || substring(rest FROM '^[a-z]+') || '#'
        ELSE '1'
    END;
END
$$;

-- NULL for what is no version by those rules. No key is the start of another.
CREATE OR REPLACE FUNCTION census_private.scheme_key(scheme text, version text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN CASE scheme
        WHEN 'dpkg' THEN census_private.dpkg_key(version)
        WHEN 'rpm' THEN census_private.rpm_key(version)
        WHEN 'python' THEN census_private.python_key(version)
        WHEN 'r' THEN census_private.release_key(translate(substring(version FROM '^[0-9]+(?:[-.][0-9]+)*$'), '-', '.'))
        ELSE census_private.upstream_key(version)
    END || '#';
END
$$;
