/* The requests of MPI that are under way, in any thread. */
#pragma once

#include "audit/timer/mpi_library.h"

enum request_kind {
    REQUEST_SEND,
    REQUEST_RECEIVE,
    REQUEST_COLLECTIVE,
};

struct request {
    mpi_handle handle;
    enum request_kind kind;
    bool is_persistent;
    uint64_t id; /* of its current use; 0 while it is not active */
    uint32_t communicator;
    union {
        struct message message; /* of a send */
        struct collective collective;
    };
};

/* Notes it; and with `begins`, writes the event of its start. */
void request_add(struct thread *thread, struct request request, bool begins, uint64_t ticks);

/* These do nothing for a handle that is unknown. */
void request_start(struct thread *thread, mpi_handle handle, uint64_t ticks);
void request_complete(struct thread *thread, mpi_handle handle, uint64_t statuses, size_t index,
                      uint64_t ticks);
void request_free(struct thread *thread, mpi_handle handle, uint64_t ticks);

/* The communicator of a matched message, which was added as a request that never begins; or 0. */
uint32_t request_take_message(struct thread *thread, mpi_handle handle);
