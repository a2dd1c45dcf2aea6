CREATE OR REPLACE VIEW census_body.link_compilers AS
SELECT link.link_id, unit.compiler, unit.version, unit.language, unit.flags, unit.units
FROM census_private.known_link AS link
JOIN census_source.unit ON unit.set_id = link.unit_set_id;

CALL census_private.publish(
    'link_compilers',
    'One row for each link and kind of compilation unit in its DWARF; without DWARF, for each compiler in .comment.', $$
    link_id   The link; joins census.links.
    compiler  Such as GCC or rustc.
    version   The compiler's version.
    language  Such as C, C++ or Fortran; NULL without DWARF.
    flags     The options that the compiler noted, less those that hold paths or macros.
    units     How many units were compiled so; NULL without DWARF.
$$);
