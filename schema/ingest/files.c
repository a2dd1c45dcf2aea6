#include "schema/ingest/files.h"

#include <limits.h>
#include <string.h>

#include "audit/record/sys.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "linkstamp/elf/binary.h"

/* What stands at a record's path now. */
struct on_disk {
    char *named; /* the record's path, normalized */
    char *real;  /* NULL if it must not be looked at */
    bool exists;
    struct stat status;
    bool has_other_ids;
    uint64_t same_since; /* 0 where its ids prove that it is the same */
    struct strings sonames;
};

/* A file's id for uses before it last changed, and after. */
struct staged_file {
    uint64_t same_since;
    struct digest ids[2];
    bool has_id[2];
};

static void on_disk_release(struct on_disk *disk)
{
    free(disk->named);
    free(disk->real);
    strings_release(&disk->sonames);
}

static void compare_ids(struct on_disk *disk, const struct file_identity *file,
                        enum known_by known_by)
{
    struct error ignored;
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    if (!binary_open(&binary, disk->real, ELF_C_READ, &ignored))
        return;
    struct file_identity found = binary_identity(&binary);
    binary_dynamic_strings(&binary, DT_SONAME, &disk->sonames);
    bool has_ids = file->build_id.size || file->stamp_id.size;
    disk->has_other_ids =
        (has_ids || known_by == KNOWN_BY_IDS) && !(span_equals(found.build_id, file->build_id) &&
                                                   span_equals(found.stamp_id, file->stamp_id));
    if (has_ids)
        disk->same_since = 0;
}

static struct on_disk look(const struct file_identity *file, enum known_by known_by)
{
    AUTO_FREE char *escaped = text_from_bytes(file->path);
    bool has_nul = span_index(file->path, '\0') < file->path.size;
    struct on_disk disk = {.named =
                               path_normalize(has_nul ? span_of(escaped) : file->path, NO_SPAN)};
    /* The last two would mean the collector's own descriptors. */
    if (has_nul || file->path.size >= PATH_MAX || !span_starts_with(file->path, SPAN("/")) ||
        span_starts_with(span_of(disk.named), SPAN("/proc/")) ||
        span_starts_with(span_of(disk.named), SPAN("/dev/fd/")))
        return disk;
    AUTO_FREE char *path = span_to_string(file->path);
    disk.real = path_resolve(path); /* with the file gone, its folder may still tell */
    disk.exists = stat(disk.real, &disk.status) == 0;
    if (disk.exists) {
        const struct timespec *changed = &disk.status.st_ctim;
        disk.same_since =
            (uint64_t)changed->tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)changed->tv_nsec;
        compare_ids(&disk, file, known_by);
    }
    return disk;
}

static void write_owner(struct row *row, uid_t owner)
{
    if (owner == NO_OWNER)
        row_null(row);
    else
        row_number(row, owner);
}

struct digest stage_installation(struct batch *batch, const struct installation *installation)
{
    struct digest id = installation_id(installation);
    if (is_first_in_batch(batch, id)) {
        struct row row = batch_row(batch, STAGE_INSTALLATION);
        row_id(&row, id);
        write_owner(&row, installation->owner);
        row_text(&row, installation->source);
        row_bytes(&row, span_of(installation->package));
        row_bytes(&row, span_of(installation->version));
        row_bytes(&row, span_of(installation->prefix));
        row_bytes(&row, span_of(installation->project));
        row_bytes(&row, span_of(installation->module));
        row_end(&row);
    }
    return id;
}

void stage_listing(struct batch *batch, const struct installation *installation, const char *folder)
{
    struct row row = batch_row(batch, STAGE_LISTING);
    row_id(&row, stage_installation(batch, installation));
    row_text(&row, content_name(installation->content));
    row_bytes(&row, span_of(folder));
    row_end(&row);
}

/* The claims are part of the id, so a file that was replaced in place is another file. */
static struct digest stage_claims(struct batch *batch, struct digest id,
                                  const struct claims *claims)
{
    for (size_t i = 0; i < claims->count; i++) {
        struct digest claimant = installation_id(&claims->items[i]);
        id = DIGEST(SPAN("claimed"), BYTES_OF(id), BYTES_OF(claimant));
    }
    for (size_t i = 0; i < claims->count; i++) {
        struct row row = batch_row(batch, STAGE_CLAIM);
        row_id(&row, id);
        row_id(&row, stage_installation(batch, &claims->items[i]));
        row_end(&row);
    }
    return id;
}

static struct digest write_file(struct batch *batch, const struct file_identity *file,
                                enum known_by known_by, const struct on_disk *disk, uint64_t time)
{
    bool is_same = disk->exists && !disk->has_other_ids && time >= disk->same_since;
    bool keeps_name = !disk->real || disk->has_other_ids || known_by == KNOWN_BY_LINK;
    const char *path = keeps_name ? disk->named : disk->real;
    AUTO(claims_release) struct claims claims = {NULL, 0};
    if (disk->real)
        claims = namer_find(batch->site->namer, disk->real, disk->exists ? &disk->status : NULL,
                            is_same                         ? FILE_SAME
                            : strcmp(path, disk->real) == 0 ? FILE_REPLACED
                                                            : FILE_RELINKED);
    struct digest id = stage_claims(
        batch, DIGEST(SPAN("file"), span_of(path), file->build_id, file->stamp_id), &claims);
    struct row row = batch_row(batch, STAGE_FILE);
    row_id(&row, id);
    row_uuid(&row, file->stamp_id);
    write_owner(&row, disk->exists && !disk->has_other_ids ? disk->status.st_uid : NO_OWNER);
    row_bytes(&row, span_of(path));
    row_bytea(&row, file->build_id);
    row_bytes(&row, is_same && disk->sonames.count ? span_of(disk->sonames.items[0]) : NO_SPAN);
    row_end(&row);
    return id;
}

struct digest stage_file(struct batch *batch, const struct file_identity *file,
                         enum known_by known_by, uint64_t time)
{
    size_t capacity = file->path.size + file->build_id.size + file->stamp_id.size +
                      4UL * FIELD_HEADER_SIZE + sizeof known_by;
    AUTO_FREE char *key_bytes = must(malloc(capacity));
    struct writer key = {.data = key_bytes, .capacity = capacity};
    writer_append(&key, BYTES_OF(known_by));
    field_put_file(&key, FIELD_OBJECT, file, NO_SPAN);
    bool is_new;
    struct staged_file *staged = map_get(&batch->files, writer_span(&key), sizeof *staged, &is_new);
    if (!staged->has_id[time >= staged->same_since]) {
        AUTO(on_disk_release) struct on_disk disk = look(file, known_by);
        if (is_new)
            staged->same_since = disk.same_since;
        staged->ids[time >= staged->same_since] = write_file(batch, file, known_by, &disk, time);
        staged->has_id[time >= staged->same_since] = true;
    }
    return staged->ids[time >= staged->same_since];
}
