/* What `libcensus report` prints without a name: one screen. */
#pragma once

#include "schema/libcensus/report/report_query.h"

bool overview_print(const struct report_query *query, struct error *error);
