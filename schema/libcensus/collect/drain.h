/* Makes a pass: each record goes to the database or another folder, exactly once. */
#pragma once

#include "schema/libcensus/collect/pass.h"

/* False if the spool or the destination fails as a whole. */
bool drain_spool(struct pass *pass, struct error *error);
