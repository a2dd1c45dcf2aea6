# These are installed as examples. Nothing takes effect until an admin copies it into place.
examples = ['apparmor', 'examples', 'modulefiles', 'profile.d', 'python', 'R', 'slurm', 'systemd']
foreach folder : examples
  install_subdir(folder, install_dir: get_option('datadir') / 'libcensus')
endforeach

completions = get_option('datadir') / 'bash-completion' / 'completions'
configure_file(
  input: 'completion/libcensus',
  output: 'libcensus',
  configuration: {'REPORTS': ' '.join(reports)},
  install_dir: completions,
)
install_symlink('linkstamp', install_dir: completions, pointing_to: 'libcensus')
