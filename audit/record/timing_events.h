/* What a thread writes to its ring. The recorder copies it to files, and the trace writer reads
 * those. */
#pragma once

#include "audit/record/timing.h"

/* After each kind: its subject; and its further words. */
enum event_kind {
    EVENT_THREAD = 1,     /* a thread takes this place. None; its pid and tid, as one word */
    EVENT_ENTER,          /* a name */
    EVENT_LEAVE,          /* a name */
    EVENT_COUNTERS,       /* none; their values */
    EVENT_RECORDING,      /* whether the program has switched it on */
    EVENT_TRAP,           /* the si_code of SIGFPE; a site */
    EVENT_FLOAT_FLAG,     /* the same for an exception that only raised its flag */
    EVENT_IO_BEGIN,       /* the name of a file; whether it writes, and the bytes asked for */
    EVENT_IO_END,         /* the name of a file; the bytes that were moved */
    EVENT_SEND,           /* a communicator; struct message */
    EVENT_RECEIVE,        /* a communicator; struct message */
    EVENT_RECEIVE_POSTED, /* these three: none; a request */
    EVENT_SEND_DONE,
    EVENT_CANCELLED,
    EVENT_COLLECTIVE_BEGIN, /* none; a request, or 0 */
    EVENT_COLLECTIVE_END,   /* a communicator; struct collective */
    EVENT_ALLOCATE,         /* a site; the address and the size */
    EVENT_FREE,             /* none; the address */
};

struct timing_event {
    uint64_t ticks;
    uint32_t subject;
    uint16_t kind;
    uint16_t word_count;
    uint64_t words[];
};

enum {
    WORD_SIZE = sizeof(uint64_t),
    EVENT_HEADER_WORDS = sizeof(struct timing_event) / WORD_SIZE,
};

struct __attribute__((may_alias)) message {
    uint64_t peer; /* its rank in the communicator */
    uint64_t tag;
    uint64_t bytes;
    uint64_t request; /* 0 where the call blocks */
};

enum collective_kind {
    COLLECTIVE_BARRIER,
    COLLECTIVE_BCAST,
    COLLECTIVE_GATHER,
    COLLECTIVE_GATHERV,
    COLLECTIVE_SCATTER,
    COLLECTIVE_SCATTERV,
    COLLECTIVE_ALLGATHER,
    COLLECTIVE_ALLGATHERV,
    COLLECTIVE_ALLTOALL,
    COLLECTIVE_ALLTOALLV,
    COLLECTIVE_ALLTOALLW,
    COLLECTIVE_ALLREDUCE,
    COLLECTIVE_REDUCE,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_SCAN,
    COLLECTIVE_EXSCAN,
    COLLECTIVE_REDUCE_SCATTER_BLOCK,
};

#define NO_ROOT UINT32_MAX

struct __attribute__((may_alias)) collective {
    uint64_t kind;
    uint64_t root;
    uint64_t sent; /* the bytes in this rank's own buffers */
    uint64_t received;
    uint64_t request;
};

/* Takes the next event off the bytes, which must be aligned. NULL if no whole one is left. */
static inline const struct timing_event *timing_event_take(struct span *bytes)
{
    const struct timing_event *event = (const void *)bytes->data;
    if (bytes->size < sizeof *event)
        return NULL;
    size_t size = sizeof *event + event->word_count * sizeof *event->words;
    if (size > bytes->size)
        return NULL;
    *bytes = span_skip(*bytes, size);
    return event;
}
