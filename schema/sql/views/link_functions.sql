CREATE OR REPLACE VIEW census.link_functions WITH (security_barrier) AS
SELECT
    link.link_id,
    file.path AS library,
    function.name AS function,
    call.caller,
    function.family
FROM census_private.known_link AS link
JOIN census_source.call ON call.set_id = link.call_set_id
JOIN census_source.function USING (function_id)
LEFT JOIN census_source.file USING (file_id);

COMMENT ON VIEW census.link_functions IS
    'One row for each link, library function that the user''s own code calls, and caller.';
COMMENT ON COLUMN census.link_functions.link_id IS 'The link; joins census.links.';
COMMENT ON COLUMN census.link_functions.library IS 'The library that defines it; NULL if none in the link does.';
COMMENT ON COLUMN census.link_functions.function IS 'Its symbol, such as dgesv_.';
COMMENT ON COLUMN census.link_functions.caller IS
    'The user''s function that calls it; NULL for a pointer in data, and for objects compiled for LTO.';
COMMENT ON COLUMN census.link_functions.family IS 'Its API, such as LAPACK, whatever the library is.';
