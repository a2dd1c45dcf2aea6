#include "schema/libcensus/import/xalt.h"

#include "linkstamp/base/text.h"
#include "linkstamp/base/walk.h"
#include "schema/libcensus/collect/add_up.h"
#include "schema/libcensus/collect/load.h"
#include "schema/libcensus/import/xalt_file.h"
#include "schema/libcensus/import/xalt_rows.h"
#include "schema/libcensus/util/progress.h"
#include "schema/sql/sql.h"

enum {
    RECORDS_PER_BATCH = 5000
};

struct import {
    PGconn *db;
    struct batch batch;
    struct import_tally *tally;
    struct progress progress;
    enum xalt_kind kind; /* of this pass */
    uint64_t counts[XALT_KIND_COUNT];
};

static void import_release(struct import *import)
{
    batch_release(&import->batch);
    progress_clear(&import->progress);
}

static bool flush(struct import *import, struct error *error)
{
    return load_batch(import->db, &import->batch, error) &&
           load_commit(import->db, &import->batch, error);
}

static bool is_marked(struct import *import, struct digest key, bool *marked, struct error *error)
{
    uint64_t bytes;
    if (!load_progress(import->db, key, &bytes, error))
        return false;
    *marked = bytes || map_find(&import->batch.staged_ids, BYTES_OF(key));
    return true;
}

static bool add_package(struct import *import, const json_t *record, const struct xalt_keys *keys,
                        struct error *error)
{
    AUTO_FREE char *run = text_hexadecimal(BYTES_OF(keys->run));
    AUTO_FREE char *found = db_value(import->db, sql_day_of_run, DB_PARAMETERS(run), error);
    uint64_t day;
    if (span_to_number(span_of(found), &day)) {
        xalt_add_package(&import->batch, record, keys, day);
        batch_mark_imported(&import->batch, keys->record);
        import->tally->packages++;
    } else {
        import->tally->waiting++;
    }
    return found != NULL;
}

static bool add_record(struct import *import, const json_t *record, const struct xalt_keys *keys,
                       struct error *error)
{
    bool is_link = json_object_get(record, "resultT");
    bool is_counted = false;
    if (!is_link && !json_object_get(record, "userT"))
        return add_package(import, record, keys, error);
    if (!is_link && !is_marked(import, keys->run, &is_counted, error))
        return false;
    if (!(is_link ? xalt_add_link(&import->batch, record, keys)
                  : xalt_add_run(&import->batch, record, keys, is_counted))) {
        import->tally->not_kept++;
        return true;
    }
    batch_mark_imported(&import->batch, keys->record);
    if (!is_link && !is_counted)
        batch_mark_imported(&import->batch, keys->run);
    import->tally->links += is_link;
    import->tally->runs += !is_link && !is_counted;
    return true;
}

static bool is_record(const char *path, const struct stat *file)
{
    struct span name = span_basename(span_of(path));
    /* XALT writes a record under a hidden name first. */
    return S_ISREG(file->st_mode) && span_ends_with(name, SPAN(".json")) && name.data[0] != '.';
}

static bool count_file(void *context, const char *path, const struct stat *file,
                       struct error *error)
{
    (void)error;
    struct import *import = context;
    import->counts[xalt_kind_by_name(path)] += is_record(path, file);
    import->progress.total += is_record(path, file);
    return true;
}

static bool load_file(void *context, const char *path, const struct stat *file, struct error *error)
{
    struct import *import = context;
    if (!is_record(path, file) || xalt_kind_by_name(path) != import->kind)
        return true;
    progress_step(&import->progress);
    struct xalt_keys keys;
    json_auto_t *record = xalt_read(path, error);
    const char *cause = record ? xalt_identify(record, &keys) : error->text;
    if (cause) {
        progress_clear(&import->progress);
        print_warning("passed over %s: %s", path, cause);
        import->tally->bad++;
        return true;
    }
    bool is_known;
    if (!is_marked(import, keys.record, &is_known, error) ||
        (!is_known && !add_record(import, record, &keys, error)))
        return false;
    import->tally->known += is_known;
    bool is_due = batch_is_full(&import->batch) || import->progress.done % RECORDS_PER_BATCH == 0;
    return !is_due || flush(import, error);
}

bool xalt_import(PGconn *db, const struct site *site, const char *folder,
                 struct import_tally *tally, struct error *error)
{
    AUTO(import_release)
    struct import import = {.db = db, .tally = tally, .progress.unit = "files"};
    batch_init(&import.batch, site);
    struct walker walker = {count_file, &import, .follows_links_to_files = true};
    if (!walk_tree(&walker, folder, error))
        return false;
    if (!import.progress.total)
        return FAIL(error, "%s holds no .json files; name the folder of XALT's file prefix",
                    folder);
    tally->bad = walker.unreadable;
    walker = (struct walker){load_file, &import, .follows_links_to_files = true, .is_quiet = true};
    for (; import.kind < XALT_KIND_COUNT; import.kind++)
        if (import.counts[import.kind] &&
            !(walk_tree(&walker, folder, error) && flush(&import, error)))
            return false;
    return add_up_all(db, error);
}
