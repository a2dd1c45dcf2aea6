/*
 * Turns the calls of MPI's C binding into events; the Fortran bindings call that one. All is
 * written after the call has succeeded, since a question about a bad handle could end the program.
 */
#include "audit/timer/mpi_call.h"

#include "audit/timer/events.h"
#include "audit/timer/mpi.h"
#include "audit/timer/mpi_requests.h"

static void keep_arguments(struct mpi_call *own, const struct mpi_function *function,
                           struct call *call)
{
    for (const char *letter = own->function ? own->function->arguments : ""; *letter; letter++)
        own->places[(size_t)*letter] = 0;
    own->function = function;
    for (size_t i = 0; function->arguments[i]; i++) {
        own->places[(size_t)function->arguments[i]] = (uint8_t)(i + 1);
        own->arguments[i + 1] = *call_argument(call, i);
    }
}

static bool keep_requests(struct mpi_call *own)
{
    uint64_t requests = mpi_argument(own, 'Q');
    own->request_count = mpi_has(own, 'k') ? (uint32_t)mpi_argument(own, 'k') : 1;
    if (own->request_count > MPI_REQUESTS_AT_ONCE_MAX) {
        STORE(timer.segment->is_partial, true);
        return false;
    }
    for (size_t i = 0; requests && i < own->request_count; i++)
        own->requests[i] = mpi_handle_at(requests, i);
    return requests != 0;
}

/* The program's call is the outermost of MPI. This one is that, or lies below its Fortran binding.
 */
static bool is_traced(const struct thread *thread, const struct frame *frame)
{
    for (uint32_t i = 0; thread->mpi_depth && i < thread->depth; i++)
        if (thread->frames[i].role.role == ROLE_MPI)
            return thread->frames[i].mode == MODE_TRACED;
    return frame->mode == MODE_TRACED;
}

bool mpi_begin(struct thread *thread, struct frame *frame, struct call *call)
{
    if (!frame->role.variant || !mpi_is_known())
        return false;
    const struct mpi_function *function = mpi_function(frame->role.variant);
    /* Also from a callback within another call, since the handle will be used again. */
    if (function->action == MPI_FREES_COMMUNICATOR && call->registers[0])
        mpi_forget_communicator(mpi_handle_at(call->registers[0], 0));
    if (thread->has_mpi_hook)
        return false;
    if (!thread->mpi)
        thread->mpi = sys_map(sizeof *thread->mpi);
    struct mpi_call *own = thread->mpi;
    if (!own)
        return false;
    keep_arguments(own, function, call);
    own->has_large_counts = frame->role.has_large_counts;
    if (mpi_has(own, 'Q') && !keep_requests(own))
        return false;
    size_t status = own->places['S'];
    if (status && mpi_is_status_ignored(own->arguments[status])) {
        own->arguments[status] = (uintptr_t)own->statuses;
        *call_argument(call, status - 1) = own->arguments[status];
    }
    thread->has_mpi_hook = true;
    return true;
}

static int int_at(const struct mpi_call *own, char letter, size_t index)
{
    return ((const int *)mpi_argument(own, letter))[index];
}

static bool makes_request(const struct mpi_call *own)
{
    return mpi_has(own, 'q') || mpi_has(own, 'p');
}

static void add_request(struct thread *thread, struct request request, uint64_t ticks)
{
    const struct mpi_call *own = thread->mpi;
    request.is_persistent = mpi_has(own, 'p');
    request.handle = mpi_handle_at(mpi_argument(own, request.is_persistent ? 'p' : 'q'), 0);
    request_add(thread, request, !request.is_persistent, ticks);
}

static void end_send(struct thread *thread, uint32_t communicator, uint64_t start)
{
    const struct mpi_call *own = thread->mpi;
    int peer = (int)mpi_argument(own, 'd');
    if (peer < 0)
        return;
    struct message message = {
        .peer = (uint32_t)peer,
        .tag = (uint32_t)mpi_argument(own, 'g'),
        .bytes = mpi_bytes(mpi_count(own, 'n'), mpi_handle_of(mpi_argument(own, 't'))),
    };
    if (makes_request(own))
        add_request(thread,
                    (struct request){
                        .kind = REQUEST_SEND, .communicator = communicator, .message = message},
                    start);
    else
        event_put(thread, EVENT_SEND, start, communicator, WORDS_OF(message));
}

static bool names_peer(const struct mpi_call *own)
{
    int source = (int)mpi_argument(own, 's');
    return source >= 0 || mpi_is_any_source(source);
}

