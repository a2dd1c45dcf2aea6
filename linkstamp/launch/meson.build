executable('linkstamp-launch', 'main.c', 'record.c', kwargs: wrapper_settings)

foreach name : ['srun', 'mpiexec', 'mpirun', 'aprun']
  install_symlink(name, install_dir: private_dir / 'launchers', pointing_to: '../linkstamp-launch')
endforeach
