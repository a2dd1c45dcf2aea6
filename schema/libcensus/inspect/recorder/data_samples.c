#include "schema/libcensus/inspect/recorder/data_samples.h"

#include <sys/epoll.h>

#include "linkstamp/base/json.h"
#include "schema/libcensus/inspect/profile/rings.h"
#include "schema/libcensus/util/threads.h"

enum {
    EVENTS_AT_ONCE = 256,
    QUEUE_MAX = 4 << 20,
};

static struct {
    pthread_mutex_t lock;
    int poller;
    struct rings rings;
    struct error problem;
    struct sample_queue **queues;
    size_t queue_count;
    uint64_t lost;
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The latest, since a process that runs another program keeps its id. */
static struct sample_queue *queue_of(pid_t pid)
{
    for (size_t i = sampler.queue_count; i-- > 0;)
        if (sampler.queues[i]->pid == pid)
            return sampler.queues[i];
    return NULL;
}

static void hand_out(void)
{
    AUTO(notes_release) struct notes notes = {0};
    rings_read(&sampler.rings, &notes);
    for (size_t i = 0; i < notes.count; i++) {
        const struct note *note = &notes.items[i];
        if (note->kind == NOTE_LOST)
            sampler.lost += note->size;
        if (note->kind != NOTE_SAMPLE)
            continue;
        struct sample_queue *queue = queue_of(note->pid);
        if (!queue)
            continue;
        if (queue->count == QUEUE_MAX)
            sampler.lost++;
        else
            *APPEND(queue->items, queue->count) = (struct data_sample){note->time, note->address};
    }
}

static void *read_when_full(void *unused)
{
    for (;;) {
        struct epoll_event events[EVENTS_AT_ONCE];
        epoll_wait(sampler.poller, events, EVENTS_AT_ONCE, -1);
        pthread_mutex_lock(&sampler.lock);
        hand_out();
        pthread_mutex_unlock(&sampler.lock);
    }
    return unused;
}

void data_samples_start(const json_t *data)
{
    if (!data)
        return;
    const struct timing_counter event = {(uint32_t)json_number_in(data, "type"),
                                         (uint64_t)json_number_in(data, "config")};
    const struct sampling_request request = {.period = (uint64_t)json_number_in(data, "period"),
                                             .data_event = &event};
    sampler.poller = epoll_create1(EPOLL_CLOEXEC);
    if (rings_open(&sampler.rings, &request, sampler.poller, &sampler.problem))
        thread_start_without_signals(&(pthread_t){0}, read_when_full, NULL);
}

void sample_queue_open(struct sample_queue *queue, pid_t pid)
{
    pthread_mutex_lock(&sampler.lock);
    hand_out();
    *queue = (struct sample_queue){.pid = pid};
    *APPEND(sampler.queues, sampler.queue_count) = queue;
    pthread_mutex_unlock(&sampler.lock);
}

void sample_queue_close(struct sample_queue *queue)
{
    pthread_mutex_lock(&sampler.lock);
    size_t kept = 0;
    for (size_t i = 0; i < sampler.queue_count; i++)
        if (sampler.queues[i] != queue)
            sampler.queues[kept++] = sampler.queues[i];
    sampler.queue_count = kept;
    free(queue->items);
    pthread_mutex_unlock(&sampler.lock);
}

struct sample_queue sample_queue_take(struct sample_queue *queue)
{
    pthread_mutex_lock(&sampler.lock);
    hand_out();
    struct sample_queue taken = *queue;
    *queue = (struct sample_queue){.pid = taken.pid};
    pthread_mutex_unlock(&sampler.lock);
    return taken;
}

void data_samples_describe(json_t *report)
{
    pthread_mutex_lock(&sampler.lock);
    hand_out();
    json_object_update_new(report, json_pack("{s:I, s:o}", "samples_lost", (json_int_t)sampler.lost,
                                             "sampling_problem",
                                             json_bytes(span_of(sampler.problem.text))));
    pthread_mutex_unlock(&sampler.lock);
}

void data_samples_reset(void)
{
    pthread_mutex_lock(&sampler.lock);
    sampler.lost = 0;
    pthread_mutex_unlock(&sampler.lock);
}
