libdw_for_timing = dependency('libdw', version: '>= 0.170', required: get_option('timing'))
if libdw_for_timing.found()
  executable(
    'recorder',
    'clock.c',
    'code_places.c',
    'data_objects.c',
    'data_samples.c',
    'event_files.c',
    'follow.c',
    'listener.c',
    'main.c',
    'modes.c',
    'pointers.c',
    'process_report.c',
    'recorder.c',
    'report.c',
    'requests.c',
    'variables.c',
    '../profile/notes.c',
    '../profile/rings.c',
    '../stacks/job_names.c',
    '../timing/run_directory.c',
    symbol_sources,
    include_directories: root,
    link_with: [linkstamp_library, elf_library, audit_library],
    link_args: '-l:libstdc++.so.6', # for its demangler
    dependencies: [libdw_for_timing, jansson, libunistring, threads, dependency('libmd')],
    install: true,
    install_dir: private_dir,
  )
endif
