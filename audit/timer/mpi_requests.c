#include "audit/timer/mpi_requests.h"

#include "audit/timer/events.h"
#include "audit/timer/lock.h"

enum {
    REQUESTS_MAX = 1 << 18,
    BUCKETS = 16381,
};

/*
 * Handles are not unique. All sends that complete at once may have the same, and MPI may give one
 * to another thread before this one has noted its end.
 */
struct entry {
    struct request request;
    const struct thread *maker;
    struct entry *next;
};

static struct {
    bool lock;
    uint64_t last_id;
    struct entry *entries;
    size_t used;
    struct entry *unused;
    struct entry *buckets[BUCKETS];
} requests;

/* To the thread's own latest entry, or else to the oldest; NULL if there is none. */
static struct entry **link_to(const struct thread *thread, mpi_handle handle)
{
    struct entry **found = NULL;
    for (struct entry **link = &requests.buckets[handle % BUCKETS]; *link; link = &(*link)->next) {
        if ((*link)->request.handle == handle)
            found = link;
        if (found == link && (*link)->maker == thread)
            break;
    }
    return found;
}

static struct entry *take_entry(void)
{
    struct entry *entry = requests.unused;
    if (entry) {
        requests.unused = entry->next;
        return entry;
    }
    if (!requests.entries)
        requests.entries = sys_map(REQUESTS_MAX * sizeof *requests.entries);
    if (requests.entries && requests.used < REQUESTS_MAX)
        return &requests.entries[requests.used++];
    STORE(timer.segment->is_partial, true);
    return NULL;
}

static void put_start(struct thread *thread, struct request *request, uint64_t ticks)
{
    if (request->kind == REQUEST_SEND) {
        request->message.request = request->id;
        event_put(thread, EVENT_SEND, ticks, request->communicator, WORDS_OF(request->message));
    } else {
        bool is_receive = request->kind == REQUEST_RECEIVE;
        event_put(thread, is_receive ? EVENT_RECEIVE_POSTED : EVENT_COLLECTIVE_BEGIN, ticks, 0,
                  WORDS_OF(request->id));
    }
}

void request_add(struct thread *thread, struct request request, bool begins, uint64_t ticks)
{
    lock_take(&requests.lock);
    request.id = begins ? ++requests.last_id : 0;
    struct entry *entry = take_entry();
    if (entry) {
        struct entry **bucket = &requests.buckets[request.handle % BUCKETS];
        *entry = (struct entry){request, thread, *bucket};
        *bucket = entry;
    }
    lock_release(&requests.lock);
    if (begins)
        put_start(thread, &request, ticks);
}

void request_start(struct thread *thread, mpi_handle handle, uint64_t ticks)
{
    struct request request = {.id = 0};
    lock_take(&requests.lock);
    struct entry **link = link_to(thread, handle);
    struct entry *entry = link ? *link : NULL;
    if (entry) {
        entry->request.id = ++requests.last_id;
        request = entry->request;
    }
    lock_release(&requests.lock);
    if (request.id)
        put_start(thread, &request, ticks);
}

/* Ends its current use. The result has no id if it had none. */
static struct request end_use(const struct thread *thread, mpi_handle handle, bool is_freed)
{
    struct request request = {.id = 0};
    lock_take(&requests.lock);
    struct entry **link = link_to(thread, handle);
    struct entry *entry = link ? *link : NULL;
    if (entry) {
        request = entry->request;
        entry->request.id = 0;
    }
    if (entry && (is_freed || !request.is_persistent)) {
        *link = entry->next;
        entry->next = requests.unused;
        requests.unused = entry;
    }
    lock_release(&requests.lock);
    return request;
}

void request_complete(struct thread *thread, mpi_handle handle, uint64_t statuses, size_t index,
                      uint64_t ticks)
{
    struct request request = end_use(thread, handle, false);
    if (!request.id)
        return;
    if (request.kind == REQUEST_COLLECTIVE) {
        request.collective.request = request.id;
        event_put(thread, EVENT_COLLECTIVE_END, ticks, request.communicator,
                  WORDS_OF(request.collective));
        return;
    }
    struct mpi_status status = mpi_status_at(statuses, index);
    struct message received = {(uint32_t)status.source, (uint32_t)status.tag, status.bytes,
                               request.id};
    if (status.is_cancelled)
        event_put(thread, EVENT_CANCELLED, ticks, 0, WORDS_OF(request.id));
    else if (request.kind == REQUEST_SEND)
        event_put(thread, EVENT_SEND_DONE, ticks, 0, WORDS_OF(request.id));
    else
        event_put(thread, EVENT_RECEIVE, ticks, request.communicator, WORDS_OF(received));
}

void request_free(struct thread *thread, mpi_handle handle, uint64_t ticks)
{
    struct request request = end_use(thread, handle, true);
    if (request.id && request.kind == REQUEST_SEND)
        event_put(thread, EVENT_SEND_DONE, ticks, 0, WORDS_OF(request.id));
}

uint32_t request_take_message(struct thread *thread, mpi_handle handle)
{
    return end_use(thread, handle, true).communicator;
}
