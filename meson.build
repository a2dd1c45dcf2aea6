project(
  'libcensus',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.56',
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
# Before version 11, gcc warns of fields that an initializer by names leaves at zero.
if cc.get_id() == 'gcc' and cc.version().version_compare('< 11')
  common_arguments += '-Wno-missing-field-initializers'
endif
add_project_arguments(common_arguments, language: 'c')
root = include_directories('.')

# The programs find this folder from their own, so an installed tree can be moved.
private_dir = get_option('bindir') / '..' / 'lib' / 'libcensus'
if get_option('bindir') == 'bin'
  private_dir = 'lib' / 'libcensus'
endif

# The prefix as profile scripts and units name it.
stable_prefix = get_option('stable_prefix')
if stable_prefix == ''
  is_versioned = get_option('prefix').startswith('/opt/libcensus/')
  stable_prefix = is_versioned ? '/opt/libcensus/current' : get_option('prefix')
endif
if stable_prefix.contains('\'') or stable_prefix.contains('"') or stable_prefix.contains('$')
  error('the prefix stands in scripts, and so cannot hold a quote or a dollar sign')
endif

# The symbolic links to install, as pairs of a target and a name. meson makes these only from 0.61 on.
links = []

subdir('audit')
if get_option('tools')
  subdir('linkstamp')
  subdir('schema')
  subdir('contrib')
  subdir('docs')
  subdir('test')
endif

meson.add_install_script('contrib/packaging/install-links', links)
meson.add_dist_script('contrib/packaging/revision', '--keep')
