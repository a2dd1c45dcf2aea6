#include "schema/libcensus/import/scanned.h"

#include <string.h>

#include "audit/base/sys.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "linkstamp/base/walk.h"
#include "linkstamp/elf/archive.h"
#include "linkstamp/elf/compilers.h"
#include "linkstamp/elf/stamp.h"
#include "schema/libcensus/catalog/loader.h"
#include "schema/libcensus/catalog/symlinks.h"
#include "schema/libcensus/import/inference.h"
#include "schema/libcensus/import/listing.h"
#include "schema/libcensus/rows/links.h"
#include "schema/libcensus/rows/stamp_rows.h"
#include "schema/libcensus/rows/users.h"
#include "schema/sql/sql.h"

enum {
    COMPILER_FIELDS_SIZE_MAX = 256 << 10,
    SAMPLE_DEPTH = 6, /* by which an installation has shown some file */
};

struct search {
    struct listing listing;
    struct loader loader;
    struct inference inference;
    struct strings waiting; /* the programs that are read once all archives are known */
    bool knows_archives;
    struct scan_tally *tally;
    const char *place;     /* that is being searched */
    struct digest sampled; /* the latest folder and kind of which one file stands for all */
};

struct find {
    struct file_identity file;
    const struct stat *status;
    const char *kind;
    bool is_symlink;
    struct strings missing;
    struct digest shared;
    struct digest units;
    struct digest inferred;
};

static void search_release(struct search *search)
{
    listing_release(&search->listing);
    loader_release(&search->loader);
    inference_release(&search->inference);
    strings_release(&search->waiting);
}

static struct digest stage_find(struct batch *batch, const struct find *find)
{
    struct file_use use = {find->file, find->is_symlink ? KNOWN_AS_SYMLINK : KNOWN_BY_NAME,
                           AS_IT_IS_NOW, false, NO_SPAN};
    struct digest id = stage_file(batch, &use).id;
    struct row row = batch_row(batch, STAGE_SCANNED);
    row_id(&row, id);
    row_bytes(&row, span_of(users_name(&batch->users, find->status->st_uid)));
    row_text(&row, find->kind);
    row_array(&row, &find->missing);
    row_id(&row, find->shared);
    row_id(&row, find->units);
    row_id(&row, find->inferred);
    row_end(&row);
    return id;
}

static struct digest stage_compilers(struct batch *batch, const struct binary *binary)
{
    AUTO_FREE char *room = must(malloc(COMPILER_FIELDS_SIZE_MAX));
    struct writer fields = {.data = room, .capacity = COMPILER_FIELDS_SIZE_MAX};
    AUTO(effort_release) struct effort effort = {0};
    compilers_put(&fields, binary, &effort);
    return stage_units(batch, writer_span(&fields));
}

static struct digest stage_needs(struct batch *batch, const struct needs *needs)
{
    AUTO(file_set_release) struct file_set set = {NULL, 0};
    for (size_t i = 0; i < needs->count; i++) {
        struct file_use use = {needs->libraries[i], KNOWN_BY_NAME, AS_IT_IS_NOW, false, NO_SPAN};
        file_set_add(batch, &set, &use, SPAN(EVIDENCE_NEEDED));
    }
    return stage_set(batch, &set);
}

static bool add_binary(struct search *search, const char *path, const struct stat *status,
                       struct error *error)
{
    struct batch *batch = &search->listing.batch;
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    AUTO_FREE char *provenance = NULL;
    size_t size = 0;
    if (!binary_open(&binary, path, ELF_C_READ_MMAP, error) ||
        !stamp_read(&binary, &provenance, &size, error))
        return false;
    if (!search->knows_archives && inference_needs_archives(&binary)) {
        strings_add(&search->waiting, span_of(path));
        return true;
    }
    struct find find = {
        .file = binary_identity(&binary), .status = status, .kind = binary_kind(&binary)};
    search->tally->binaries++;
    if (provenance && find.file.stamp_id.size) {
        links_add_scanned(batch, &find.file, status, (struct span){provenance, size});
        search->tally->stamps++;
    } else {
        find.units = stage_compilers(batch, &binary);
    }
    AUTO(needs_release) struct needs needs = loader_resolve(&search->loader, path);
    find.shared = stage_needs(batch, &needs);
    find.missing = needs.missing;
    find.inferred = inference_stage_contents(&search->inference, batch, &binary,
                                             (struct span){provenance, provenance ? size : 0});
    inference_stage_signatures(&search->inference, batch, &binary, stage_find(batch, &find));
    return true;
}

static bool add_archive(struct batch *batch, const char *path, const struct stat *status,
                        struct error *error)
{
    AUTO(archive_close) struct archive archive;
    if (!archive_open(&archive, path, error))
        return false;
    uint64_t id = archive_content_id(&archive);
    stage_find(batch, &(struct find){.file = {span_of(path), BYTES_OF(id), NO_SPAN},
                                     .status = status,
                                     .kind = "archive"});
    return true;
}

/* Of headers and Python modules, one file in a directory is enough to tell what an installation
 * holds. */
