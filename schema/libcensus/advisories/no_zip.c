#include "schema/libcensus/advisories/zip.h"

bool zip_add_records(struct osv_rows *rows, const char *path, struct error *error)
{
    (void)rows;
    return FAIL(error,
                "this libcensus was built without -Dzip=enabled; unzip %s, and name the directory",
                path);
}
