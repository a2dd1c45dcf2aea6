wrapper_base_sources = files(
  'base/command.c',
  'base/digest.c',
  'base/error.c',
  'base/memory.c',
  'base/path.c',
  'base/text.c',
  'elf/archive.c',
  'elf/binary.c',
  'elf/stamp.c',
)
elf_names = ['libelf', 'zlib', 'libmd']
elf_dependencies = []
foreach name : elf_names
  elf_dependencies += dependency(name)
endforeach
jansson = dependency('jansson')

linkstamp_library = static_library(
  'linkstamp',
  wrapper_base_sources,
  'base/json.c',
  'elf/describe.c',
  include_directories: root,
  dependencies: elf_dependencies + [jansson],
)
linkstamp_dependency = declare_dependency(
  include_directories: root,
  link_with: [linkstamp_library, audit_library],
  dependencies: elf_dependencies + [jansson],
)

executable(
  'linkstamp',
  'cli/main.c',
  'cli/show.c',
  dependencies: linkstamp_dependency,
  install: true,
)

subdir('wrap')
