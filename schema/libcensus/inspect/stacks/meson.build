libdw = dependency('libdw', version: '>= 0.170', required: get_option('stacks'))
if libdw.found()
  executable(
    'stack-reader',
    'answers.c',
    'crash_file.c',
    'job_names.c',
    'job_processes.c',
    'launch.c',
    'main.c',
    'merged.c',
    'merged_json.c',
    'nodes.c',
    'print.c',
    'request.c',
    'sample.c',
    'signal_text.c',
    'snapshot.c',
    'unwind.c',
    symbol_sources,
    include_directories: root,
    link_with: [linkstamp_library, elf_library, audit_library],
    link_args: '-l:libstdc++.so.6', # for its demangler
    dependencies: [libdw, jansson, libunistring, threads, dependency('libmd')],
    install: true,
    install_dir: private_dir,
  )
endif