static void end_receive(struct thread *thread, uint32_t communicator, uint64_t start, uint64_t now)
{
    const struct mpi_call *own = thread->mpi;
    if (mpi_has(own, 's') && !names_peer(own))
        return;
    if (makes_request(own)) {
        add_request(thread, (struct request){.kind = REQUEST_RECEIVE, .communicator = communicator},
                    start);
        return;
    }
    struct mpi_status status = mpi_status_at(mpi_argument(own, 'S'), 0);
    struct message message = {(uint32_t)status.source, (uint32_t)status.tag, status.bytes, 0};
    event_put(thread, EVENT_RECEIVE, now, communicator, WORDS_OF(message));
}

static uint32_t communicator_of(const struct mpi_call *own)
{
    return mpi_communicator(mpi_handle_of(mpi_argument(own, 'C'))).number;
}

static void end_exchange(struct thread *thread, bool has_events, uint64_t start, uint64_t now)
{
    const struct mpi_call *own = thread->mpi;
    uint32_t communicator = mpi_has(own, 'C') ? 0 : request_take_message(thread, own->requests[0]);
    if (!has_events && !mpi_has(own, 'p'))
        return;
    if (mpi_has(own, 'C'))
        communicator = communicator_of(own);
    if (communicator && mpi_has(own, 'd'))
        end_send(thread, communicator, start);
    if (communicator && (mpi_has(own, 's') || !mpi_has(own, 'd')))
        end_receive(thread, communicator, start, now);
}

static void end_probe(struct thread *thread)
{
    const struct mpi_call *own = thread->mpi;
    if ((mpi_has(own, 'f') && !int_at(own, 'f', 0)) || !names_peer(own))
        return;
    struct request message = {mpi_handle_at(mpi_argument(own, 'h'), 0), REQUEST_RECEIVE,
                              .communicator = communicator_of(own)};
    request_add(thread, message, false, 0);
}

static void end_collective(struct thread *thread, uint64_t start, uint64_t now)
{
    const struct mpi_call *own = thread->mpi;
    struct communicator communicator = mpi_communicator(mpi_handle_of(mpi_argument(own, 'C')));
    if (!communicator.number)
        return;
    struct request request = {.kind = REQUEST_COLLECTIVE,
                              .communicator = communicator.number,
                              .collective = mpi_collective(own, communicator)};
    if (makes_request(own)) {
        add_request(thread, request, start);
        return;
    }
    event_put(thread, EVENT_COLLECTIVE_BEGIN, start, 0, WORDS_OF(request.id));
    event_put(thread, EVENT_COLLECTIVE_END, now, communicator.number, WORDS_OF(request.collective));
}

/* MPI_UNDEFINED, as a count or an index, is negative. */
static void end_completion(struct thread *thread, uint64_t now)
{
    const struct mpi_call *own = thread->mpi;
    if (mpi_has(own, 'f') && !int_at(own, 'f', 0))
        return;
    int count = (int)own->request_count;
    if (mpi_has(own, 'i'))
        count = mpi_has(own, 'o') ? int_at(own, 'o', 0) : 1;
    for (int i = 0; i < count; i++) {
        size_t index = (size_t)(mpi_has(own, 'i') ? int_at(own, 'i', (size_t)i) : i);
        if (index < own->request_count)
            request_complete(thread, own->requests[index], mpi_argument(own, 'S'), (size_t)i, now);
    }
}

void mpi_end(struct thread *thread, const struct frame *frame, int result, uint64_t now)
{
    struct mpi_call *own = thread->mpi;
    enum mpi_action action = own->function->action;
    bool has_events = is_traced(thread, frame);
    if (result != 0)
        return;
    thread->is_asking_mpi = true;
    if (action == MPI_INITIALIZES)
        mpi_note_world();
    else if (action == MPI_PROBES)
        end_probe(thread);
    else if (action == MPI_COMPLETES)
        end_completion(thread, now);
    else if (action == MPI_FREES_REQUEST)
        request_free(thread, own->requests[0], now);
    else if (action == MPI_EXCHANGES)
        end_exchange(thread, has_events, frame->start, now);
    else if (action == MPI_COLLECTS && has_events)
        end_collective(thread, frame->start, now);
    for (size_t i = 0; action == MPI_STARTS && has_events && i < own->request_count; i++)
        request_start(thread, own->requests[i], frame->start);
    thread->is_asking_mpi = false;
}
