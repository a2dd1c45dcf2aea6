#include "schema/libcensus/collect/receive.h"

#include <fcntl.h>

#include "linkstamp/base/path.h"
#include "schema/libcensus/collect/batch_file.h"
#include "schema/libcensus/collect/load.h"
#include "schema/sql/sql.h"

enum outcome {
    DONE,
    EARLY, /* the batch before it has not arrived */
    STAYS,
    FAILED,
};

static enum outcome keep(struct pass *pass, const char *name, const char *cause)
{
    if (!pass->left.text[0])
        error_set(&pass->left, false, "%s stays in the spool: %s", name, cause);
    return STAYS;
}

static enum outcome load(struct pass *pass, const char *name, struct batch *batch,
                         const struct batch_range *range, struct error *error)
{
    uint64_t loaded = 0;
    if (range->to && !load_progress(pass->db, range->segment, &loaded, error))
        return FAILED;
    if (range->to && loaded >= range->to)
        return DONE;
    if (loaded != range->from)
        return loaded < range->from ? EARLY : keep(pass, name, "a part of it was loaded directly");
    if (load_batch(pass->db, batch, error) && db_execute(pass->db, sql_commit, NULL, error)) {
        tally_add(&pass->tally, &batch->tally);
        return DONE;
    }
    struct error refusal = *error;
    bool is_about_batch = refusal.kind == ERROR_DATA || refusal.kind == ERROR_SCHEMA;
    return is_about_batch && db_execute(pass->db, sql_rollback, NULL, error)
               ? keep(pass, name, refusal.text)
               : FAILED;
}

/* A batch speaks for any user, so only those may write one who could read and change the spool. */
static bool is_trusted(const struct pass *pass, const struct stat *file)
{
    return (file->st_uid == 0 || file->st_uid == pass->site.keeper) && !(file->st_mode & S_IWOTH);
}

static enum outcome receive(struct pass *pass, int folder, const char *name, struct error *error)
{
    AUTO(segment_close) struct segment file;
    struct error problem;
    struct stat status;
    if (!segment_open(folder, name, NULL, &file, &problem))
        return keep(pass, name, problem.text);
    if (file.fd < 0 || fstat(file.fd, &status) != 0)
        return DONE;
    if (!is_trusted(pass, &status))
        return keep(pass, name,
                    "it must belong to the spool's owner or root, and be closed to others");
    size_t size;
    AUTO_FREE char *bytes = read_all(file.fd, BATCH_FILE_SIZE_MAX, &size);
    AUTO(batch_release) struct batch batch;
    batch_init(&batch, &pass->site);
    struct batch_range range;
    const char *mistake = bytes ? batch_unpack((struct span){bytes, size}, &batch, &range)
                                : "it cannot be read, or is over 256 MiB";
    if (mistake)
        return keep(pass, name, mistake);
    if (pass->db)
        return load(pass, name, &batch, &range, error);
    if (!batch_deliver(pass->forward, name, (struct span){bytes, size}, error))
        return FAILED;
    tally_add(&pass->tally, &batch.tally);
    return DONE;
}

bool receive_batches(struct pass *pass, int folder, const struct backlog *backlog,
                     struct error *error)
{
    AUTO_FREE enum outcome *outcomes = must(calloc(backlog->count + 1, sizeof *outcomes));
    for (size_t i = 0; i < backlog->count; i++)
        outcomes[i] = backlog->entries[i].kind == ENTRY_BATCH ? EARLY : STAYS;
    /* They are in the order of their making, unless a clock has jumped. */
    for (uint64_t before = UINT64_MAX; before != pass->batches;) {
        before = pass->batches;
        for (size_t i = 0; i < backlog->count && !pass->is_unfinished; i++) {
            if (outcomes[i] != EARLY)
                continue;
            outcomes[i] = receive(pass, folder, backlog->entries[i].name, error);
            if (outcomes[i] == FAILED)
                return false;
            if (outcomes[i] == DONE && unlinkat(folder, backlog->entries[i].name, 0) == 0) {
                pass->batches++;
                pass->is_unfinished = pass->should_pause && pass->should_pause(pass->context);
            }
        }
    }
    for (size_t i = 0; i < backlog->count && !pass->is_unfinished; i++)
        if (outcomes[i] == EARLY)
            keep(pass, backlog->entries[i].name, "the batch before it has not arrived");
    return true;
}
