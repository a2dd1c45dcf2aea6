#include "schema/libcensus/inspect/profile/service.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>

#include "audit/base/sys.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/collect/watch/proc.h"
#include "schema/libcensus/collect/watch/tail.h"
#include "schema/libcensus/collect/watch/watch_state.h"
#include "schema/libcensus/inspect/profile/rings.h"
#include "schema/libcensus/inspect/profile/tracked.h"
#include "schema/libcensus/rows/users.h"
#include "schema/libcensus/spool/folder.h"

#define LOCK_NAME "profiler.lock"
#define GPU_INTERVAL (2 * NANOSECONDS_PER_SECOND)
#define TIDY_INTERVAL (30 * NANOSECONDS_PER_SECOND)

enum {
    ROUND_MILLISECONDS = 1000,
    EVENTS_AT_ONCE = 256,
    CONFIG_FILE_SIZE_MAX = 1 << 20,
};

struct service {
    const char *config_path;
    char *config;
    size_t config_size;
    struct map users;
    int folder;
    int lock;
    int poller;
    int new_files; /* inotify */
    int signals;
    struct rings rings;
    struct notes notes;
    struct tail tail;
    struct tracking tracking;
    uint64_t gpus_asked_at;
    uint64_t tidied_at;
};

static void service_release(struct service *service)
{
    const int fds[] = {service->folder, service->lock, service->poller, service->new_files,
                       service->signals};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        release_descriptor(&fds[i]);
    rings_release(&service->rings);
    notes_release(&service->notes);
    tail_release(&service->tail);
    users_release(&service->users);
    free(service->config);
}

/* A process that is not tracked writes no record, so its samples go nowhere. */
static void take_record(void *context, uid_t uid, const struct event *event)
{
    struct service *service = context;
    pid_t pid = (pid_t)(field_number(field_find(event->fields, FIELD_PID)) & INT32_MAX);
    struct span config = {service->config, service->config ? service->config_size : 0};
    if (!pid || !event_is_own_start(event) || users_leave_out(&service->users, config, uid, event))
        return;
    struct run_start start = run_start_of(uid, event);
    if (event->time < service->tracking.began) {
        tracking_adopt(&service->tracking, pid, &start);
        return;
    }
    struct run_start *copy = must(malloc(sizeof *copy));
    *copy = start;
    notes_add(&service->notes,
              (struct note){.kind = NOTE_OWN, .time = event->time, .pid = pid, .data = copy});
}

/* The collector has deleted the records of those that have run for some time. */
static void adopt_watched(struct service *service)
{
    size_t count;
    AUTO_FREE struct watched *items = watch_state_read(service->tracking.spool, &count);
    for (size_t i = 0; i < count; i++) {
        const struct run_start start = {
            .uid = items[i].uid, .run_key = items[i].run_key, .time = items[i].time};
        if (!items[i].is_left_out)
            tracking_adopt(&service->tracking, items[i].pid, &start);
    }
}

static void tidy(struct service *service)
{
    free(service->config);
    service->config = read_file(service->config_path, CONFIG_FILE_SIZE_MAX, &service->config_size);
    users_release(&service->users);
    mapped_files_close();
}

/* Records are read before the rings, so that the exec of each is known by then. */
static bool make_round(struct service *service)
{
    uint64_t now = clock_now(CLOCK_REALTIME);
    if (now - service->tidied_at > TIDY_INTERVAL) {
        tidy(service);
        service->tidied_at = now;
    }
    char events[BUFSIZ];
    bool has_new_files = service->new_files < 0 || !service->tail.count;
    while (read(service->new_files, events, sizeof events) > 0)
        has_new_files = true;
    if (has_new_files)
        tail_open_new(&service->tail, service->folder);
    bool is_behind = tail_read(&service->tail, take_record, service);
    rings_read(&service->rings, &service->notes);
    notes_take(&service->notes, now, tracking_take, &service->tracking);
    if (now - service->gpus_asked_at > GPU_INTERVAL) {
        tracking_ask_gpus(&service->tracking);
        service->gpus_asked_at = now;
    }
    tracking_settle(&service->tracking, now);
    return is_behind;
}

/* Two samplers would count each second twice. */
static bool take_spool(struct service *service, struct error *error)
{
    const char *spool = service->tracking.spool;
    struct stat status;
    service->folder = folder_open(spool, error);
    if (service->folder < 0)
        return false;
    if (fstat(service->folder, &status) != 0 || (geteuid() != status.st_uid && geteuid() != 0))
        return FAIL(error, "%s is another's; run this as the spool's owner", spool);
    for (int tries = 0; tries < 2 && service->lock < 0; tries++)
        service->lock = folder_lock(service->folder, LOCK_NAME);
    if (service->lock < 0)
        return FAIL(error, "another libcensus profile is sampling for %s", spool);
    /* A new file must be opened before the collector deletes it. */
    service->new_files = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    inotify_add_watch(service->new_files, spool, IN_CREATE | IN_MOVED_TO);
    epoll_ctl(service->poller, EPOLL_CTL_ADD, service->new_files,
              &(struct epoll_event){.events = EPOLLIN});
    return true;
}

static void await_signals(struct service *service)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGINT);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    service->signals = signalfd(-1, &ending, SFD_NONBLOCK | SFD_CLOEXEC);
    epoll_ctl(service->poller, EPOLL_CTL_ADD, service->signals,
              &(struct epoll_event){.events = EPOLLIN});
}

bool service_sample_node(const char *spool, const char *config, uint64_t period,
                         struct error *error)
{
    AUTO(service_release)
    struct service service = {
        .config_path = config,
        .folder = -1,
        .lock = -1,
        .new_files = -1,
        .poller = epoll_create1(EPOLL_CLOEXEC),
        .tracking = {.spool = spool, .period = period},
    };
    await_signals(&service);
    const struct sampling_request request = {.is_of_node = true, .period = period};
    if (!rings_open(&service.rings, &request, service.poller, error) ||
        !take_spool(&service, error))
        return false;
    service.tracking.began = clock_now(CLOCK_REALTIME);
    adopt_watched(&service);
    print_warning("sampling %zu CPUs, %.0f times a second", service.rings.count / 2,
                  1e9 / (double)period);
    for (bool goes_on = true, is_behind = true; goes_on || is_behind;) {
        struct epoll_event events[EVENTS_AT_ONCE];
        epoll_wait(service.poller, events, COUNT_OF(events), is_behind ? 0 : ROUND_MILLISECONDS);
        struct signalfd_siginfo signal;
        bool is_told_to_stop = read(service.signals, &signal, sizeof signal) > 0;
        is_behind = make_round(&service) && goes_on;
        goes_on &= !is_told_to_stop;
    }
    tracking_finish(&service.tracking, clock_now(CLOCK_REALTIME));
    return true;
}
