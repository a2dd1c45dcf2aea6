#include "schema/libcensus/import/modules.h"

#include <string.h>

#include "linkstamp/base/text.h"
#include "linkstamp/elf/binary.h"
#include "schema/libcensus/catalog/lmod.h"
#include "schema/libcensus/collect/load.h"
#include "schema/libcensus/import/listing.h"
#include "schema/libcensus/rows/files.h"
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

/* The claims that stay as they are: file and installation, pair by pair. */
struct kept_claims {
    struct strings files;
    struct strings installations;
};

static void kept_claims_release(struct kept_claims *kept)
{
    strings_release(&kept->files);
    strings_release(&kept->installations);
}

/*
 * Where a folder passes to another module, the files that are no longer in it keep the old one.
 * They are looked at outside any transaction, since their server may hang.
 */
static bool find_kept_claims(struct listing *listing, struct kept_claims *kept, struct error *error)
{
    enum {
        FILE_ID,
        INSTALLATION_ID,
        PATH,
        BUILD_ID
    };
    PGconn *db = listing->db;
    if (!db_execute(db, sql_begin_write, NULL, error) || !load_copy(db, &listing->batch, error))
        return false;
    AUTO(db_result_release)
    PGresult *files = db_query(db, sql_files_of_remapped_folders, NULL, error);
    if (!files || !db_execute(db, sql_rollback, NULL, error))
        return false;
    for (int row = 0; row < PQntuples(files); row++) {
        if (!was_replaced(PQgetvalue(files, row, PATH), PQgetvalue(files, row, BUILD_ID)))
            continue;
        strings_add(&kept->files, span_of(PQgetvalue(files, row, FILE_ID)));
        strings_add(&kept->installations, span_of(PQgetvalue(files, row, INSTALLATION_ID)));
    }
    return true;
}

static bool replace_map(PGconn *db, void *context, struct error *error)
{
    struct listing *listing = context;
    const struct kept_claims *kept = listing->context;
    for (size_t i = 0; i < kept->files.count; i++)
        if (!db_execute(db, sql_fix_claim,
                        DB_PARAMETERS(kept->files.items[i], kept->installations.items[i]), error))
            return false;
    return listing_take(db, listing, error) &&
           db_execute(db, sql_forget_unmapped, DB_PARAMETERS(listing->cluster, listing->began_at),
                      error);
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
    AUTO(kept_claims_release) struct kept_claims kept = {0};
    listing.context = &kept;
    uint64_t installed;
    if (!find_kept_claims(&listing, &kept, error))
        return false;
    if (!listing_step(&listing, replace_map, error))
        return false;
    return listing_end(&listing, &installed, error);
}
