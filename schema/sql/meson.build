statements = files(
  'sample/sample.sql',
  'sample/sample_programs.sql',
  'sample/sample_software.sql',
  'statements/advisories.sql',
  'statements/catalog.sql',
  'statements/database.sql',
  'statements/estimate.sql',
  'statements/load.sql',
  'statements/notices.sql',
  'statements/report.sql',
  'statements/steps.sql',
  'statements/trace.sql',
  'statements/upkeep.sql',
)

source_names = []
source_kinds = []
foreach name, kind : package_sources
  source_names += name
  source_kinds += kind
endforeach
definitions = [
  configure_file(
    input: 'catalog/sources.sql.in',
    output: 'sources.sql',
    configuration: {'NAMES': ', '.join(source_names), 'KINDS': ', '.join(source_kinds)},
  ),
]

# Every `db migrate` replaces these, in this order. So a view may only gain columns at its end.
definitions += files(
  'views/viewer.sql',
  'reports/shared/filters.sql',
  'views/publish.sql',
  'catalog/family_of.sql',
  'load/id_of.sql',
  'catalog/paths.sql',
  'catalog/conventions.sql',
  'catalog/version_key.sql',
  'views/run.sql',
  'views/stored.sql',
  'load/staged.sql',
  'views/gather_sources.sql',
  'views/link_preference.sql',
  'catalog/catalogue.sql',
  'catalog/advisory_versions.sql',
  'catalog/advisories.sql',
  'catalog/claim_files.sql',
  'catalog/ownership.sql',
  'catalog/label.sql',
  'catalog/store_names.sql',
  'catalog/name_files.sql',
  'catalog/rename.sql',
  'catalog/take_listed.sql',
  'load/late_sets.sql',
  'load/roll_up_jobs.sql',
  'load/roll_up.sql',
  'load/merge_runs.sql',
  'load/merge_details.sql',
  'load/lookups.sql',
  'load/prepare_month.sql',
  'load/take_staged.sql',
  'sums/sources.sql',
  'sums/contents.sql',
  'sums/facts.sql',
  'sums/package_sums.sql',
  'sums/file_sums.sql',
  'sums/module_sums.sql',
  'sums/changes.sql',
  'sums/add_up.sql',
  'sums/unsummed.sql',
  'reports/shared/known_link.sql',
  'reports/shared/holders.sql',
  'reports/shared/figures.sql',
  'reports/shared/job_runs.sql',
  'reports/shared/workloads.sql',
  'reports/shared/asked.sql',
  'reports/shared/recognition.sql',
  'reports/shared/asked_sums.sql',
  'reports/shared/asked_binding.sql',
  'reports/shared/observed.sql',
  'reports/shared/place.sql',
  'reports/shared/needs.sql',
  'reports/shared/build_fact.sql',
  'reports/shared/sighting.sql',
  'reports/shared/asked_flag.sql',
  'reports/shared/flagged_file.sql',
  'views/applications.sql',
  'views/collectors.sql',
  'views/filter_warnings.sql',
  'views/flags.sql',
  'views/installations.sql',
  'views/job_ids.sql',
  'views/earlier_job.sql',
  'views/job_differences.sql',
  'views/job_files.sql',
  'views/link_compilers.sql',
  'views/link_functions.sql',
  'views/link_libraries.sql',
  'views/links.sql',
  'views/package_usage.sql',
  'views/packages.sql',
  'views/run_functions.sql',
  'views/run_installations.sql',
  'views/run_libraries.sql',
  'views/run_points.sql',
  'views/runs.sql',
  'views/set_aside.sql',
  'views/site.sql',
  'views/totals.sql',
  'views/usernames.sql',
  'views/traces.sql',
  'views/shard_traces.sql',
  'traces/rights.sql',
  'traces/tie.sql',
  'traces/add.sql',
  'traces/keep.sql',
  'traces/find.sql',
  'traces/show.sql',
  'upkeep/prune.sql',
  'upkeep/fold_temporary.sql',
  'upkeep/person.sql',
  'upkeep/forget.sql',
  'upkeep/changes.sql',
  'upkeep/shards.sql',
)
foreach name : reports
  definitions += files('reports' / name + '.sql')
endforeach
definitions += files('views/access.sql', 'upkeep/catch_up.sql')

page = files(
  '../libcensus/report/page/page.css',
  '../libcensus/report/page/page.html',
  '../libcensus/report/page/page.js',
)

notices = files('../../contrib/examples/flag-notice.txt', '../../contrib/examples/removal-notice.txt')

# embed.py finds the migrations by itself.
sql = custom_target(
  'sql',
  input: statements + definitions + page + notices,
  output: ['sql.c', 'sql.h'],
  depfile: 'sql.d',
  command: [find_program('embed.py'), '@OUTPUT@', '@DEPFILE@', '@INPUT@'],
)
