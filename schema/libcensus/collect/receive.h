/* Loads the batches that other collectors have forwarded into a spool, or forwards them again. */
#pragma once

#include "schema/libcensus/collect/pass.h"

/* A batch that cannot be loaded stays, and is named in `pass->left`. */
bool receive_batches(struct pass *pass, int folder, const struct backlog *backlog,
                     struct error *error);
