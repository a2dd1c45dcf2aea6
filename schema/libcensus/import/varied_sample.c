#include "schema/libcensus/import/varied_sample.h"

#include "schema/libcensus/catalog/lmod.h"
#include "schema/libcensus/collect/load.h"
#include "schema/libcensus/import/modules.h"
#include "schema/libcensus/import/varied_centre.h"
#include "schema/libcensus/util/progress.h"

static bool load_map(PGconn *db, const struct site *site, struct error *error)
{
    FILE *file = tmpfile();
    if (!file)
        return FAIL(error, "cannot make a temporary file: %m");
    varied_centre_write_map(file);
    fflush(file);
    AUTO_FREE char *path = format("/proc/self/fd/%d", fileno(file));
    AUTO(modules_release) struct map modules = {0};
    bool is_read = lmod_read(path, &modules, error);
    fclose(file);
    return is_read && modules_load(db, site, &modules, error);
}

static void add_record(void *context, uid_t writer, uint64_t time, struct span bytes)
{
    (void)time;
    struct piece piece = {.kind = PIECE_RECORD, .size = bytes.size};
    if (record_read(bytes, &piece.record) == RECORD_WHOLE)
        batch_add_record(context, writer, &piece);
}

bool varied_sample_load(PGconn *db, uint64_t seed, uint64_t end, unsigned users,
                        struct error *error)
{
    AUTO(package_lookup_release) struct package_lookup lookup = {0};
    const struct site site = {.cluster = "sample", .lookup = &lookup};
    if (!load_map(db, &site, error))
        return false;
    AUTO(batch_release) struct batch batch;
    batch_init(&batch, &site);
    const struct varied_centre centre = {seed, end, add_record, &batch};
    AUTO(progress_clear) struct progress progress = {.unit = "users", .total = users};
    for (unsigned user = 0; user < users; user++) {
        varied_centre_make_user(&centre, user);
        progress_step(&progress);
        if (!batch_is_full(&batch) && user + 1 < users)
            continue;
        if (!load_batch(db, &batch, error) || !load_commit(db, &batch, error))
            return false;
    }
    return true;
}
