/* The JSON files in a zip archive. */
#pragma once

#include "schema/libcensus/advisories/osv.h"

enum {
    OSV_MEBIBYTES_MAX = 256 /* of one JSON file */
};

bool zip_add_records(struct osv_rows *rows, const char *path, struct error *error);
