CREATE OR REPLACE VIEW census_body.link_functions AS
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

CALL census_private.publish(
    'link_functions',
    'One row for each link, library function that the user''s own code calls, and caller.', $$
    link_id   The link; joins census.links.
    library   The library that defines it; NULL if none in the link does.
    function  Its symbol, such as dgesv_.
    caller    The user's function that calls it; NULL for a pointer in data, and for objects compiled for LTO.
    family    Its API, such as LAPACK, whatever the library is.
$$);
