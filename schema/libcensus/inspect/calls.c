#include "schema/libcensus/inspect/calls.h"

#include <signal.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/rows/function_sums.h"
#include "schema/libcensus/spool/folder.h"
#include "schema/libcensus/util/table.h"

enum {
    PATIENCE_STEPS = 50, /* for processes that end just after the command, as fork servers do */
    STEP_MICROSECONDS = 20000,
};

struct process {
    pid_t pid;
    bool has_reported;
};

struct calls {
    struct map sums;
    struct map paths;     /* of the libraries, by their keys */
    struct map processes; /* by pid */
    struct map programs;  /* how many processes have reported, by run */
    bool is_partial;
};

static void calls_release(struct calls *calls)
{
    function_sums_release(&calls->sums);
    map_release(&calls->paths);
    map_release(&calls->processes);
    map_release(&calls->programs);
}

static struct digest keep_path(void *paths, const struct file_identity *library,
                               const struct event *event)
{
    (void)event;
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
    struct digest run = DIGEST(BYTES_OF(event.run_key));
    pid_t pid = (pid_t)field_number(field_find(event.fields, FIELD_PID));
    bool is_report = event.flags & RECORD_OF_FIRST_PROCESS;
    bool is_new;
    if (is_report || event.flags & RECORD_BEGINS)
        *(struct process *)map_get(&calls->processes, BYTES_OF(pid), sizeof(struct process),
                                   &is_new) = (struct process){pid, is_report};
    *(uint64_t *)map_get(&calls->programs, BYTES_OF(run), sizeof(uint64_t), &is_new) += is_report;
    calls->is_partial |= (event.flags & RECORD_LIBRARIES_PARTIAL) != 0;
    function_sums_add(&calls->sums, run, &event, keep_path, &calls->paths);
}

/* Returns whether any had not ended at first. */
static bool await_stragglers(const struct calls *calls)
{
    unsigned steps = 0;
    for (size_t i = 0; i < calls->processes.count; i++) {
        const struct process *process = calls->processes.values[i];
        for (; !process->has_reported && steps < PATIENCE_STEPS && kill(process->pid, 0) == 0;
             steps++)
            usleep(STEP_MICROSECONDS);
    }
    return steps > 0;
}

/* A rank that never bound a function made no call of it. */
static void add_up_programs(const struct calls *calls, struct map *totals)
{
    for (size_t i = 0; i < calls->sums.count; i++) {
        const struct function_sum *sum = calls->sums.values[i];
        uint64_t ranks = *(uint64_t *)map_find(&calls->programs, BYTES_OF(sum->run));
        uint64_t least = ranks ? sum->least : sum->most;
        if (sum->processes < ranks)
            least = 0;
        struct digest key = DIGEST(BYTES_OF(sum->library), span_of(sum->name));
        bool is_new;
        struct function_sum *total = map_get(totals, BYTES_OF(key), sizeof *total, &is_new);
        total->name = sum->name;
        total->library = sum->library;
        total->calls = count_plus(total->calls, sum->calls);
        total->processes += ranks ? ranks : 1;
        total->least = is_new || least < total->least ? least : total->least;
        total->most = sum->most > total->most ? sum->most : total->most;
    }
}

static int compare_sums(const void *left, const void *right)
{
    const struct function_sum *a = *(void *const *)left;
    const struct function_sum *b = *(void *const *)right;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return strcmp(a->name, b->name);
}

static PGresult *tabulate(const struct calls *calls, struct span patterns)
{
    static const struct table_column columns[] = {
        {"calls", TYPE_BIGINT}, {"processes", TYPE_BIGINT}, {"least", TYPE_BIGINT},
        {"most", TYPE_BIGINT},  {"function", TYPE_TEXT},    {"library", TYPE_TEXT},
    };
    AUTO(map_release) struct map totals = {0};
    add_up_programs(calls, &totals);
    if (totals.count)
        qsort(totals.values, totals.count, sizeof *totals.values, compare_sums);
    PGresult *table = table_new(columns, COUNT_OF(columns));
    for (size_t i = 0; i < totals.count; i++) {
        const struct function_sum *sum = totals.values[i];
        if (!sum->calls || !pattern_list_matches(patterns, span_of(sum->name)))
            continue;
        struct table_row row = table_add_row(table);
        table_count(&row, sum->calls);
        table_count(&row, sum->processes);
        table_count(&row, sum->least);
        table_count(&row, sum->most);
        table_text(&row, span_of(sum->name));
        table_text(&row, span_of(map_find(&calls->paths, BYTES_OF(sum->library))));
    }
    return table;
}

PGresult *calls_tabulate(const char *folder, struct span patterns, struct reported *reported,
                         struct error *error)
{
    AUTO(calls_release) struct calls calls = {0};
    bool is_read = folder_visit(folder, add_piece, &calls, error);
    if (is_read && await_stragglers(&calls)) {
        calls_release(&calls);
        is_read = folder_visit(folder, add_piece, &calls, error);
    }
    *reported = (struct reported){.started = calls.processes.count, .is_partial = calls.is_partial};
    for (size_t i = 0; i < calls.processes.count; i++)
        reported->silent += !((struct process *)calls.processes.values[i])->has_reported;
    return is_read ? tabulate(&calls, patterns) : NULL;
}
