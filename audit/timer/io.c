#include "audit/timer/io.h"

#include "audit/base/pattern.h"
#include "audit/record/io_functions.h"
#include "audit/timer/events.h"
#include "audit/timer/tables.h"

enum {
    IO_READS = 1,
    IO_WRITES = 2,
    IO_HAS_VECTOR = 4,
    FILES_MAX = TIMING_NAMES_MAX / 2,
};

enum kept {
    KEPT_FILE,
    KEPT_SIZE,
};

uint8_t io_variant(struct span symbol)
{
    if (!pattern_list_matches(SPAN(IO_FUNCTIONS), symbol))
        return 0;
    return (span_contains(symbol, SPAN("read")) ? IO_READS : IO_WRITES) |
           (span_contains(symbol, SPAN("v")) ? IO_HAS_VECTOR : 0);
}

/* All pipes are one, as are all sockets. Files must not use up the names of functions. */
static uint32_t name_of_file(struct span path)
{
    if (path.data[0] != '/')
        path = span_head(path, span_index(path, ':'));
    uint32_t known = name_find(record_hash(path, NAME_FILE));
    if (known)
        return known;
    bool has_room = LOAD(timer.segment->file_count) < FILES_MAX;
    FETCH_ADD(timer.segment->file_count, has_room);
    return name_of_text(NAME_FILE, has_room ? path : SPAN("(further files)"));
}

/* The kernel is asked each time, since the C library closes and opens descriptors unseen. */
bool io_begin(struct thread *thread, struct frame *frame, struct call *call)
{
    char link[sizeof "/proc/self/fd/" + DECIMAL_DIGITS_MAX];
    *write_decimal(span_copy(link, SPAN("/proc/self/fd/")), (uint32_t)call->registers[0]) = '\0';
    long size = SYS_CALL(SYS_readlinkat, AT_FDCWD, link, thread->path, sizeof thread->path);
    if (size <= 0)
        return false;
    frame->kept[KEPT_FILE] = name_of_file((struct span){thread->path, (size_t)size});
    /* A vector is not read, since its address may be bad. */
    frame->kept[KEPT_SIZE] = frame->role.variant & IO_HAS_VECTOR ? UINT64_MAX : call->registers[2];
    return frame->kept[KEPT_FILE] != 0;
}

void io_put_begin(struct thread *thread, const struct frame *frame)
{
    uint64_t words[] = {(frame->role.variant & IO_WRITES) != 0, frame->kept[KEPT_SIZE]};
    event_put(thread, EVENT_IO_BEGIN, frame->start, (uint32_t)frame->kept[KEPT_FILE],
              WORDS_OF(words));
}

void io_end(struct thread *thread, const struct frame *frame, int64_t result, uint64_t now)
{
    uint64_t bytes = result > 0 ? (uint64_t)result : 0;
    event_put(thread, EVENT_IO_END, now, (uint32_t)frame->kept[KEPT_FILE], WORDS_OF(bytes));
}
