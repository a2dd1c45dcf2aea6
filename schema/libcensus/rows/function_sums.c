#include "schema/libcensus/rows/function_sums.h"

#include "linkstamp/base/memory.h"

static struct function_sum *sum_of(struct map *sums, struct digest run, struct digest library,
                                   struct span name)
{
    struct digest key = DIGEST(BYTES_OF(run), BYTES_OF(library), name);
    bool is_new;
    struct function_sum *sum = map_get(sums, BYTES_OF(key), sizeof *sum, &is_new);
    if (is_new) {
        *sum = (struct function_sum){
            .run = run, .library = library, .name = span_to_string(name), .least = COUNT_MAX};
        sums->bytes += name.size;
    }
    return sum;
}

static void add_field(uint64_t *count, struct span fields, enum field_tag tag)
{
    *count = count_plus(*count, field_number(field_find(fields, tag)));
}

static void add_function(struct function_sum *sum, struct span fields)
{
    uint64_t flags = field_number(field_find(fields, FIELD_FLAGS));
    add_field(&sum->calls, fields, FIELD_COUNT);
    add_field(&sum->total, fields, FIELD_TOTAL);
    add_field(&sum->timed_calls, fields, FIELD_TIMED_CALLS);
    add_field(&sum->nanoseconds, fields, FIELD_TOTAL_TIME);
    add_field(&sum->own_nanoseconds, fields, FIELD_OWN_TIME);
    sum->is_counted |= (flags & FUNCTION_COUNTED) != 0;
    sum->was_called |= flags & FUNCTION_CALLED || sum->total;
}

static void end_record(struct function_sum *sum, const struct event *event)
{
    if (event->flags & RECORD_OF_FIRST_PROCESS) {
        sum->processes++;
        sum->least = sum->total < sum->least ? sum->total : sum->least;
    }
    sum->most = sum->total > sum->most ? sum->total : sum->most;
    sum->time = event->time;
    sum->total = 0;
    sum->is_in_record = false;
}

void function_sums_add(struct map *sums, struct digest run, const struct event *event,
                       library_keeper *keep, void *context)
{
    AUTO_FREE struct function_sum **named = NULL;
    size_t count = 0;
    struct file_identity file;
    for (struct span rest = event->fields, object;
         field_next_tagged(&rest, FIELD_OBJECT, &object) && field_file(object, &file);) {
        struct digest library = keep(context, &file, event);
        for (struct span fields; field_next_tagged(&object, FIELD_FUNCTION, &fields);) {
            struct function_sum *sum = sum_of(sums, run, library, field_find(fields, FIELD_NAME));
            add_function(sum, fields);
            if (!sum->is_in_record)
                *APPEND(named, count) = sum;
            sum->is_in_record = true;
        }
    }
    for (size_t i = 0; i < count; i++)
        end_record(named[i], event);
}

void function_sums_release(struct map *sums)
{
    for (size_t i = 0; i < sums->count; i++)
        free(((struct function_sum *)sums->values[i])->name);
    map_release(sums);
}
