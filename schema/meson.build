subdir('sql')
subdir('doctor/probe')

libpq = dependency('libpq')
schema_library = static_library(
  'schema',
  sql,
  'db/db.c',
  'db/families.c',
  'db/migrate.c',
  'db/row.c',
  'db/server.c',
  'doctor/compiler.c',
  'doctor/doctor.c',
  'doctor/flow.c',
  'doctor/loader.c',
  'doctor/node.c',
  'ingest/batch.c',
  'ingest/drain.c',
  'ingest/event.c',
  'ingest/folder.c',
  'ingest/links.c',
  'ingest/load.c',
  'ingest/map.c',
  'ingest/runs.c',
  'ingest/scan.c',
  'ingest/scanned.c',
  'ingest/shared_rows.c',
  'ingest/stamp_rows.c',
  'ingest/users.c',
  'report/render.c',
  'site/doubts.c',
  'site/mistakes.c',
  'site/settings.c',
  'site/tracking.c',
  dependencies: [linkstamp_dependency, libpq],
)
schema_dependency = declare_dependency(
  sources: sql[1],
  link_with: schema_library,
  dependencies: [linkstamp_dependency, libpq],
)

executable(
  'libcensus',
  'cli/catalog.c',
  'cli/collect.c',
  'cli/config.c',
  'cli/db.c',
  'cli/doctor.c',
  'cli/dump.c',
  'cli/env.c',
  'cli/main.c',
  'cli/report.c',
  'cli/spool.c',
  dependencies: schema_dependency,
  install: true,
)
