#include "schema/libcensus/rows/files.h"

/* A file's id for uses before it last changed, and after. */
struct staged_file {
    uint64_t same_since;
    struct digest ids[2];
    bool has_id[2];
};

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
static struct digest id_of(const struct file_identity *file, const struct findings *findings)
{
    struct digest id =
        DIGEST(SPAN("file"), span_of(findings->path), file->build_id, file->stamp_id);
    for (size_t i = 0; i < findings->claims.count; i++) {
        struct digest claimant = installation_id(&findings->claims.items[i]);
        id = DIGEST(SPAN("claimed"), BYTES_OF(id), BYTES_OF(claimant));
    }
    return id;
}

static void write_file(struct batch *batch, struct digest id, const struct file_identity *file,
                       const struct findings *findings)
{
    for (size_t i = 0; i < findings->claims.count; i++) {
        struct row row = batch_row(batch, STAGE_CLAIM);
        row_id(&row, id);
        row_id(&row, stage_installation(batch, &findings->claims.items[i]));
        row_end(&row);
    }
    struct row row = batch_row(batch, STAGE_FILE);
    row_id(&row, id);
    row_uuid(&row, file->stamp_id);
    write_owner(&row, findings->owner);
    row_bytes(&row, span_of(findings->path));
    row_bytea(&row, file->build_id);
    row_bytes(&row, span_of(findings->soname));
    row_end(&row);
}

static struct digest postpone(struct batch *batch, const struct file_use *use)
{
    const struct site *site = batch->site;
    struct digest id = postponed_add(site->postponed, site->cluster, use);
    AUTO(findings_release) struct findings findings = findings_by_path(use);
    write_file(batch, id, &use->file, &findings);
    struct row row = batch_row(batch, STAGE_POSTPONED_FILE);
    row_id(&row, id);
    row_bytes(&row, span_of(site->cluster));
    row_end(&row);
    return id;
}

static struct digest stage_use(struct batch *batch, const struct file_use *use,
                               uint64_t *same_since)
{
    AUTO(findings_release) struct findings findings = {0};
    if (!batch->site->examiner)
        findings = examine(batch->site->lookup, use, &(bool){false});
    else if (!examiner_ask(batch->site->examiner, use, &findings))
        return postpone(batch, use);
    if (!findings.is_of_interest)
        return (struct digest){{0}};
    *same_since = findings.same_since;
    struct digest id = id_of(&use->file, &findings);
    write_file(batch, id, &use->file, &findings);
    return id;
}

struct digest stage_file(struct batch *batch, const struct file_identity *file,
                         enum known_by known_by, uint64_t time)
{
    size_t size;
    AUTO_FREE char *key = file_use_pack(&(struct file_use){*file, known_by, 0}, &size);
    bool is_new;
    struct staged_file *staged =
        map_get(&batch->files, (struct span){key, size}, sizeof *staged, &is_new);
    if (!staged->has_id[time >= staged->same_since]) {
        uint64_t same_since = 0;
        struct digest id = stage_use(batch, &(struct file_use){*file, known_by, time}, &same_since);
        if (is_new)
            staged->same_since = same_since;
        staged->ids[time >= staged->same_since] = id;
        staged->has_id[time >= staged->same_since] = true;
    }
    return staged->ids[time >= staged->same_since];
}

bool stage_examined_file(struct batch *batch, const struct postponed_file *postponed)
{
    struct file_use use;
    AUTO(findings_release) struct findings findings = {0};
    if (!file_use_unpack((struct span){postponed->use, postponed->size}, &use) ||
        !examiner_ask(batch->site->examiner, &use, &findings))
        return false;
    write_file(batch, postponed->id, &use.file, &findings);
    struct row row = batch_row(batch, STAGE_EXAMINED_FILE);
    row_id(&row, postponed->id);
    row_end(&row);
    return true;
}
