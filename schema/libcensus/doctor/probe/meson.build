# What `libcensus doctor` runs, so that it needs no compiler on the node.
probe_libraries = {}
foreach name, arguments : {
  'plain': [],
  'large-tls': ['-DTLS_SIZE=65536', '-DTLS_ALIGNMENT=16'],
  'aligned-tls': ['-DTLS_SIZE=8', '-DTLS_ALIGNMENT=256'],
}
  file = 'libprobe-@0@.so'.format(name)
  probe_libraries += {
    name: custom_target(
      file,
      input: 'library.c',
      output: file,
      command: freestanding + arguments + [
        '-O2', '-fPIC', '-shared', '-Wl,--build-id,-soname,' + file, '-o', '@OUTPUT@', '@INPUT@',
      ],
      install: true,
      install_dir: private_dir / 'doctor',
    ),
  }
endforeach

custom_target(
  'probe',
  input: ['probe.c', probe_libraries['plain']],
  output: 'probe',
  command: freestanding + [
    '-O2', '-fPIE', '-pie', '-fplt', '-Wl,-z,lazy,-e,probe_start,-rpath,$ORIGIN',
    '-o', '@OUTPUT@', '@INPUT@',
  ],
  depend_files: headers,
  install: true,
  install_dir: private_dir / 'doctor',
)
