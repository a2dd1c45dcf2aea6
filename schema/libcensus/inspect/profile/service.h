/* `libcensus profile`: samples the node's CPUs until it is told to stop. */
#pragma once

#include <stdint.h>

#include "linkstamp/base/error.h"

/* `config` is the path of the configuration, for the policy on static programs. */
bool service_sample_node(const char *spool, const char *config, uint64_t period,
                         struct error *error);
