if otf2.found() and libdw_for_timing.found()
  executable(
    'trace-writer',
    'definitions.c',
    'events.c',
    'main.c',
    'processes.c',
    'source.c',
    '../otf2/complaint.c',
    '../../inspect/timing/run_directory.c',
    '../../util/map.c',
    dependencies: [linkstamp_dependency, otf2],
    install: true,
    install_dir: private_dir,
  )
endif
