#include "schema/libcensus/inspect/profile_parts.h"

#include <dirent.h>
#include <math.h>
#include <string.h>

#include "audit/record/samples.h"
#include "linkstamp/base/digest.h"
#include "linkstamp/base/error.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/util/map.h"
#include "schema/libcensus/util/table.h"

#define SAMPLES_TOO_SHORT "[too short to sample]"
#define MISSED_SHARE_MIN 0.02 /* less may be chance */

/* Its spans point into the parts. */
struct row {
    struct span library;
    struct span function;
    struct span file;
    uint64_t line;
    uint64_t samples;
    double seconds;
    struct map by_rank; /* of seconds */
};

struct rows {
    struct map all;
    struct map ranks;
    double seconds;
};

static void warn_of_gaps(const json_t *parts)
{
    const char *problem = NULL;
    size_t unsampled = 0;
    bool has_run_srun = false;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        if (json_member(part, "problem").size) {
            problem = json_member(part, "problem").data;
            unsampled++;
        }
        has_run_srun |= json_true_in(part, "has_run_srun");
    }
    if (!json_array_size(parts))
        print_warning(
            "no samples have come back; the working directory must be shared by the nodes");
    if (problem && json_array_size(parts) > 1)
        print_warning("%zu of %zu ranks are missing: %s", unsampled, json_array_size(parts),
                      problem);
    else if (problem)
        print_warning("%s", problem);
    if (has_run_srun)
        print_warning(
            "what srun has started is missing; put 'libcensus run --profile --' right before srun");
}

json_t *profile_parts_read(const char *directory)
{
    json_t *parts = must(json_array());
    DIR *stream = opendir(directory);
    for (const struct dirent *entry; stream && (entry = readdir(stream));) {
        if (!span_ends_with(span_of(entry->d_name), SPAN(".json")))
            continue;
        AUTO_FREE char *path = format("%s/%s", directory, entry->d_name);
        if (json_array_append_new(parts, json_load_file(path, 0, NULL)) != 0)
            print_warning("the samples of %s are missing, since it was killed", entry->d_name);
    }
    if (stream)
        closedir(stream);
    warn_of_gaps(parts);
    return parts;
}

/* `rank` is negative for none. */
static void add_time(struct rows *rows, struct row wanted, json_int_t rank)
{
    if (wanted.seconds <= 0)
        return;
    struct digest key = DIGEST(wanted.library, wanted.function, wanted.file, BYTES_OF(wanted.line));
    bool is_new;
    struct row *row = map_get(&rows->all, BYTES_OF(key), sizeof *row, &is_new);
    if (is_new)
        *row = (struct row){.library = wanted.library,
                            .function = wanted.function,
                            .file = wanted.file,
                            .line = wanted.line};
    row->samples += wanted.samples;
    row->seconds += wanted.seconds;
    rows->seconds += wanted.seconds;
    if (rank < 0)
        return;
    map_get(&rows->ranks, BYTES_OF(rank), 0, &is_new);
    *(double *)map_get(&row->by_rank, BYTES_OF(rank), sizeof(double), &is_new) += wanted.seconds;
}

/* These rows make the sum that of the command's CPU time. */
static void add_unsampled(struct rows *rows, const json_t *part, uint64_t rate, double sampled)
{
    uint64_t lost = (uint64_t)json_number_in(part, "lost");
    double lost_seconds = (double)lost / (double)rate;
    double kernel = json_number_value(json_object_get(part, "kernel_seconds"));
    double user = json_number_value(json_object_get(part, "user_seconds"));
    double missed = user - sampled - lost_seconds;
    add_time(rows, (struct row){SPAN(SAMPLES_LOST), .samples = lost, .seconds = lost_seconds}, -1);
    add_time(rows, (struct row){SPAN(SAMPLES_KERNEL), .seconds = kernel}, -1);
    if (missed > user * MISSED_SHARE_MIN)
        add_time(rows, (struct row){SPAN(SAMPLES_TOO_SHORT), .seconds = missed}, -1);
}