static const char *kind_of_sample(struct search *search, const char *path)
{
    enum content content = content_by_name(span_of(path));
    AUTO_FREE char *folder = path_directory(path);
    AUTO_FREE char *parent = path_directory(folder);
    unsigned depth = 0;
    for (struct span rest = span_skip(span_of(path), strlen(search->place)); rest.size; depth++)
        span_take_until(&rest, '/');
    bool is_module = span_ends_with(span_of(folder), SPAN("-packages")) ||
                     span_ends_with(span_of(parent), SPAN("-packages"));
    if (content > CONTENT_IMPORT)
        content = CONTENT_NOTHING; /* whatever its name, it was no program or library */
    struct digest key = DIGEST(span_of(folder), BYTES_OF(content));
    bool is_telling = content == CONTENT_HEADERS || (content == CONTENT_IMPORT && is_module) ||
                      depth <= (content == CONTENT_IMPORT ? 2 : 1) * (unsigned)SAMPLE_DEPTH;
    if (!is_telling || span_equals(BYTES_OF(key), BYTES_OF(search->sampled)))
        return NULL;
    search->sampled = key;
    return content_name(content);
}

static bool add_file(struct search *search, const char *path, const struct stat *status,
                     struct error *error)
{
    Elf32_Ehdr header = {0};
    struct span start = BYTES_OF(header);
    bool is_program = status->st_mode & S_IXUSR;
    bool is_thin;
    if (sys_read_file(path, &header, sizeof header) < 0)
        return !is_program || add_binary(search, path, status, error); /* which names the cause */
    if (span_starts_with(start, SPAN(ELFMAG)) &&
        (header.e_type == ET_EXEC || header.e_type == ET_DYN))
        return add_binary(search, path, status, error);
    if (archive_has_magic(start, &is_thin) && span_ends_with(span_of(path), SPAN(".a")))
        return add_archive(&search->listing.batch, path, status, error);
    bool is_script = (is_program && span_starts_with(start, SPAN("#!"))) ||
                     span_ends_with(span_of(path), SPAN(".jar"));
    const char *kind = is_script ? "script" : kind_of_sample(search, path);
    if (kind)
        stage_find(&search->listing.batch,
                   &(struct find){.file.path = span_of(path), .status = status, .kind = kind});
    return true;
}

static void add_folder(struct batch *batch, const char *path)
{
    AUTO(claims_release) struct claims listed = package_lookup_list(batch->site->lookup, path);
    for (size_t i = 0; i < listed.count; i++)
        stage_listing(batch, &listed.items[i], listed.items[i].owns_prefix ? path : NULL);
}

/* An installation may be nothing but links to programs and libraries elsewhere. */
static void add_symlink(void *context, const char *path, const struct stat *status,
                        const char *real)
{
    struct search *search = context;
    bool leads_to_code = content_by_name(span_of(path)) >= CONTENT_SCRIPT;
    if (leads_to_code && !symlink_stays_inside(path, real))
        stage_find(&search->listing.batch, &(struct find){.file.path = span_of(path),
                                                          .status = status,
                                                          .kind = "symlink",
                                                          .is_symlink = true});
}

static bool visit(void *context, const char *path, const struct stat *status, struct error *error)
{
    struct search *search = context;
    if (S_ISDIR(status->st_mode)) {
        add_folder(&search->listing.batch, path);
    } else if (!add_file(search, path, status, error)) {
        print_warning("%s", error->text);
        search->tally->passed_over++;
    }
    return !batch_is_full(&search->listing.batch) ||
           listing_step(&search->listing, listing_take, error);
}

static bool add_waiting(struct search *search, struct error *error)
{
    struct listing *listing = &search->listing;
    if (!search->waiting.count)
        return true;
    if (!inference_learn_archives(&search->inference, listing->db, listing->cluster, error))
        return false;
    search->knows_archives = true;
    for (size_t i = 0; i < search->waiting.count; i++) {
        struct stat status;
        const char *path = search->waiting.items[i];
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            !visit(search, path, &status, error))
            return false;
    }
    return listing_step(listing, listing_take, error);
}

/* The listing's context is the real paths of the places that were searched. */
static bool forget_what_is_gone(PGconn *db, void *context, struct error *error)
{
    const struct listing *listing = context;
    const struct strings *places = listing->context;
    for (size_t i = 0; i < places->count; i++) {
        AUTO_FREE char *folder = text_from_bytes(span_of(places->items[i]));
        if (!db_execute(db, sql_forget_unscanned,
                        DB_PARAMETERS(listing->cluster, listing->began_at, folder), error))
            return false;
    }
    return true;
}

bool scanned_load(PGconn *db, const struct site *site, const char *const *places,
                  struct scan_tally *tally, struct error *error)
{
    AUTO(search_release) struct search search = {.tally = tally};
    if (!listing_begin(&search.listing, db, site, error) ||
        !inference_begin(&search.inference, db, error))
        return false;
    for (const char *const *place = places; *place; place++)
        if (access(*place, R_OK) != 0)
            return FAIL(error, "cannot read %s: %m", *place);
    AUTO(strings_release) struct strings searched = {0};
    struct walker walker = {visit, &search, .follows_links_to_files = true,
                            .note_link = add_symlink};
    for (const char *const *place = places; *place; place++) {
        AUTO_FREE char *real = path_resolve(*place);
        search.place = real;
        strings_add(&searched, span_of(real));
        if (!walk_tree(&walker, *place, error))
            return false;
    }
    tally->passed_over += walker.unreadable;
    search.listing.context = &searched;
    if (!listing_step(&search.listing, listing_take, error) || !add_waiting(&search, error))
        return false;
    if (!listing_step(&search.listing, forget_what_is_gone, error))
        return false;
    return listing_end(&search.listing, &tally->installed, error);
}
