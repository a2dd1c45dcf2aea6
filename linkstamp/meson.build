text_to_literal = [
  find_program('python3'),
  '-c', 'import json, sys; print(json.dumps(open(sys.argv[1]).read()))',
  '@INPUT@',
]
subdir('families')
subdir('signatures')

# All that the wrappers need. They are static, so this must not reach jansson.
elf_names = ['libelf', 'zlib', 'libmd']
elf_dependencies = []
foreach name : elf_names
  elf_dependencies += dependency(name)
endforeach

libdwarf = dependency('libdwarf', required: false)
if libdwarf.found()
  elf_names = ['libdwarf'] + elf_names
  dwarf_static_arguments = []
else
  # Before version 0.1 it has no pkg-config file.
  dwarf_arguments = []
  if not cc.has_header('libdwarf.h')
    dwarf_arguments = ['-isystem', '/usr/include/libdwarf']
  endif
  libdwarf = declare_dependency(
    compile_args: dwarf_arguments,
    dependencies: cc.find_library('dwarf', has_headers: 'libdwarf.h', header_args: dwarf_arguments),
  )
  dwarf_static_arguments = ['-ldwarf']
endif
elf_dependencies = [libdwarf] + elf_dependencies
elf_headers = []
foreach library : elf_dependencies
  elf_headers += library.partial_dependency(compile_args: true, includes: true)
endforeach

elf_library = static_library(
  'elf_files',
  'base/command.c',
  'base/digest.c',
  'base/error.c',
  'base/installation.c',
  'base/memory.c',
  'base/names.c',
  'base/path.c',
  'base/text.c',
  'base/witness.c',
  'elf/archive.c',
  'elf/binary.c',
  'elf/bitcode.c',
  'elf/calls.c',
  'elf/compilers.c',
  'elf/debug_sections.c',
  'elf/dwarf_units.c',
  'elf/effort.c',
  'elf/linker_kind.c',
  'elf/object.c',
  'elf/stamp.c',
  'elf/symbols.c',
  'launch/launchers.c',
  'signatures/entries.c',
  'signatures/signatures.c',
  built_in_signatures,
  include_directories: root,
  dependencies: elf_headers,
)

version = vcs_tag(
  input: configure_file(
    input: 'base/version.c.in',
    output: 'version.c.in',
    configuration: {'VERSION': meson.project_version(), 'VCS_TAG': '@VCS_TAG@'},
  ),
  output: 'version.c',
  command: [meson.project_source_root() / 'contrib/packaging/revision'],
  fallback: 'unknown',
)

jansson = dependency('jansson')
libunistring = cc.find_library('unistring', has_headers: 'uniconv.h')
linkstamp_library = static_library(
  'linkstamp',
  built_in_families,
  version,
  'base/json.c',
  'base/options.c',
  'base/typed.c',
  'base/walk.c',
  'elf/cover.c',
  'elf/describe.c',
  'elf/marks.c',
  'families/families.c',
  'signatures/embedded.c',
  built_in_signatures,
  include_directories: root,
  dependencies: elf_headers + [jansson, libunistring],
)

subdir('wrap')
subdir('launch')

linkstamp_dependency = declare_dependency(
  include_directories: root,
  link_with: [linkstamp_library, wrap_library, elf_library, audit_library],
  dependencies: elf_dependencies + [jansson, libunistring],
)

executable(
  'linkstamp',
  'cli/call_graph.c',
  'cli/identify.c',
  'cli/main.c',
  'cli/show.c',
  'cli/wrap.c',
  dependencies: linkstamp_dependency,
  install: true,
)