static void add_part(struct rows *rows, const json_t *part, uint64_t rate, enum profile_level level)
{
    const json_t *counts = json_object_get(part, "counts");
    double seconds_before = rows->seconds;
    for (size_t i = 0; i < json_array_size(counts); i++) {
        const json_t *count = json_array_get(counts, i);
        struct row row = {.library = json_member(count, "library"),
                          .samples = (uint64_t)json_number_in(count, "samples")};
        row.seconds = (double)row.samples / (double)rate;
        if (level >= BY_FUNCTION)
            row.function = json_member(count, "function");
        if (level == BY_LINE) {
            row.file = json_member(count, "file");
            row.line = (uint64_t)json_number_in(count, "line");
        }
        add_time(rows, row, json_number_in(count, "rank"));
    }
    if (!json_member(part, "problem").size)
        add_unsampled(rows, part, rate, rows->seconds - seconds_before);
}

static int compare_rows(const void *a, const void *b)
{
    const struct row *one = *(void *const *)a;
    const struct row *other = *(void *const *)b;
    if (one->seconds != other->seconds)
        return one->seconds > other->seconds ? -1 : 1;
    return span_compare(one->function, other->function);
}

/* A rank without a sample there has spent no time there. The kernel's time is not known by rank. */
static void put_spread(struct table_row *cells, const struct row *row, size_t ranks)
{
    double least = row->by_rank.count < ranks ? 0 : INFINITY;
    double most = 0;
    for (size_t i = 0; i < row->by_rank.count; i++) {
        least = fmin(least, *(double *)row->by_rank.values[i]);
        most = fmax(most, *(double *)row->by_rank.values[i]);
    }
    bool is_known = row->by_rank.count && !span_equals(row->library, SPAN(SAMPLES_KERNEL));
    table_real(cells, is_known ? least : NAN);
    table_real(cells, is_known ? most : NAN);
}

PGresult *profile_parts_tabulate(const json_t *parts, uint64_t rate, enum profile_level level,
                                 size_t rows_max, bool is_brief)
{
    static const struct table_column columns[] = {
        {"seconds", TYPE_DOUBLE}, {"percent", TYPE_DOUBLE}, {"samples", TYPE_BIGINT},
        {"least", TYPE_DOUBLE},   {"most", TYPE_DOUBLE},    {"library", TYPE_TEXT},
        {"file", TYPE_TEXT},      {"line", TYPE_BIGINT},    {"function", TYPE_TEXT},
    };
    struct rows rows = {0};
    for (size_t i = 0; i < json_array_size(parts); i++)
        add_part(&rows, json_array_get(parts, i), rate, level);
    if (rows.all.count)
        qsort(rows.all.values, rows.all.count, sizeof *rows.all.values, compare_rows);
    PGresult *table = table_new(columns, COUNT_OF(columns));
    for (size_t i = 0; i < rows.all.count; i++) {
        struct row *row = rows.all.values[i];
        if ((size_t)PQntuples(table) < rows_max &&
            (row->line || level != BY_LINE || rows_max == SIZE_MAX)) {
            struct table_row cells = table_add_row(table);
            table_real(&cells, row->seconds);
            table_real(&cells, 100 * row->seconds / rows.seconds);
            table_count_unless_zero(&cells, row->samples);
            put_spread(&cells, row, rows.ranks.count);
            table_text(&cells, is_brief && level != BY_LIBRARY ? span_basename(row->library)
                                                               : row->library);
            table_text(&cells, row->file);
            table_count_unless_zero(&cells, row->line);
            table_text(&cells, row->function);
        }
        map_release(&row->by_rank);
    }
    map_release(&rows.all);
    map_release(&rows.ranks);
    return is_brief ? table_without_empty_columns(table) : table;
}

void profile_parts_print_folded(FILE *stream, const json_t *parts)
{
    json_auto_t *sums = must(json_object());
    const char *line;
    json_t *count;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        json_object_foreach (json_object_get(json_array_get(parts, i), "folded"), line, count)
            json_object_set_new(
                sums, line, json_integer(json_number_in(sums, line) + json_integer_value(count)));
    }
    json_object_foreach (sums, line, count)
        fprintf(stream, "%s %" JSON_INTEGER_FORMAT "\n", line, json_integer_value(count));
}
