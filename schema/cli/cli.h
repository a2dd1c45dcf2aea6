/* The subcommands of libcensus. */
#pragma once

#include "linkstamp/base/options.h"

extern const struct subcommand command_catalog;
extern const struct subcommand command_collect;
extern const struct subcommand command_config;
extern const struct subcommand command_db;
extern const struct subcommand command_doctor;
extern const struct subcommand command_dump;
extern const struct subcommand command_env;
extern const struct subcommand command_report;
extern const struct subcommand command_spool;
