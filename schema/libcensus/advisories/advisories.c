#include "schema/libcensus/advisories/advisories.h"

#include <inttypes.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/text.h"
#include "linkstamp/base/typed.h"
#include "linkstamp/base/walk.h"
#include "schema/libcensus/advisories/zip.h"
#include "schema/libcensus/db/shards.h"
#include "schema/libcensus/db/steps.h"
#include "schema/sql/sql.h"

enum count {
    ALL,
    WITHDRAWN,
    FLAGGED,
    CONCERNING,
    OUTDATED,
    COUNTS
};

enum {
    ECOSYSTEMS_SHOWN = 8
};

struct load {
    struct osv_rows rows;
    uint64_t counts[COUNTS]; /* of the last server, which is the head */
};

static bool is_zip(const char *path)
{
    return pattern_list_matches(SPAN("*.zip *.ZIP"), span_of(path));
}

static bool add_file(struct osv_rows *rows, const char *path, struct error *error)
{
    if (is_zip(path))
        return zip_add_records(rows, path, error);
    AUTO_FREE char *text = typed_text_read(path, OSV_MEBIBYTES_MAX, error);
    if (!text)
        return false;
    return osv_rows_add(rows, span_of(text), error) || FAIL(error, "%s: %s", path, error->text);
}

static bool visit(void *rows, const char *path, const struct stat *status, struct error *error)
{
    return !S_ISREG(status->st_mode) || !(is_zip(path) || osv_is_record_file(path)) ||
           add_file(rows, path, error);
}

static bool add_path(struct osv_rows *rows, const char *path, struct error *error)
{
    size_t before = rows->records;
    struct stat status;
    struct walker walker = {visit, rows, .follows_links_to_files = true};
    bool is_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    if (!(is_directory ? walk_tree(&walker, path, error) : add_file(rows, path, error)))
        return false;
    if (walker.unreadable)
        return FAIL(error, "a part of %s cannot be read", path);
    return rows->records > before || FAIL(error, "%s holds no OSV record in JSON", path);
}

static bool store(PGconn *db, void *context, struct error *error)
{
    struct load *load = context;
    if (!db_execute(db, sql_begin_advisories, NULL, error) ||
        !db_copy(db, sql_copy_advisory, buffer_span(&load->rows.advisories), error) ||
        !db_copy(db, sql_copy_advisory_event, buffer_span(&load->rows.events), error))
        return false;
    if (!db_execute(db, sql_take_advisories, NULL, error) ||
        !db_execute(db, sql_store_advice, NULL, error))
        return false;
    AUTO(db_result_release) PGresult *counts = db_query(db, sql_count_advisories, NULL, error);
    for (int i = 0; counts && i < COUNTS; i++)
        span_to_number(span_of(PQgetvalue(counts, 0, i)), &load->counts[i]);
    return counts != NULL;
}

static bool store_on_server(PGconn *db, const char *shard, void *load, struct error *error)
{
    (void)shard;
    return step_run(
        db, &(struct step){.run = store, .context = load, .tables = "^(flag|affected|advised)$"},
        error);
}

static int compare_counts(const void *one, const void *other)
{
    const struct unmatched *first = *(void *const *)one;
    const struct unmatched *second = *(void *const *)other;
    if (first->count == second->count)
        return strcmp(first->ecosystem, second->ecosystem);
    return first->count < second->count ? 1 : -1;
}

static void print_unmatched(struct map *unmatched)
{
    printf("They have no versions that can be compared, or are for other systems");
    if (unmatched->count)
        qsort(unmatched->values, unmatched->count, sizeof *unmatched->values, compare_counts);
    for (size_t i = 0; i < unmatched->count && i < ECOSYSTEMS_SHOWN; i++) {
        const struct unmatched *its = unmatched->values[i];
        fputs(i ? ", " : ": ", stdout);
        text_print_visible(stdout, span_of(its->ecosystem));
        printf(" (%zu)", its->count);
    }
    puts(unmatched->count > ECOSYSTEMS_SHOWN ? ", and others." : ".");
}

static void print_counts(struct load *load)
{
    const uint64_t *counts = load->counts;
    uint64_t unmatched = counts[ALL] - counts[WITHDRAWN] - counts[FLAGGED];
    printf("Advisories: %" PRIu64 ". Loaded as flags: %" PRIu64 ". Withdrawn: %" PRIu64
           ". Cannot be matched: %" PRIu64 ".\n",
           counts[ALL], counts[FLAGGED], counts[WITHDRAWN], unmatched);
    if (unmatched)
        print_unmatched(&load->rows.unmatched);
    if (counts[OUTDATED])
        printf("Passed over, since a later form is stored: %" PRIu64 ".\n", counts[OUTDATED]);
    printf("Those that concern a known installation: %" PRIu64
           ". See 'libcensus report flagged'.\n",
           counts[CONCERNING]);
}

static void load_release(struct load *load)
{
    osv_rows_release(&load->rows);
}

bool advisories_load(const struct settings *settings, const char *const *paths,
                     const struct strings *systems, struct error *error)
{
    AUTO(load_release) struct load load = {0};
    osv_rows_begin(&load.rows, systems);
    for (; *paths; paths++)
        if (!add_path(&load.rows, *paths, error))
            return FAIL(error, "%s; nothing was changed", error->text);
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db || !servers_visit(db, store_on_server, &load, error))
        return false;
    print_counts(&load);
    return true;
}
