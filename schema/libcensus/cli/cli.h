/* The subcommands of libcensus. */
#pragma once

#include "linkstamp/base/options.h"
#include "schema/libcensus/config/settings.h"

extern const struct subcommand command_attach;
extern const struct subcommand command_catalog;
extern const struct subcommand command_collect;
extern const struct subcommand command_config;
extern const struct subcommand command_db;
extern const struct subcommand command_diff;
extern const struct subcommand command_doctor;
extern const struct subcommand command_dump;
extern const struct subcommand command_env;
extern const struct subcommand command_import;
extern const struct subcommand command_notices;
extern const struct subcommand command_profile;
extern const struct subcommand command_report;
extern const struct subcommand command_run_counted;
extern const struct subcommand command_sbom;
extern const struct subcommand command_serve;
extern const struct subcommand command_spool;
extern const struct subcommand command_stacks;
extern const struct subcommand command_status;
extern const struct subcommand command_trace;

/* An action of a subcommand. `words` are those after its name. */
typedef bool cli_action(const struct settings *settings, char **words, struct error *error);

cli_action catalog_flag, catalog_unflag, catalog_flags, catalog_warnings;
cli_action db_sample, db_prune, db_export, db_forget, db_add_shard, db_remove_shard;
