#include "schema/libcensus/import/listing.h"

#include "linkstamp/base/text.h"
#include "schema/libcensus/collect/load.h"
#include "schema/libcensus/db/names.h"
#include "schema/libcensus/db/steps.h"
#include "schema/sql/sql.h"

bool listing_begin(struct listing *listing, PGconn *db, const struct site *site,
                   struct error *error)
{
    *listing = (struct listing){.db = db, .cluster = text_from_bytes(span_of(site->cluster))};
    batch_init(&listing->batch, site);
    listing->began_at = db_value(db, sql_now, NULL, error);
    return listing->began_at != NULL;
}

void listing_release(struct listing *listing)
{
    batch_release(&listing->batch);
    free(listing->cluster);
    free(listing->began_at);
}

bool listing_step(struct listing *listing, bool (*run)(PGconn *, void *, struct error *),
                  struct error *error)
{
    const struct step step = {.run = run, .context = listing, .tables = ""};
    if (!load_prepare(listing->db, &listing->batch, error) || !step_run(listing->db, &step, error))
        return false;
    batch_empty(&listing->batch);
    return true;
}

bool listing_take(PGconn *db, void *context, struct error *error)
{
    struct listing *listing = context;
    if (!load_copy(db, &listing->batch, error))
        return false;
    if (!db_execute(db, sql_take_staged, NULL, error))
        return false;
    if (!db_execute(db, sql_take_listed, DB_PARAMETERS(listing->cluster, listing->began_at), error))
        return false;
    return db_execute(db, sql_note_catalog_change, NULL, error);
}

bool listing_end(struct listing *listing, uint64_t *installed, struct error *error)
{
    if (!db_rename_files(listing->db, error))
        return false;
    if (!step_run(listing->db, &(struct step){.sql = sql_store_advice, .tables = "^advised$"},
                  error))
        return false;
    AUTO_FREE char *count = db_value(listing->db, sql_count_installed, NULL, error);
    return span_to_number(span_of(count), installed);
}
