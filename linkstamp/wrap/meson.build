wrap_library = static_library(
  'wrap',
  'arguments.c',
  'child.c',
  'clang.c',
  'code_ranges.c',
  'dependencies.c',
  'driver.c',
  'early.c',
  'finish.c',
  'functions.c',
  'infer.c',
  'inputs.c',
  'libraries.c',
  'linker.c',
  'members.c',
  'own_code.c',
  'provenance.c',
  'successor.c',
  'trace.c',
  'watch.c',
  include_directories: root,
  dependencies: elf_headers,
)

# The wrapper must start whatever the user's LD_LIBRARY_PATH says. A static one does, and starts
# faster too. Where static libraries are missing, DT_RPATH outranks that variable.
pkg_config = find_program('pkg-config', 'pkgconf')
static_arguments = ['-static'] + dwarf_static_arguments + run_command(
  pkg_config, '--static', '--libs', elf_names,
  check: false,
).stdout().split()
can_be_static = (
  get_option('b_sanitize') == 'none'
  and not meson.is_cross_build()
  and cc.links(
    '''char elf_begin(), deflate(), SHA256Init(), dwarf_tag();
       int main(void) { return elf_begin() + deflate() + SHA256Init() + dwarf_tag(); }''',
    args: static_arguments,
    name: 'a static linker wrapper',
  )
)

if can_be_static
  wrapper_link_arguments = static_arguments
  wrapper_dependencies = elf_headers
  wrapper_rpath = []
else
  wrapper_link_arguments = ['-Wl,--disable-new-dtags']
  wrapper_dependencies = elf_dependencies
  wrapper_rpath = []
  foreach name : elf_names
    folder = dependency(name).get_variable(pkgconfig: 'libdir', default_value: '')
    if folder != '' and folder not in wrapper_rpath
      wrapper_rpath += folder
    endif
  endforeach
endif

wrapper_settings = {
  'include_directories': root,
  'link_with': [wrap_library, elf_library, audit_library],
  'link_args': wrapper_link_arguments,
  'dependencies': wrapper_dependencies,
  'install': true,
  'install_dir': private_dir,
  'install_rpath': ':'.join(wrapper_rpath),
}
executable('linkstamp-ld', 'main.c', kwargs: wrapper_settings)

executable(
  'linkstamp-stub',
  'stub.c',
  include_directories: root,
  link_args: can_be_static ? ['-static'] : [],
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: private_dir,
)

# `linkers` is for COMPILER_PATH. `bin` is for PATH, where build systems would take any further name
# for a linker that is installed.
foreach folder, names : {
  'bin': ['ld', 'ld.bfd'],
  'linkers': ['ld', 'ld.bfd', 'ld.gold', 'ld.lld', 'ld.mold'],
}
  foreach name : names
    links += ['../linkstamp-ld', private_dir / folder / name]
  endforeach
endforeach
