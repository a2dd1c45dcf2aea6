project(
  'libcensus',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.63',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
if host_machine.system() != 'linux' or host_machine.cpu_family() not in ['x86_64', 'aarch64']
  error('libcensus runs on Linux, on x86-64 and aarch64')
endif

common_arguments = ['-D_GNU_SOURCE'] + cc.get_supported_arguments(
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wformat=2',
  '-Wvla',
  '-Wundef',
)
add_project_arguments(
  common_arguments,
  '-DLIBCENSUS_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)
root = include_directories('.')

# The programs find this folder from their own, so an installed tree can be moved.
private_dir = get_option('bindir') / '..' / 'lib' / 'libcensus'
if get_option('bindir') == 'bin'
  private_dir = 'lib' / 'libcensus'
endif

subdir('audit')
if get_option('tools')
  subdir('linkstamp')
  subdir('schema')
  subdir('contrib')
  subdir('docs')
  subdir('test')
endif
