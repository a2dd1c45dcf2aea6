executable('linkstamp-launch', 'main.c', 'record.c', kwargs: wrapper_settings)

foreach name : ['srun', 'mpiexec', 'mpirun', 'aprun']
  links += ['../linkstamp-launch', private_dir / 'launchers' / name]
endforeach
