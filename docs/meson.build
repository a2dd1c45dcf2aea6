install_man('libcensus.1', 'libcensus.conf.5', 'linkstamp.1')
install_data(
  'configuration.md',
  'containers.md',
  'deploy.md',
  'formats.md',
  'internals.md',
  'links.md',
  'noticing.md',
  'performance.md',
  'privacy.md',
  'views.md',
  install_dir: get_option('datadir') / 'doc' / 'libcensus',
)
