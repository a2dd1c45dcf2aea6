command_page = configure_file(
  input: 'libcensus.1',
  output: 'libcensus.1',
  configuration: {'REPORTS': ', '.join(reports)},
)
install_man(command_page, 'libcensus.conf.5', 'linkstamp.1')
install_data(
  'catalog.md',
  'collector.md',
  'configuration.md',
  'containers.md',
  'cookbook.md',
  'deploy.md',
  'formats.md',
  'functions.md',
  'glossary.md',
  'guide.md',
  'internals.md',
  'links.md',
  'noticing.md',
  'performance.md',
  'privacy.md',
  'reports.md',
  'scaling.md',
  'traces.md',
  'views.md',
  'xalt.md',
  install_dir: get_option('datadir') / 'doc' / 'libcensus',
)
