#include "schema/report/calls.h"

#include <string.h>

#include "audit/policy/pattern.h"
#include "linkstamp/base/path.h"
#include "schema/ingest/folder.h"
#include "schema/ingest/function_sums.h"
#include "schema/report/table.h"

struct calls {
    struct map sums;
    struct map paths; /* of the libraries, by their keys */
    struct reported *reported;
};

static void calls_release(struct calls *calls)
{
    function_sums_release(&calls->sums);
    map_release(&calls->paths);
}

static struct digest keep_path(void *paths, const struct file_identity *library, uint64_t time)
{
    (void)time;
    AUTO_FREE char *path = path_normalize(library->path, NO_SPAN);
    struct digest key = DIGEST(span_of(path));
    bool is_new;
    span_copy(map_get(paths, BYTES_OF(key), strlen(path) + 1, &is_new), span_of(path));
    return key;
}

static void add_piece(void *context, const struct piece *piece, uid_t uid)
{
    (void)uid;
    struct calls *calls = context;
    struct event event;
    if (event_decode(piece, &event) || event.kind != RECORD_DETAIL)
        return;
    calls->reported->processes += (event.flags & RECORD_OF_FIRST_PROCESS) != 0;
    calls->reported->is_partial |= (event.flags & RECORD_LIBRARIES_PARTIAL) != 0;
    function_sums_add(&calls->sums, (struct digest){{0}}, &event, keep_path, &calls->paths);
}

static int compare_sums(const void *left, const void *right)
{
    const struct function_sum *a = *(void *const *)left;
    const struct function_sum *b = *(void *const *)right;
    return a->calls > b->calls ? -1 : a->calls < b->calls ? 1 : strcmp(a->name, b->name);
}

PGresult *calls_tabulate(const char *folder, struct span patterns, struct reported *reported,
                         struct error *error)
{
    static const struct table_column columns[] = {
        {"calls", TYPE_BIGINT}, {"processes", TYPE_BIGINT}, {"least", TYPE_BIGINT},
        {"most", TYPE_BIGINT},  {"function", TYPE_TEXT},    {"library", TYPE_TEXT},
    };
    AUTO(calls_release) struct calls calls = {.reported = reported};
    if (!folder_visit(folder, add_piece, &calls, error))
        return NULL;
    if (calls.sums.count)
        qsort(calls.sums.values, calls.sums.count, sizeof *calls.sums.values, compare_sums);
    PGresult *table = table_new(columns, COUNT_OF(columns));
    for (size_t i = 0; i < calls.sums.count; i++) {
        const struct function_sum *sum = calls.sums.values[i];
        if (!sum->calls || !pattern_list_matches(patterns, span_of(sum->name)))
            continue;
        struct table_row row = table_add_row(table);
        table_count(&row, sum->calls);
        table_count(&row, sum->processes);
        table_count(&row, sum->processes ? sum->least : 0);
        table_count(&row, sum->most);
        table_text(&row, span_of(sum->name));
        table_text(&row, span_of(map_find(&calls.paths, BYTES_OF(sum->library))));
    }
    return table;
}
