install_man('libcensus.1', 'libcensus.conf.5', 'linkstamp.1')
install_data(
  'catalog.md',
  'configuration.md',
  'containers.md',
  'cookbook.md',
  'deploy.md',
  'formats.md',
  'internals.md',
  'links.md',
  'noticing.md',
  'performance.md',
  'privacy.md',
  'reports.md',
  'views.md',
  'xalt.md',
  install_dir: get_option('datadir') / 'doc' / 'libcensus',
)
