#include "schema/libcensus/rows/details.h"

#include <math.h>

#include "linkstamp/base/text.h"
#include "schema/libcensus/rows/files.h"
#include "schema/libcensus/rows/function_sums.h"
#include "schema/libcensus/rows/stamp_rows.h"

/* Sums are kept between these, so that PostgreSQL's arithmetic on them cannot overflow. */
#define SUM_MAX 1e280
#define SUM_MIN 1e-280

struct detailed_run {
    struct digest id;
    uint64_t time;
    uint64_t processes;
    bool is_partial;
    bool counts_all;
};

struct point_sum {
    struct digest run;
    uint64_t time;
    char *name;
    uint64_t count;
    uint64_t numbers;
    double sum;
    double least; /* these two are NAN while there is no number */
    double most;
    struct strings texts;
    bool has_more_texts;
};

static double number_in(struct span fields, enum field_tag tag)
{
    return DOUBLE_OF_BITS(field_number(field_find(fields, tag)));
}

static void add_numbers(struct point_sum *point, struct span fields)
{
    uint64_t numbers = field_number(field_find(fields, FIELD_NUMBERS));
    double sum = number_in(fields, FIELD_SUM);
    double least = number_in(fields, FIELD_LEAST);
    double most = number_in(fields, FIELD_MOST);
    if (!numbers || !(fabs(point->sum + sum) < SUM_MAX && fabs(least) + fabs(most) < SUM_MAX))
        return;
    point->numbers = count_plus(point->numbers, numbers);
    point->sum += sum;
    point->least = point->least <= least ? point->least : least;
    point->most = point->most >= most ? point->most : most;
}

static void add_point(struct map *points, struct digest run, uint64_t time, struct span fields)
{
    AUTO_FREE char *name = span_to_string(field_find(fields, FIELD_NAME));
    struct digest key = DIGEST(BYTES_OF(run), span_of(name));
    bool is_new;
    struct point_sum *point = map_get(points, BYTES_OF(key), sizeof *point, &is_new);
    if (is_new)
        *point = (struct point_sum){run, time, TAKE(name), .least = NAN, .most = NAN};
    point->count = count_plus(point->count, field_number(field_find(fields, FIELD_COUNT)));
    add_numbers(point, fields);
    point->has_more_texts |= field_number(field_find(fields, FIELD_FLAGS)) & POINT_HAS_MORE_TEXTS;
    for (struct span value; field_next_tagged(&fields, FIELD_TEXT, &value);) {
        AUTO_FREE char *text = span_to_string(span_head(value, POINT_TEXT_SIZE_MAX));
        if (strings_contain(&point->texts, text))
            continue;
        point->has_more_texts |= point->texts.count == POINT_TEXTS_MAX;
        if (point->texts.count < POINT_TEXTS_MAX) {
            strings_add(&point->texts, span_of(text));
            points->bytes += POINT_TEXT_SIZE_MAX;
        }
    }
}

static struct digest keep_library(void *batch, const struct file_identity *library,
                                  const struct event *event)
{
    struct file_use use = event_use(event, library, KNOWN_BY_IDS);
    return stage_file(batch, &use).id;
}

void details_add(struct batch *batch, struct digest run, const struct event *event)
{
    struct details *details = &batch->details;
    bool is_new;
    struct detailed_run *sum = map_get(&details->runs, BYTES_OF(run), sizeof *sum, &is_new);
    sum->id = run;
    sum->time = event->time;
    sum->processes += (event->flags & RECORD_OF_FIRST_PROCESS) != 0;
    sum->is_partial |= (event->flags & RECORD_LIBRARIES_PARTIAL) != 0;
    sum->counts_all |= (event->flags & RECORD_OF_ALL_CALLS) != 0;
    function_sums_add(&details->functions, run, event, keep_library, batch);
    for (struct span rest = event->fields, point; field_next_tagged(&rest, FIELD_POINT, &point);)
        add_point(&details->points, run, event->time, point);
}

static struct row begin_row(struct batch *batch, enum staging_table table, struct digest run,
                            uint64_t time)
{
    struct row row = batch_row(batch, table);
    row_id(&row, run);
    row_date(&row, time);
    return row;
}

static void stage_function_sum(struct batch *batch, const struct function_sum *sum)
{
    struct row row = begin_row(batch, STAGE_RUN_FUNCTION, sum->run, sum->time);
    row_id(&row, stage_function(batch, span_of(sum->name)));
    row_id(&row, sum->library);
    row_boolean(&row, sum->was_called);
    row_number(&row, sum->processes);
    row_number_if(&row, sum->is_counted, sum->calls);
    row_number_if(&row, sum->is_counted && sum->processes, sum->least);
    row_number_if(&row, sum->is_counted, sum->most);
    row_number_if(&row, sum->timed_calls, sum->timed_calls);
    row_number_if(&row, sum->timed_calls, sum->nanoseconds);
    row_number_if(&row, sum->timed_calls, sum->own_nanoseconds);
    row_end(&row);
}

static void stage_point(struct batch *batch, const struct point_sum *point)
{
    struct row row = begin_row(batch, STAGE_RUN_POINT, point->run, point->time);
    row_bytes(&row, span_of(point->name));
    row_number(&row, point->count);
    row_number(&row, point->numbers);
    row_real(&row, fabs(point->sum) < SUM_MIN ? 0 : point->sum);
    row_real(&row, point->least);
    row_real(&row, point->most);
    row_array(&row, &point->texts);
    row_boolean(&row, point->has_more_texts);
    row_end(&row);
}

void details_stage(struct batch *batch)
{
    const struct details *details = &batch->details;
    for (size_t i = 0; i < details->runs.count; i++) {
        const struct detailed_run *run = details->runs.values[i];
        struct row row = begin_row(batch, STAGE_RUN_DETAIL, run->id, run->time);
        row_number(&row, run->processes);
        row_boolean(&row, run->is_partial);
        row_boolean(&row, run->counts_all);
        row_end(&row);
    }
    for (size_t i = 0; i < details->functions.count; i++)
        stage_function_sum(batch, details->functions.values[i]);
    for (size_t i = 0; i < details->points.count; i++)
        stage_point(batch, details->points.values[i]);
}

void details_release(struct details *details)
{
    for (size_t i = 0; i < details->points.count; i++) {
        struct point_sum *point = details->points.values[i];
        free(point->name);
        strings_release(&point->texts);
    }
    map_release(&details->points);
    map_release(&details->runs);
    function_sums_release(&details->functions);
}
