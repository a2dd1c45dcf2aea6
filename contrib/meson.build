# Nothing here takes effect until an admin, or libcensus-setup, copies it into place.
share_dir = get_option('datadir') / 'libcensus'
foreach folder : ['enroot', 'examples', 'lmod', 'python', 'R']
  install_subdir(folder, install_dir: share_dir)
endforeach

prefix = get_option('prefix')
paths = {
  'BINDIR': stable_prefix / get_option('bindir'),
  'SHAREDIR': stable_prefix / share_dir,
  'REAL_PREFIXES': stable_prefix == prefix ? prefix : import('fs').parent(prefix) / '*',
}
foreach file : [
  'apparmor/libcensus',
  'modulefiles/lmod/libcensus.lua',
  'modulefiles/tcl/.modulerc',
  'modulefiles/tcl/libcensus',
  'profile.d/libcensus.csh',
  'profile.d/libcensus.sh',
  'slurm/epilog',
  'slurm/task-prolog',
  'systemd/libcensus-collect.service',
  'systemd/libcensus-profile.service',
  'systemd/libcensus.sysusers',
  'systemd/libcensus.tmpfiles',
]
  configured = configure_file(input: file, output: file.underscorify(), configuration: paths)
  install_data(configured, rename: file, install_dir: share_dir)
endforeach

configure_file(
  input: 'libcensus-setup',
  output: 'libcensus-setup',
  configuration: paths,
  install_dir: get_option('bindir'),
)

foreach name : ['python3', '/usr/bin/python3']
  interpreter = find_program(name, required: false)
  if interpreter.found()
    meson.add_install_script(
      'compile-python-hook',
      interpreter.full_path(),
      get_option('prefix') / get_option('datadir') / 'libcensus' / 'python',
    )
  endif
endforeach

completions = get_option('datadir') / 'bash-completion' / 'completions'
configure_file(
  input: 'completion/libcensus',
  output: 'libcensus',
  configuration: {'REPORTS': ' '.join(reports)},
  install_dir: completions,
)
links += ['libcensus', completions / 'linkstamp']
