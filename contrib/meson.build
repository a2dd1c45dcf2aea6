# These are installed as examples. Nothing takes effect until an admin copies it into place.
examples = ['apparmor', 'examples', 'modulefiles', 'profile.d', 'python', 'R', 'slurm', 'systemd']
foreach folder : examples
  install_subdir(folder, install_dir: get_option('datadir') / 'libcensus')
endforeach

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
install_symlink('linkstamp', install_dir: completions, pointing_to: 'libcensus')
