# What `libcensus config estimate` times. No option of the build may change how it is bound.
hosted = [cc.cmd_array(), '-D_GNU_SOURCE', '-I' + meson.project_source_root(), '-O2', '-fPIC']
many = custom_target(
  'libmany.so',
  input: 'many.c',
  output: 'libmany.so',
  command: hosted + ['-shared', '-Wl,-soname,libmany.so', '-o', '@OUTPUT@', '@INPUT@'],
  depend_files: 'many.h',
  install: true,
  install_dir: private_dir / 'estimate',
)
custom_target(
  'cost',
  input: ['cost.c', many],
  output: 'cost',
  command: hosted + ['-fplt', '-Wl,-z,lazy,-rpath,$ORIGIN', '-o', '@OUTPUT@', '@INPUT@'],
  depend_files: headers + files('../../../../audit/include/libcensus.h', 'many.h'),
  install: true,
  install_dir: private_dir / 'estimate',
)
