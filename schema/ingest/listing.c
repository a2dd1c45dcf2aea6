#include "schema/ingest/listing.h"

#include "linkstamp/base/text.h"
#include "schema/db/names.h"
#include "schema/ingest/load.h"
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

bool listing_take(struct listing *listing, struct error *error)
{
    return db_execute(listing->db, sql_take_listed,
                      DB_PARAMETERS(listing->cluster, listing->began_at), error);
}

bool listing_end(struct listing *listing, uint64_t *installed, struct error *error)
{
    if (!db_execute(listing->db, sql_note_catalog_change, NULL, error) ||
        !load_commit(listing->db, &listing->batch, error) || !db_rename_files(listing->db, error))
        return false;
    AUTO_FREE char *count = db_value(listing->db, sql_count_installed, NULL, error);
    return span_to_number(span_of(count), installed);
}
