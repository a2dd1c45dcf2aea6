/* The subcommands of linkstamp. The wrappers are programs of their own: see wrap/ and launch/. */
#pragma once

#include "linkstamp/base/options.h"

extern const struct subcommand command_identify;
extern const struct subcommand command_show;
extern const struct subcommand command_unwrap;
extern const struct subcommand command_wrap;
