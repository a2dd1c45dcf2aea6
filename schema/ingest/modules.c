#include "schema/ingest/modules.h"

#include <string.h>

#include "linkstamp/base/text.h"
#include "linkstamp/elf/binary.h"
#include "schema/catalog/lmod.h"
#include "schema/ingest/files.h"
#include "schema/ingest/listing.h"
#include "schema/ingest/load.h"
#include "schema/sql/sql.h"

static bool was_replaced(const char *path, const char *build_id)
{
    struct error ignored;
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    if (!binary_open(&binary, path, ELF_C_READ, &ignored))
        return access(path, F_OK) != 0;
    AUTO_FREE char *found = text_hexadecimal(binary_identity(&binary).build_id);
    return *build_id && strcmp(found, build_id) != 0;
}

/* Where a folder passes to another module, the files that are no longer in it keep the old one. */
static bool keep_old_names(PGconn *db, struct error *error)
{
    enum {
        FILE_ID,
        INSTALLATION_ID,
        PATH,
        BUILD_ID
    };
    AUTO(db_result_release)
    PGresult *files = db_query(db, sql_files_of_remapped_folders, NULL, error);
    for (int row = 0; files && row < PQntuples(files); row++) {
        const char *const *claim =
            DB_PARAMETERS(PQgetvalue(files, row, FILE_ID), PQgetvalue(files, row, INSTALLATION_ID));
        if (was_replaced(PQgetvalue(files, row, PATH), PQgetvalue(files, row, BUILD_ID)) &&
            !db_execute(db, sql_fix_claim, claim, error))
            return false;
    }
    return files != NULL;
}

bool modules_load(PGconn *db, const struct site *site, const struct map *modules,
                  struct error *error)
{
    AUTO(listing_release) struct listing listing;
    if (!listing_begin(&listing, db, site, error))
        return false;
    for (size_t i = 0; i < modules->count; i++) {
        const struct module *module = modules->values[i];
        for (size_t folder = 0; folder < module->folders.count; folder++)
            stage_listing(&listing.batch, &module->installation, module->folders.items[folder]);
    }
    uint64_t installed;
    return load_batch(db, &listing.batch, error) && keep_old_names(db, error) &&
           listing_take(&listing, error) &&
           db_execute(db, sql_forget_unmapped, DB_PARAMETERS(listing.cluster, listing.began_at),
                      error) &&
           listing_end(&listing, &installed, error);
}
