CREATE OR REPLACE VIEW census.link_compilers WITH (security_barrier) AS
SELECT link.link_id, unit.compiler, unit.version, unit.language, unit.flags, unit.units
FROM census_private.known_link AS link
JOIN census_source.unit ON unit.set_id = link.unit_set_id;

COMMENT ON VIEW census.link_compilers IS
    'One row for each link and kind of compilation unit in its DWARF; without DWARF, for each compiler in .comment.';
COMMENT ON COLUMN census.link_compilers.link_id IS 'The link; joins census.links.';
COMMENT ON COLUMN census.link_compilers.compiler IS 'Such as GCC or rustc.';
COMMENT ON COLUMN census.link_compilers.version IS 'The compiler''s version.';
COMMENT ON COLUMN census.link_compilers.language IS 'Such as C, C++ or Fortran; NULL without DWARF.';
COMMENT ON COLUMN census.link_compilers.flags IS 'The options that the compiler noted, less those that hold paths or macros.';
COMMENT ON COLUMN census.link_compilers.units IS 'How many units were compiled so; NULL without DWARF.';
