#include "schema/libcensus/rows/exits.h"

#include "audit/base/crash_signals.h"
#include "audit/record/reader.h"
#include "schema/libcensus/spool/event.h"

static void add_status(struct exits *exits, struct span field)
{
    uint64_t status = field_number(field) & EXIT_STATUS_MAX;
    exits->count++;
    exits->failures += status != 0;
    if (status > exits->status)
        exits->status = status;
}

/* As census_private.worse_signal. When one rank crashes, its launcher kills the others. */
static int signal_weight(int signal)
{
    return signal_is_crash(signal) ? NSIG + signal : signal;
}

/* Returns the record's signal; 0 if it has none. */
static int add_signal(struct exits *exits, struct span fields)
{
    uint64_t number = field_number(field_find(fields, FIELD_SIGNAL));
    int signal = number < NSIG ? (int)number : 0;
    if (signal_weight(signal) > signal_weight(exits->signal))
        exits->signal = signal;
    return signal;
}

void exits_add_exit(struct exits *exits, struct span fields)
{
    add_status(exits, field_find(fields, FIELD_EXIT_STATUS));
    exits->measured++;
    exits->elapsed += field_number(field_find(fields, FIELD_ELAPSED));
    exits->cpu_time += field_number(field_find(fields, FIELD_CPU_TIME));
    uint64_t peak = field_number(field_find(fields, FIELD_PEAK_MEMORY));
    if (peak > exits->peak_memory)
        exits->peak_memory = peak;
}

void exits_add_watched(struct exits *exits, struct span fields)
{
    struct span status = field_find(fields, FIELD_EXIT_STATUS);
    if (status.size)
        add_status(exits, status);
    int signal = add_signal(exits, fields);
    exits->signals += signal != 0;
    exits->crashes += signal_is_crash(signal);
}

void exits_add_crash(struct exits *exits, struct span fields)
{
    if (!signal_is_crash(add_signal(exits, fields)))
        return;
    exits->backtraces++;
    if (exits->crash)
        return;
    exits->crash = span_to_string(fields);
    exits->crash_size = fields.size;
}

bool exits_has_any(const struct exits *exits)
{
    return exits->count || exits->signal;
}

static void write_frames(struct row *row, struct span fields)
{
    AUTO(strings_release) struct strings frames = {0};
    struct span blamed = NO_SPAN;
    for (struct span frame; field_next_tagged(&fields, FIELD_FRAME, &frame);) {
        if (field_number(field_find(frame, FIELD_FLAGS)) & FRAME_IS_BLAMED)
            blamed = frame;
        struct span function = field_find(frame, FIELD_NAME);
        struct span library = span_basename(field_find(frame, FIELD_PATH));
        AUTO_FREE char *text =
            format("%.*s (%.*s)", SPAN_ARGUMENTS(function), SPAN_ARGUMENTS(library));
        strings_add(&frames, span_of(text));
    }
    row_bytes(row, span_basename(field_find(blamed, FIELD_PATH)));
    row_bytes(row, field_find(blamed, FIELD_NAME));
    if (frames.count)
        row_array(row, &frames);
    else
        row_null(row);
}

void exits_write(struct row *row, const struct exits *exits)
{
    row_number(row, exits->count);
    row_number(row, exits->failures);
    if (exits->measured) {
        row_seconds(row, exits->elapsed);
        row_seconds(row, exits->cpu_time);
    } else {
        row_null(row);
        row_null(row);
    }
    row_number_if(row, exits->peak_memory, exits->peak_memory);
    row_number_if(row, exits->count, exits->status);
    row_number_if(row, exits->signal, (uint64_t)exits->signal);
    row_number_if(row, exits->signals, exits->signals);
    row_number_if(row, exits->crashes, exits->crashes);
    row_number_if(row, exits->backtraces, exits->backtraces);
    write_frames(row, (struct span){exits->crash, exits->crash_size});
}

void exits_release(struct exits *exits)
{
    free(exits->crash);
}
