#include "schema/libcensus/inspect/recorder/follow.h"

#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/shm.h>

#include "audit/base/atomic.h"
#include "audit/base/sys.h"
#include "audit/base/ticks.h"
#include "schema/libcensus/inspect/recorder/code_places.h"
#include "schema/libcensus/inspect/recorder/modes.h"
#include "schema/libcensus/inspect/recorder/process_report.h"
#include "schema/libcensus/inspect/recorder/recorder.h"

enum {
    /* Only the pages that are used cost anything. */
    SEGMENT_SIZE = 96 << 20,
    SEGMENT_SIZE_WITH_RINGS = 512 << 20,
    ROUND_NANOSECONDS = 100000000,
    LAST_ROUND_NANOSECONDS = 10000000,
    PATIENCE_ROUNDS = 100, /* for processes that end just after the command, as fork servers do */
    ARRIVAL_ROUNDS = 600,
};

static void fill(struct timing_segment *segment, uint32_t size)
{
    const json_t *plan = recorder.plan;
    segment->version = TIMING_VERSION;
    segment->size = size;
    segment->arena_end = sizeof *segment;
    segment->recorder = getpid();
    segment->epoch = recorder.epoch;
    segment->has_trace = json_object_get(plan, "events") != NULL;
    segment->has_allocations = json_object_get(plan, "data") != NULL;
    size_t i;
    const json_t *counter;
    json_array_foreach (json_object_get(plan, "counters"), i, counter)
        segment->counters[segment->counter_count++] = (struct timing_counter){
            (uint32_t)json_number_in(counter, "type"), (uint64_t)json_number_in(counter, "config")};
    segment->first_rules_size = (uint32_t)recorder.first_rules_size;
    modes_copy_rules(segment);
}

static void drain(struct recording *recording, uint64_t *buffer)
{
    struct timing_segment *segment = recording->segment;
    for (uint32_t place = timing_last(&segment->thread_count, TIMING_THREADS_MAX); place; place--) {
        struct timing_thread *thread = &segment->threads[place];
        uint64_t words = LOAD(thread->head) - thread->tail;
        const uint64_t *ring = timing_arena(segment, LOAD(thread->ring), RING_WORDS * sizeof *ring);
        if (!ring || !words || words > RING_WORDS)
            continue;
        size_t start = thread->tail % RING_WORDS;
        size_t before_wrap = words < RING_WORDS - start ? words : RING_WORDS - start;
        memcpy(buffer, ring + start, before_wrap * sizeof *ring);
        memcpy(buffer + before_wrap, ring, (words - before_wrap) * sizeof *ring);
        STORE(thread->tail, thread->tail + words);
        struct span events = {(const char *)buffer, words * sizeof *ring};
        if (segment->has_allocations)
            data_objects_add_events(&recording->data, events);
        if (segment->has_trace &&
            !event_files_add(&recording->files, recording->key, place, events))
            STORE(segment->has_trace_ended, true);
    }
}

/* Files are opened as soon as they are of interest, since the command may delete or rebuild them.
 */
static void open_new_files(struct recording *recording)
{
    struct timing_segment *segment = recording->segment;
    while (recording->sites_followed < timing_last(&segment->site_count, TIMING_SITES_MAX))
        object_reader(segment, segment->sites[++recording->sites_followed].object);
}

/* The kernel counts who has the segment. A process has it until it ends, or runs another program.
 */
static bool is_in_use(const struct recording *recording, unsigned rounds)
{
    struct shmid_ds status;
    bool has_arrived = LOAD(recording->segment->address) != 0;
    if (shmctl(recording->segment_id, IPC_STAT, &status) == 0 && status.shm_nattch > 1)
        return true;
    return !has_arrived && rounds < ARRIVAL_ROUNDS && kill(recording->pid, 0) == 0;
}

static void release(struct recording *recording)
{
    shmdt(recording->segment);
    event_files_release(&recording->files);
    data_objects_release(&recording->data);
    free(recording->key);
    free(recording);
}

static void end(struct recording *recording, bool is_gone)
{
    pthread_mutex_lock(&recorder.lock);
    json_array_append_new(recorder.ended, process_report(recording, is_gone));
    size_t place = 0;
    while (recorder.recordings[place] != recording)
        place++;
    recorder.recordings[place] = recorder.recordings[--recorder.recording_count];
    release(recording);
    pthread_cond_signal(&recorder.has_fewer);
    pthread_mutex_unlock(&recorder.lock);
}

static void *follow(void *argument)
{
    struct recording *recording = argument;
    struct timing_segment *segment = recording->segment;
    AUTO_FREE uint64_t *buffer = must(malloc(RING_WORDS * sizeof *buffer));
    unsigned last_rounds = 0;
    for (unsigned rounds = 0;; rounds++) {
        uint32_t bell = LOAD(segment->bell);
        bool is_ending = LOAD(recorder.is_ending);
        bool is_gone = !is_in_use(recording, rounds);
        struct clock_pair now = clock_pair_now(CLOCK_REALTIME);
        STORE(recording->last_seen, now.ticks);
        drain(recording, buffer);
        if (segment->has_allocations)
            data_objects_settle(&recording->data, segment, now);
        if (is_gone || last_rounds == PATIENCE_ROUNDS) {
            end(recording, is_gone);
            return NULL;
        }
        if (pthread_mutex_trylock(&recorder.lock) == 0) {
            open_new_files(recording);
            modes_follow(recording);
            pthread_mutex_unlock(&recorder.lock);
        }
        last_rounds += is_ending;
        struct timespec wait = {.tv_nsec = is_ending ? LAST_ROUND_NANOSECONDS : ROUND_NANOSECONDS};
        SYS_CALL(SYS_futex, &segment->bell, FUTEX_WAIT, bell, &wait);
    }
}

/* System V's memory is bound neither by `ulimit -f` nor by the size of /dev/shm. */
int recording_start(pid_t pid, int64_t rank)
{
    bool has_rings =
        json_object_get(recorder.plan, "events") || json_object_get(recorder.plan, "data");
    uint32_t size = has_rings ? SEGMENT_SIZE_WITH_RINGS : SEGMENT_SIZE;
    int id = LOAD(recorder.is_ending) ? -1 : shmget(IPC_PRIVATE, size, SHM_NORESERVE | 0600);
    if (id < 0)
        return -1;
    struct timing_segment *segment = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL); /* Linux still lets it be attached */
    if ((intptr_t)segment == -1)
        return -1;
    fill(segment, size);
    struct recording *recording = must(malloc(sizeof *recording));
    *recording = (struct recording){
        .pid = pid,
        .rank = rank,
        .key = format("%s.%zu", recorder.name, ++recorder.processes_seen),
        .segment_id = id,
        .segment = segment,
    };
    if (segment->has_allocations)
        data_objects_start(&recording->data, pid);
    if (!recorder_start_thread(follow, recording)) {
        release(recording);
        return -1;
    }
    *APPEND(recorder.recordings, recorder.recording_count) = recording;
    return id;
}

void recordings_finish(void)
{
    pthread_mutex_lock(&recorder.lock);
    STORE(recorder.is_ending, true);
    for (size_t i = 0; i < recorder.recording_count; i++) {
        uint32_t *bell = &recorder.recordings[i]->segment->bell;
        FETCH_ADD(*bell, 1);
        SYS_CALL(SYS_futex, bell, FUTEX_WAKE, 1);
    }
    while (recorder.recording_count)
        pthread_cond_wait(&recorder.has_fewer, &recorder.lock);
    pthread_mutex_unlock(&recorder.lock);
}
