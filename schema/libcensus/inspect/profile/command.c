#include "schema/libcensus/inspect/profile/command.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "linkstamp/base/command.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/collect/watch/proc.h"
#include "schema/libcensus/inspect/profile/command_samples.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"
#include "schema/libcensus/util/threads.h"

enum {
    ROUND_MILLISECONDS = 200,
    EVENTS_AT_ONCE = 256,
};

struct reader {
    int poller;
    int alarm;
    struct rings rings;
    struct notes notes;
    struct command_samples samples;
};

static void *read_samples(void *context)
{
    struct reader *reader = context;
    for (bool goes_on = true; goes_on;) {
        struct epoll_event events[EVENTS_AT_ONCE];
        epoll_wait(reader->poller, events, EVENTS_AT_ONCE, ROUND_MILLISECONDS);
        goes_on = eventfd_read(reader->alarm, &(eventfd_t){0}) != 0;
        uint64_t now = goes_on ? clock_now(CLOCK_REALTIME) : UINT64_MAX;
        rings_read(&reader->rings, &reader->notes);
        notes_take(&reader->notes, now, command_samples_take, &reader->samples);
        command_samples_settle(&reader->samples);
    }
    return NULL;
}

/* Signals are for the main thread, which passes them on. */
static bool start_reading(struct reader *reader, pthread_t *thread, struct error *error)
{
    epoll_ctl(reader->poller, EPOLL_CTL_ADD, reader->alarm,
              &(struct epoll_event){.events = EPOLLIN});
    return thread_start_without_signals(thread, read_samples, reader) ||
           FAIL(error, "cannot start a thread to read samples");
}

static json_t *describe_time(struct timeval time)
{
    return json_real((double)time.tv_sec + (double)time.tv_usec / 1e6);
}

/* Without privilege the kernel cannot be sampled, nor can a task that ends within one period. */
static void add_whole_times(json_t *part)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    json_object_set_new(part, "kernel_seconds", describe_time(usage.ru_stime));
    json_object_set_new(part, "user_seconds", describe_time(usage.ru_utime));
}

static void write_part(json_t *part, const char *directory)
{
    AUTO_FREE char *path = format("%s/%s.%d.json", directory, proc_host(), getpid());
    if (json_dump_file(part, path, JSON_COMPACT) != 0)
        print_warning("cannot write the samples to %s: %m", path);
}

int command_sample(char *const *command, const struct sampling_request *request,
                   const char *directory)
{
    AUTO_CLOSE int poller = epoll_create1(EPOLL_CLOEXEC);
    AUTO_CLOSE int alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct reader reader = {.poller = poller, .alarm = alarm};
    struct error problem;
    pthread_t thread;
    bool is_sampled = rings_open(&reader.rings, request, poller, &problem) &&
                      start_reading(&reader, &thread, &problem);
    int status;
    struct error error;
    if (!command_run_in_foreground(command, &status, &error))
        print_warning("%s", error.text);
    if (is_sampled) {
        eventfd_write(alarm, 1);
        pthread_join(thread, NULL);
    }
    unsetenv("DEBUGINFOD_URLS"); /* or each rank would wait for a server */
    json_auto_t *part = command_samples_finish(&reader.samples);
    add_whole_times(part);
    if (!is_sampled)
        json_object_set_new(part, "problem", json_bytes(span_of(problem.text)));
    write_part(part, directory);
    rings_release(&reader.rings);
    notes_release(&reader.notes);
    return status;
}
