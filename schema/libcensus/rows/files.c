#include "schema/libcensus/rows/files.h"

#include <string.h>

/* A file for uses before it last changed, and after. */
struct known_file {
    uint64_t same_since;
    struct staged_file staged[2];
    bool is_staged[2];
};

/* Without ids, nothing tells an image's file from one that is mounted over it. */
static bool may_be_images(const struct job *job, const struct file_identity *file)
{
    bool has_ids = file->build_id.size || file->stamp_id.size;
    for (struct span rest = job->covered; rest.size && !has_ids;) {
        struct span covered = span_take_until(&rest, ':');
        if (span_equals(covered, SPAN("/")) || span_lies_in(file->path, covered))
            return false;
    }
    return job->in_container && span_starts_with(job->image, SPAN("/"));
}

struct file_use event_use(const struct event *event, const struct file_identity *file,
                          enum known_by known_by)
{
    const struct job *job = &event->job;
    return (struct file_use){*file, known_by, event->time, job->in_container,
                             may_be_images(job, file) ? job->image : NO_SPAN};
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
    AUTO(strings_release) struct strings needs = {0};
    for (struct span rest = span_of(installation->needs); rest.size;)
        strings_add(&needs, span_take_until(&rest, ' '));
    row_array(&row, &needs);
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
    return findings->is_in_image ? DIGEST(SPAN("in an image"), BYTES_OF(id)) : id;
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
    row_array(&row, &findings->needed);
    row_boolean(&row, findings->is_in_image);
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

/* False where its file server hangs. */
static bool find(const struct site *site, const struct file_use *use, struct findings *findings)
{
    if (site->examiner)
        return examiner_ask(site->examiner, use, findings);
    *findings = examine(site->lookup, use, &(bool){false});
    return true;
}

/* One file may be reached by several names. */
static struct digest stage_findings(struct batch *batch, const struct file_identity *file,
                                    const struct findings *findings)
{
    struct digest id = id_of(file, findings);
    if (is_first_in_batch(batch, id))
        write_file(batch, id, file, findings);
    return id;
}

struct digest stage_embedded(struct batch *batch, const struct embedded *library)
{
    AUTO(findings_release)
    struct findings findings = {.path = format("%.*s.a", SPAN_ARGUMENTS(library->stem)),
                                .owner = NO_OWNER};
    *APPEND(findings.claims.items, findings.claims.count) =
        (struct installation){.source = "inferred",
                              .prefix = must(strdup("-")), /* it has none */
                              .package = span_to_string(library->package),
                              .version = library->version ? must(strdup(library->version)) : NULL,
                              .owner = NO_OWNER};
    struct digest content = DIGEST(library->package, span_of(library->version));
    return stage_findings(batch, &(struct file_identity){.build_id = BYTES_OF(content)}, &findings);
}

static struct digest stage_symlink(struct batch *batch, struct span path)
{
    bool is_new;
    struct digest *id = map_get(&batch->symlinks, path, sizeof *id, &is_new);
    if (!is_new)
        return *id;
    const struct file_use use = {{.path = path}, KNOWN_AS_SYMLINK, AS_IT_IS_NOW, false, NO_SPAN};
    AUTO(findings_release) struct findings findings = {0};
    *id = find(batch->site, &use, &findings) ? stage_findings(batch, &use.file, &findings)
                                             : postpone(batch, &use);
    return *id;
}

static struct staged_file stage_use(struct batch *batch, const struct file_use *use,
                                    uint64_t *same_since)
{
    struct staged_file staged = {0};
    AUTO(findings_release) struct findings findings = {0};
    if (!find(batch->site, use, &findings)) {
        if (use->known_by == KNOWN_AS_OTHER_NAME)
            staged.symlinks[staged.symlink_count++] = stage_symlink(batch, use->file.path);
        else
            staged.id = postpone(batch, use);
        return staged;
    }
    if (findings.is_of_interest) {
        *same_since = findings.same_since;
        staged.id = stage_findings(batch, &use->file, &findings);
    }
    for (size_t i = 0; i < findings.symlinks.count && i < SYMLINKS_MAX; i++)
        staged.symlinks[staged.symlink_count++] =
            stage_symlink(batch, span_of(findings.symlinks.items[i]));
    return staged;
}

struct staged_file stage_file(struct batch *batch, const struct file_use *use)
{
    size_t size;
    struct file_use at_any_time = *use;
    at_any_time.time = 0;
    AUTO_FREE char *key = file_use_pack(&at_any_time, &size);
    bool is_new;
    struct known_file *known =
        map_get(&batch->files, (struct span){key, size}, sizeof *known, &is_new);
    if (!known->is_staged[use->time >= known->same_since]) {
        uint64_t same_since = 0;
        struct staged_file staged = stage_use(batch, use, &same_since);
        if (is_new)
            known->same_since = same_since;
        known->staged[use->time >= known->same_since] = staged;
        known->is_staged[use->time >= known->same_since] = true;
    }
    return known->staged[use->time >= known->same_since];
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
