otf2 = dependency('otf2', version: '>= 3.0', required: get_option('traces'))
if otf2.found()
  executable(
    'trace-reader',
    'archive.c',
    'events.c',
    'main.c',
    'timeline.c',
    '../otf2/complaint.c',
    '../../util/map.c',
    '../../util/progress.c',
    dependencies: [linkstamp_dependency, otf2, threads],
    install: true,
    install_dir: private_dir,
  )
endif
