# A build directory of release 2fa57c2 has the program where this directory must go.
in_the_way = meson.current_build_dir() / 'libcensus'
if import('fs').is_file(in_the_way)
  run_command('rm', in_the_way, check: true)
endif

subdir('sql')
subdir('libcensus')
