#include "schema/libcensus/inspect/stacks/frame.h"

#include <inttypes.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/util/map.h"

#define UNKNOWN "??"
#define C_LIBRARIES "libc.so* libc-2.* libpthread.so* libpthread-2.* ld-linux* ld-2.*"
#define RUNTIMES                                                                          \
    SPAN(C_LIBRARIES " libstdc++.so* libc++.so* libc++abi.so* libgcc_s* libgfortran.so* " \
                     "libm.so* libm-2.* [vdso]")
#define MPI_LIBRARIES SPAN("libmpi.so* libmpi_* libmpich* libmpifort* libmpicxx*")

enum {
    NAME_SIZE_MAX = 300
};

static struct map known;

static char *visible(struct span bytes)
{
    AUTO(buffer_release) struct buffer text = {0};
    text_print_visible(buffer_open(&text), bytes);
    return must(strdup(buffer_span(&text).data));
}

static char *text_of(struct span function, struct span file, uint64_t line, struct span library,
                     uint64_t offset)
{
    AUTO(buffer_release) struct buffer text = {0};
    FILE *stream = buffer_open(&text);
    struct span name = function.size ? function : SPAN(UNKNOWN);
    fwrite(name.data, 1, name.size, stream);
    if (file.size)
        fprintf(stream, " at %.*s:%" PRIu64, SPAN_ARGUMENTS(file), line);
    if (library.size && offset)
        fprintf(stream, " (%.*s+0x%" PRIx64 ")", SPAN_ARGUMENTS(library), offset);
    else if (library.size)
        fprintf(stream, " (%.*s)", SPAN_ARGUMENTS(library));
    return buffer_take(&text);
}

const struct frame *frame_of(struct span function, struct span file, uint64_t line,
                             struct span library, uint64_t offset)
{
    function = span_head(function, NAME_SIZE_MAX);
    offset = function.size ? 0 : offset;
    AUTO_FREE char *text = text_of(function, file, line, library, offset);
    bool is_new;
    struct frame *frame = map_get(&known, span_of(text), sizeof *frame, &is_new);
    if (is_new)
        *frame = (struct frame){visible(span_of(text)), visible(function),
                                visible(file),          line,
                                visible(library),       offset};
    return frame;
}

const struct frame *frame_named(const char *name)
{
    return frame_of(span_of(name), NO_SPAN, 0, NO_SPAN, 0);
}

/* Takes what follows the last `mark` off the text. Empty, with no change, if there is none. */
static struct span take_after_last(struct span *text, struct span mark)
{
    for (size_t at = text->size; at-- > 0;) {
        if (span_starts_with(span_skip(*text, at), mark)) {
            struct span taken = span_skip(*text, at + mark.size);
            text->size = at;
            return taken;
        }
    }
    return NO_SPAN;
}

const struct frame *frame_parse(struct span text)
{
    const struct frame *frame = map_find(&known, text);
    if (frame)
        return frame;
    struct span library =
        span_ends_with(text, SPAN(")")) ? take_after_last(&text, SPAN(" (")) : NO_SPAN;
    library.size -= library.size > 0;
    AUTO_FREE char *offset = span_to_string(take_after_last(&library, SPAN("+0x")));
    struct span file = take_after_last(&text, SPAN(" at "));
    uint64_t line;
    span_to_number(take_after_last(&file, SPAN(":")), &line);
    return frame_of(span_equals(text, SPAN(UNKNOWN)) ? NO_SPAN : text, file, line, library,
                    strtoull(offset, NULL, 16));
}

bool frame_is_of_runtime(const struct frame *frame)
{
    return pattern_list_matches(RUNTIMES, span_of(frame->library));
}

void frames_add(struct frames *frames, const struct frame *frame)
{
    *APPEND(frames->items, frames->count) = frame;
}

static bool is_of_c_library(const struct frame *frame)
{
    return pattern_list_matches(SPAN(C_LIBRARIES), span_of(frame->library));
}

void frames_cut_start(struct frames *frames)
{
    size_t count = frames->count;
    if (count && strcmp(frames->items[count - 1]->text, UNKNOWN_CALLERS) == 0)
        return;
    /* Below the C library's part comes the program's own _start, which may have no name. */
    if (count > 2 && is_of_c_library(frames->items[count - 2]))
        count--;
    while (count > 0 && is_of_c_library(frames->items[count - 1]))
        count--;
    if (count > 0)
        frames->count = count;
}

static bool is_of_mpi(const struct frame *frame)
{
    struct span function = span_of(frame->function);
    return span_starts_with(function, SPAN("MPI_")) || span_starts_with(function, SPAN("PMPI_")) ||
           pattern_list_matches(MPI_LIBRARIES, span_of(frame->library));
}

bool frames_cut_mpi(struct frames *frames)
{
    size_t call = frames->count;
    while (call > 0 && !is_of_mpi(frames->items[call - 1]))
        call--;
    /* A thread that MPI has started for itself is in no call. */
    if (call == 0 || call == frames->count)
        return false;
    const struct frame *frame = frames->items[--call];
    if (strcasestr(frame->function, "MPI_Wtime")) /* which waits for no other rank */
        return false;
    frames->items[call] =
        frame_of(span_of(frame->function), NO_SPAN, 0, span_of(frame->library), 0);
    frames->count -= call;
    for (size_t i = 0; i < frames->count; i++)
        frames->items[i] = frames->items[call + i];
    return true;
}

/* Flame graphs are by function, so lines are left out. */
static void put_folded_name(FILE *stream, const struct frame *frame)
{
    AUTO_FREE char *unnamed = format("[%s]", *frame->library ? frame->library : "unknown");
    for (const char *name = *frame->function ? frame->function : unnamed; *name; name++)
        fputc(*name == ';' ? ':' : *name, stream);
}

char *frames_fold(const struct frame *root, const struct frames *frames)
{
    AUTO(buffer_release) struct buffer line = {0};
    put_folded_name(buffer_open(&line), root);
    for (size_t depth = frames->count; depth > 0; depth--) {
        fputc(';', line.stream);
        put_folded_name(line.stream, frames->items[depth - 1]);
    }
    return buffer_take(&line);
}

void frames_release(struct frames *frames)
{
    free(frames->items);
}
