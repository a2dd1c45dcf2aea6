wrap_library = static_library(
  'wrap',
  'arguments.c',
  'child.c',
  'finish.c',
  'linker.c',
  'provenance.c',
  'trace.c',
  dependencies: linkstamp_dependency,
)

# The wrapper must start whatever the user's LD_LIBRARY_PATH says. A static one does, and starts
# faster too. Where static libraries are missing, DT_RPATH outranks that variable.
pkg_config = find_program('pkg-config', 'pkgconf')
static_arguments = ['-static'] + run_command(
  pkg_config, '--static', '--libs', elf_names,
  check: false,
).stdout().split()
can_be_static = (
  get_option('b_sanitize') == 'none'
  and not meson.is_cross_build()
  and cc.links(
    '''char elf_begin(), deflate(), SHA256Init();
       int main(void) { return elf_begin() + deflate() + SHA256Init(); }''',
    args: static_arguments,
    name: 'a static linker wrapper',
  )
)

if can_be_static
  wrapper_link_arguments = static_arguments
  wrapper_dependencies = []
  wrapper_rpath = []
else
  wrapper_link_arguments = ['-Wl,--disable-new-dtags']
  wrapper_dependencies = elf_dependencies
  wrapper_rpath = []
  foreach library : elf_dependencies
    folder = library.get_variable(pkgconfig: 'libdir', default_value: '')
    if folder != '' and folder not in wrapper_rpath
      wrapper_rpath += folder
    endif
  endforeach
endif

executable(
  'linkstamp-ld',
  'main.c',
  include_directories: root,
  objects: [
    wrap_library.extract_all_objects(recursive: false),
    linkstamp_library.extract_objects(wrapper_base_sources),
  ],
  link_with: audit_library,
  link_args: wrapper_link_arguments,
  dependencies: wrapper_dependencies,
  install: true,
  install_dir: private_dir,
  install_rpath: ':'.join(wrapper_rpath),
)

foreach name : ['ld', 'ld.bfd']
  install_symlink(name, install_dir: private_dir / 'bin', pointing_to: '../linkstamp-ld')
endforeach
