#include "schema/libcensus/collect/watch/watcher.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include "audit/base/sys.h"
#include "schema/libcensus/collect/watch/core_time.h"
#include "schema/libcensus/collect/watch/pidfd.h"
#include "schema/libcensus/collect/watch/proc.h"
#include "schema/libcensus/collect/watch/tail.h"
#include "schema/libcensus/spool/folder.h"
#include "schema/libcensus/util/threads.h"

#define ROUND (NANOSECONDS_PER_SECOND / 4)
#define NANOSECONDS_PER_MILLISECOND 1000000
#define NEVER UINT64_MAX
#define NO_PID 0

enum {
    EVENTS_AT_ONCE = 256
};

struct watcher {
    pthread_t thread;
    pthread_mutex_t mutex; /* for all below */
    char *spool;
    int folder;
    int changes; /* inotify; negative where there is none to be had */
    int alarm;   /* wakes the thread for its end */
    int turn;    /* the lock; negative while another has it */
    bool must_stop;
    struct tail tail;
    struct live_processes live;
};

static bool take_turn(struct watcher *watcher)
{
    watcher->turn = folder_lock(watcher->folder, "watcher.lock");
    if (watcher->turn < 0)
        return false;
    live_processes_restore(&watcher->live, watcher->spool);
    return true;
}

/*
 * The watch fires once and is then set again, since every record would otherwise wake the
 * thread.
 */
static bool await_change(const struct watcher *watcher)
{
    char events[BUFSIZ];
    while (watcher->changes >= 0 && read(watcher->changes, events, sizeof events) > 0)
        continue;
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.u64 = NO_PID};
    return inotify_add_watch(watcher->changes, watcher->spool,
                             IN_MODIFY | IN_MOVED_TO | IN_ONESHOT) >= 0 &&
           epoll_ctl(watcher->live.poller, EPOLL_CTL_MOD, watcher->changes, &event) == 0;
}

/* Returns how soon the next round is due, if nothing happens. */
static uint64_t make_round(struct watcher *watcher)
{
    if (watcher->turn < 0 && !take_turn(watcher))
        return 2 * ROUND;
    bool will_hear = await_change(watcher);
    live_processes_note_clock(&watcher->live);
    tail_open_new(&watcher->tail, watcher->folder);
    bool is_behind = tail_read(&watcher->tail, live_processes_take, &watcher->live);
    bool must_poll = live_processes_poll(&watcher->live);
    uint64_t pause = core_time_add(&watcher->live);
    live_processes_settle(&watcher->live, watcher->spool);
    must_poll |= watcher->live.unreaped.count > 0;
    if (is_behind)
        return 0;
    if ((!will_hear || must_poll) && pause > 2 * ROUND)
        return 2 * ROUND;
    return pause > ROUND ? pause : ROUND;
}

/* As epoll_wait takes it. */
static int milliseconds_until(uint64_t due)
{
    uint64_t now = clock_now(CLOCK_BOOTTIME);
    if (due == NEVER)
        return -1;
    return due > now ? (int)((due - now) / NANOSECONDS_PER_MILLISECOND) + 1 : 0;
}

static void *watch(void *context)
{
    struct watcher *watcher = context;
    uint64_t last_round = 0;
    uint64_t due = 0;
    for (bool goes_on = true; goes_on;) {
        struct epoll_event events[EVENTS_AT_ONCE];
        int timeout = milliseconds_until(due);
        int count = epoll_wait(watcher->live.poller, events, EVENTS_AT_ONCE, timeout);
        pthread_mutex_lock(&watcher->mutex);
        for (int i = 0; i < count; i++)
            live_processes_note_end(&watcher->live, (pid_t)events[i].data.u64);
        if (count > 0 && due > last_round + ROUND)
            due = last_round + ROUND;
        goes_on = !watcher->must_stop;
        uint64_t now = clock_now(CLOCK_BOOTTIME);
        if (now >= due || !goes_on) {
            uint64_t pause = make_round(watcher);
            last_round = now;
            due = pause == NEVER ? NEVER : now + pause;
        }
        pthread_mutex_unlock(&watcher->mutex);
        sched_yield(); /* to whoever waits for the mutex */
    }
    return NULL;
}

static void release(struct watcher *watcher)
{
    tail_release(&watcher->tail);
    live_processes_release(&watcher->live);
    const int fds[] = {watcher->folder, watcher->changes, watcher->alarm, watcher->turn,
                       watcher->live.poller};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        release_descriptor(&fds[i]);
    free(watcher->spool);
    free(watcher);
}

/* Signals are for the main thread, so this one starts with all blocked. */
static bool start_thread(struct watcher *watcher, struct epoll_event *alarm, struct error *error)
{
    if (epoll_ctl(watcher->live.poller, EPOLL_CTL_ADD, watcher->alarm, alarm) != 0)
        return FAIL(error, "cannot start to watch processes: %m");
    if (!thread_start_without_signals(&watcher->thread, watch, watcher))
        return FAIL(error, "cannot start to watch processes: %m");
    return true;
}

struct watcher *watcher_start(const char *spool, struct span config, struct error *error)
{
    struct watcher *watcher = must(malloc(sizeof *watcher));
    *watcher = (struct watcher){
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .spool = must(strdup(spool)),
        .folder = folder_open(spool, error),
        .changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
        .alarm = eventfd(0, EFD_CLOEXEC),
        .turn = -1,
        .live.has_pidfds = pidfd_is_allowed(),
        .live.poller = epoll_create1(EPOLL_CLOEXEC),
    };
    live_processes_configure(&watcher->live, config);
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.u64 = NO_PID};
    epoll_ctl(watcher->live.poller, EPOLL_CTL_ADD, watcher->changes, &event);
    if (watcher->folder >= 0 && start_thread(watcher, &event, error))
        return watcher;
    release(watcher);
    return NULL;
}

void watcher_configure(struct watcher *watcher, struct span config)
{
    pthread_mutex_lock(&watcher->mutex);
    live_processes_configure(&watcher->live, config);
    pthread_mutex_unlock(&watcher->mutex);
}

void watcher_open_new(struct watcher *watcher)
{
    pthread_mutex_lock(&watcher->mutex);
    if (watcher->turn >= 0)
        tail_open_new(&watcher->tail, watcher->folder);
    pthread_mutex_unlock(&watcher->mutex);
}

void watcher_stop(struct watcher **watcher)
{
    struct watcher *stopped = TAKE(*watcher);
    if (!stopped)
        return;
    pthread_mutex_lock(&stopped->mutex);
    stopped->must_stop = true;
    pthread_mutex_unlock(&stopped->mutex);
    eventfd_write(stopped->alarm, 1);
    pthread_join(stopped->thread, NULL);
    release(stopped);
}
