/* Dates as people type them. */
#pragma once

#include "linkstamp/base/error.h"

/*
 * The day as YYYY-MM-DD, for the caller to free. Of a month or a year it is the first day, or with
 * `is_end` the last. `option` is for the error.
 */
char *date_parse(const char *option, const char *text, bool is_end, struct error *error);
