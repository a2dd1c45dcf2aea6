#include "schema/libcensus/spool/scan.h"

#include <errno.h>
#include <string.h>

#include "linkstamp/base/memory.h"

enum {
    READ_SIZE = 1 << 20,
    BUFFER_SIZE = RECORD_SIZE_MAX + READ_SIZE,
};

/* Past this much work on junk, the rest of a file is junk: no accident makes so much of it. */
#define CHECKED_IN_VAIN_MAX (UINT64_C(1) << 30)

void scan_release(struct scan *scan)
{
    free(scan->buffer);
    free(scan->sample);
}

static bool has_more(const struct scan *scan)
{
    return scan->offset + scan->unread.size < scan->end;
}

static bool read_more(struct scan *scan, struct error *error)
{
    if (!scan->buffer)
        scan->buffer = must(malloc(BUFFER_SIZE));
    size_t held = scan->unread.size;
    if (held)
        memmove(scan->buffer, scan->unread.data, held);
    uint64_t from = scan->offset + held;
    size_t wanted = scan->end - from < READ_SIZE ? scan->end - from : READ_SIZE;
    ssize_t got;
    while ((got = pread(scan->fd, scan->buffer + held, wanted, (off_t)from)) < 0 && errno == EINTR)
        continue;
    if (got < 0)
        return FAIL(error, "cannot read a file in the spool: %m");
    if (got == 0) /* its owner has truncated it */
        scan->end = from;
    scan->unread = (struct span){scan->buffer, held + (size_t)got};
    return true;
}

static void advance(struct scan *scan, size_t size)
{
    scan->offset += size;
    scan->unread = span_skip(scan->unread, size);
}

/* Moves the junk at the front of what is unread into the piece. */
static void take_junk(struct scan *scan, struct piece *piece)
{
    struct span junk = span_head(scan->unread, record_resynchronize(scan->unread));
    scan->checked_in_vain += junk.size + record_claimed_size(scan->unread);
    if (!scan->sample)
        scan->sample = must(malloc(JUNK_SAMPLE_SIZE));
    struct span *sample = &piece->record.bytes;
    char *end =
        span_copy(scan->sample + sample->size, span_head(junk, JUNK_SAMPLE_SIZE - sample->size));
    *sample = (struct span){scan->sample, (size_t)(end - scan->sample)};
    advance(scan, junk.size);
    if (scan->checked_in_vain > CHECKED_IN_VAIN_MAX) {
        scan->offset = scan->end;
        scan->unread = NO_SPAN;
    }
    piece->kind = PIECE_JUNK;
    piece->size = scan->offset - piece->offset;
}

bool scan_next(struct scan *scan, struct piece *piece, struct error *error)
{
    *piece = (struct piece){.kind = PIECE_END, .offset = scan->offset};
    for (;;) {
        struct record record;
        enum record_verdict verdict = record_read(scan->unread, &record);
        if (verdict == RECORD_INCOMPLETE && has_more(scan)) {
            if (!read_more(scan, error))
                return false;
        } else if (verdict == RECORD_WHOLE && piece->kind == PIECE_END) {
            *piece = (struct piece){PIECE_RECORD, scan->offset, record.bytes.size, record};
            advance(scan, record.bytes.size);
            return true;
        } else if (verdict == RECORD_WHOLE || scan->unread.size == 0 ||
                   (verdict == RECORD_INCOMPLETE && !scan->is_final)) {
            return true;
        } else {
            take_junk(scan, piece);
        }
    }
}
