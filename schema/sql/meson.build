# A migration runs once and never changes after a release. Functions, views and reports are
# replaced by every `db migrate`, in this order, so a view may only gain columns at its end.
sql = custom_target(
  input: files(
    'statements.sql',
    'migrations/0001_runs_and_links.sql',
    'migrations/0002_exits.sql',
    'migrations/0003_functions_and_compilers.sql',
    'functions/family_of.sql',
    'functions/link_preference.sql',
    'functions/loaded_bytes.sql',
    'functions/prepare_month.sql',
    'functions/take_staged.sql',
    'views/known_link.sql',
    'views/link_compilers.sql',
    'views/link_functions.sql',
    'views/link_libraries.sql',
    'views/links.sql',
    'views/run_libraries.sql',
    'views/runs.sql',
    'views/set_aside.sql',
    'reports/executables.sql',
    'reports/libraries.sql',
  ),
  output: ['sql.c', 'sql.h'],
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)
