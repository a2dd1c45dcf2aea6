#include "schema/ingest/scanned.h"

#include <string.h>

#include "audit/record/sys.h"
#include "linkstamp/base/walk.h"
#include "linkstamp/elf/stamp.h"
#include "schema/ingest/links.h"
#include "schema/ingest/load.h"
#include "schema/sql/sql.h"

struct search {
    PGconn *db;
    struct batch batch;
    struct scan_tally *tally;
};

static bool flush(struct search *search, struct error *error)
{
    const struct site *site = search->batch.site;
    bool is_loaded = load_batch(search->db, &search->batch, error) &&
                     db_execute(search->db, sql_commit, NULL, error);
    batch_release(&search->batch);
    batch_init(&search->batch, site);
    return is_loaded;
}

static bool may_be_binary(const char *path, const struct stat *file)
{
    Elf32_Ehdr header = {0};
    if (!S_ISREG(file->st_mode) || file->st_size < (off_t)sizeof header)
        return false;
    if (sys_read_file(path, &header, sizeof header) < 0)
        return file->st_mode & S_IXUSR; /* so that it is named as unreadable */
    return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

static bool visit(void *context, const char *path, const struct stat *file, struct error *error)
{
    struct search *search = context;
    if (!may_be_binary(path, file))
        return true;
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    AUTO_FREE char *provenance = NULL;
    size_t size;
    if (!binary_open(&binary, path, ELF_C_READ, error) ||
        !stamp_read(&binary, &provenance, &size, error)) {
        error_print(error);
        search->tally->passed_over++;
        return true;
    }
    struct file_identity identity = binary_identity(&binary);
    search->tally->binaries++;
    if (provenance && identity.stamp_id.size) {
        links_add_scanned(&search->batch, &identity, file, (struct span){provenance, size});
        search->tally->stamps++;
    }
    return !batch_is_full(&search->batch) || flush(search, error);
}

bool scanned_load(PGconn *db, const struct site *site, const char *const *places,
                  struct scan_tally *tally, struct error *error)
{
    struct search search = {.db = db, .tally = tally};
    batch_init(&search.batch, site);
    struct walker walker = {visit, &search, .follows_links_to_files = true};
    bool goes_on = true;
    for (; goes_on && *places; places++)
        goes_on = walk_tree(&walker, *places, error) && flush(&search, error);
    tally->passed_over += walker.unreadable;
    batch_release(&search.batch);
    return goes_on;
}
