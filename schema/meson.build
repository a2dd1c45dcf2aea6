# Each report is the file sql/reports/NAME.sql. `libcensus report --help` lists them in this order.
reports = [
  'applications',
  'hours',
  'hardware',
  'packages',
  'libraries',
  'executables',
  'unused',
  'coverage',
  'binaries',
  'users',
  'flagged',
  'impact',
  'compilers',
  'functions',
  'modules',
  'drift',
  'accounts',
  'gpu',
  'containers',
  'crashes',
  'jobs',
  'job',
]

# The sources of package names. Of two that are as specific (sql/catalog/ownership.sql), the first names a file.
#   shared   libcensus/catalog/NAME.c reads a directory in which packages come and go
#   own      libcensus/catalog/NAME.c reads a prefix that belongs to one version of one package
#   system   libcensus/catalog/NAME.c reads the operating system's database
#   catalog  it has no reader: the database works its claims out from paths, or a scan from strings
package_sources = {
  'python': 'shared',
  'r': 'shared',
  'conda': 'shared',
  'site': 'catalog',
  'spack': 'own',
  'easybuild': 'own',
  'cray': 'catalog',
  'dpkg': 'system',
  'rpm': 'system',
  'lmod': 'catalog',
  'path': 'catalog',
  'inferred': 'catalog',
}

# A build directory of release 2fa57c2 has the program where this directory must go.
in_the_way = meson.current_build_dir() / 'libcensus'
if import('fs').is_file(in_the_way)
  run_command('rm', in_the_way, check: true)
endif

subdir('sql')
subdir('libcensus')
