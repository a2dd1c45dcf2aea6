#include "schema/libcensus/collect/service.h"

#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "audit/base/sys.h"
#include "schema/libcensus/collect/add_up.h"
#include "schema/libcensus/collect/drain.h"
#include "schema/libcensus/collect/watch/proc.h"
#include "schema/libcensus/collect/watch/watcher.h"
#include "schema/libcensus/collect/watchdog.h"
#include "schema/libcensus/config/settings.h"

#define SUMS_MAY_AGE_SECONDS "30"

enum {
    BACK_OFF_SECONDS_MAX = 300,
    REPORT_SECONDS = 300,
    SLICE_SECONDS = 5, /* after which a pass starts again, with those who have the least to load */
    STOP_SECONDS = 10,
};

struct service {
    const char *forward;
    struct settings settings; /* the last that were sound */
    struct examiner examiner;
    struct watcher *watcher;
    uint64_t pass_began;
    uint64_t reported_at;
    struct error told[4];
};

enum topic {
    ABOUT_SETTINGS,
    ABOUT_DESTINATION,
    ABOUT_FILES,
    ABOUT_HANGS,
};

static volatile sig_atomic_t must_stop;
static volatile sig_atomic_t was_hung_up;

void tally_print(FILE *stream, const char *verb, const struct tally *tally)
{
    fprintf(stream, "%s %" PRIu64 " record%s: %" PRIu64 " process%s and %" PRIu64 " link%s.", verb,
            tally->records, tally->records == 1 ? "" : "s", tally->processes,
            tally->processes == 1 ? "" : "es", tally->links, tally->links == 1 ? "" : "s");
    if (tally->not_kept)
        fprintf(stream, " Policy left out %" PRIu64 ".", tally->not_kept);
    if (tally->set_aside)
        fprintf(stream, " Set aside %" PRIu64 "; census.set_aside says why.", tally->set_aside);
    fputc('\n', stream);
}

static bool provide_spool(const char *spool, bool *was_created, struct error *error)
{
    if (!folder_create(spool, was_created, error))
        return false;
    if (*was_created)
        print_warning("created the spool %s, which was missing", spool);
    return true;
}

/* A service leaves it to others that have just done it, and pauses as it does in loading. */
static bool add_up(struct pass *pass, struct error *error)
{
    if (!pass->should_pause)
        return add_up_all(pass->db, error);
    bool has_more = true;
    while (has_more && !pass->is_unfinished) {
        if (!add_up_some(pass->db, SUMS_MAY_AGE_SECONDS, &has_more, error))
            return false;
        pass->is_unfinished = has_more && pass->should_pause(pass->context);
    }
    return true;
}

/* With `is_silent`, it says nothing of a pass that found nothing. */
static bool make_pass(const struct settings *settings, struct pass *pass, FILE *log, bool is_silent,
                      struct error *error)
{
    AUTO(db_release) PGconn *db = pass->forward ? NULL : settings_connect(settings, error);
    if (!pass->forward && !db)
        return FAIL(error, "%s; every record is kept", error->text);
    bool was_created;
    pass->db = db;
    pass->spool = settings->spool;
    bool is_drained =
        provide_spool(settings->spool, &was_created, error) && drain_spool(pass, error);
    const struct tally *tally = &pass->tally;
    if (tally->records || tally->not_kept || tally->set_aside || (is_drained && !is_silent))
        tally_print(log, pass->forward ? "Forwarded" : "Loaded", tally);
    bool is_summed = !is_drained || !db || add_up(pass, error);
    pass->db = NULL;
    return is_drained && is_summed;
}

static struct site collectors_site(const struct settings *settings, struct examiner *examiner)
{
    struct site site = site_of(settings, NULL);
    site.examiner = examiner;
    return site;
}

/* Empty where no file server hangs. */
static struct error note_on_hangs(const struct examiner *examiner)
{
    struct error note = {0};
    if (examiner->hang_count)
        error_set(&note, false,
                  "%s does not answer; files there are loaded by their paths, and named once it "
                  "does",
                  examiner->hangs[examiner->hang_count - 1].directory);
    return note;
}

bool service_pass_once(const char *forward, struct error *error)
{
    AUTO(settings_release) struct settings settings;
    AUTO(examiner_release) struct examiner examiner = {0};
    if (!settings_load(&settings, error))
        return false;
    struct pass pass = {
        .site = collectors_site(&settings, &examiner), .forward = forward, .must_report = !forward};
    if (!make_pass(&settings, &pass, stdout, false, error))
        return false;
    struct error note = note_on_hangs(&examiner);
    if (note.text[0])
        print_warning("%s", note.text);
    *error = pass.left;
    return !pass.left.text[0];
}

/* Logs a problem once, and again only when it changes. */
static void tell(struct service *service, enum topic topic, const struct error *problem)
{
    if (problem->text[0] && strcmp(problem->text, service->told[topic].text) != 0)
        print_warning("%s", problem->text);
    service->told[topic] = *problem;
}

static void reload(struct service *service)
{
    AUTO(settings_release) struct settings settings;
    struct error problem = {0};
    if (settings_load(&settings, &problem)) {
        struct settings old = service->settings;
        if (strcmp(old.spool, settings.spool) != 0)
            watcher_stop(&service->watcher);
        service->settings = settings;
        settings = old;
        if (was_hung_up)
            fputs("Read the configuration anew.\n", stderr);
    } else {
        error_set(&problem, false, "%s; the last sound settings stay in force", problem.text);
    }
    was_hung_up = false;
    tell(service, ABOUT_SETTINGS, &problem);
}

static void on_claim(void *context)
{
    const struct service *service = context;
    if (service->watcher)
        watcher_open_new(service->watcher);
}

static bool should_pause(void *context)
{
    const struct service *service = context;
    watchdog_feed();
    uint64_t seconds = must_stop ? 1 : SLICE_SECONDS;
    return clock_now(CLOCK_BOOTTIME) - service->pass_began > seconds * NANOSECONDS_PER_SECOND;
}

static bool has_work(const char *spool, bool *found, struct error *error)
{
    AUTO_CLOSE int folder = folder_open(spool, error);
    AUTO(backlog_release) struct backlog backlog = {0};
    bool is_read = folder >= 0 && backlog_read(folder, &backlog, error);
    *found = backlog.has_work;
    return is_read;
}

/* With nothing to load or report, it leaves the database alone. */
static bool serve(struct service *service, bool *is_unfinished, struct error *error)
{
    const char *spool = service->settings.spool;
    bool was_created;
    bool found;
    if (!provide_spool(spool, &was_created, error) || !has_work(spool, &found, error))
        return false;
    if (was_created)
        watcher_stop(&service->watcher);
    struct site site = collectors_site(&service->settings, &service->examiner);
    if (service->watcher) {
        watcher_configure(service->watcher, site.config);
    } else if (!must_stop) {
        service->watcher = watcher_start(spool, site.config, error);
        if (!service->watcher)
            return false;
    }
    found |= examiner_drop_ended_hangs(&service->examiner);
    service->pass_began = clock_now(CLOCK_BOOTTIME);
    struct pass pass = {
        .site = site,
        .forward = service->forward,
        .is_service = true,
        .must_report = !service->reported_at || service->pass_began - service->reported_at >=
                                                    REPORT_SECONDS * NANOSECONDS_PER_SECOND,
        .on_claim = on_claim,
        .should_pause = should_pause,
        .context = service,
    };
    if (!found && !pass.must_report)
        return true;
    if (pass.must_report)
        service->reported_at = 0;
    bool is_drained = make_pass(&service->settings, &pass, stderr, true, error);
    if (is_drained && !service->reported_at)
        service->reported_at = service->pass_began;
    tell(service, ABOUT_FILES, &pass.left);
    *is_unfinished = pass.is_unfinished;
    struct error note = note_on_hangs(&service->examiner);
    tell(service, ABOUT_HANGS, &note);
    examiner_end_pass(&service->examiner);
    malloc_trim(0);
    return is_drained;
}

/* It is safe to end at any moment, so a stop does not wait long for a server that hangs. */
static void on_signal(int number)
{
    if (number == SIGALRM)
        _exit(0);
    if (number != SIGHUP && !must_stop)
        alarm(STOP_SECONDS);
    *(number == SIGHUP ? &was_hung_up : &must_stop) = true;
}

/* A signal ends it. */
static void sleep_for(double seconds)
{
    struct timespec pause = {(time_t)seconds, 0};
    pause.tv_nsec = (long)((seconds - (double)pause.tv_sec) * NANOSECONDS_PER_SECOND);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (!must_stop && !was_hung_up)
        ppoll(NULL, 0, &pause, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* For a random time between the two, so that nodes do not come all at once. */
static void rest(double least, double most)
{
    uint16_t chance;
    if (getentropy(&chance, sizeof chance) != 0)
        chance = 0;
    double left = least + (most - least) * chance / UINT16_MAX;
    while (left > 0 && !must_stop && !was_hung_up) {
        double seconds = fmin(left, watchdog_seconds());
        watchdog_feed();
        sleep_for(seconds);
        left -= seconds;
    }
}

/* After a failure: the interval at first, and then twice the last pause, up to a limit. */
static double longer_pause(double last, unsigned interval)
{
    if (last == 0 || interval >= BACK_OFF_SECONDS_MAX)
        return interval;
    return 2 * last < BACK_OFF_SECONDS_MAX ? 2 * last : BACK_OFF_SECONDS_MAX;
}

static void prepare_process(void)
{
    const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGALRM};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
                  NULL);
    struct rlimit files; /* each watched process takes one */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

bool service_run(const char *forward, unsigned interval, struct error *error)
{
    struct service service = {.forward = forward};
    bool is_sound = settings_load(&service.settings, error);
    prepare_process();
    double back_off = 0;
    while (is_sound && !must_stop) {
        struct error problem = {0};
        bool is_unfinished = false;
        watchdog_feed();
        reload(&service);
        bool has_worked = serve(&service, &is_unfinished, &problem);
        if (has_worked && back_off > 0)
            fputs("It works again.\n", stderr);
        tell(&service, ABOUT_DESTINATION, has_worked ? &(struct error){0} : &problem);
        back_off = has_worked ? 0 : longer_pause(back_off, interval);
        if (!has_worked)
            rest(back_off / 2, back_off);
        else if (!is_unfinished)
            rest(interval * 0.9, interval);
    }
    watcher_stop(&service.watcher);
    /* A last pass loads the times that the watcher has just written. */
    if (is_sound && back_off == 0)
        serve(&service, &(bool){false}, &(struct error){0});
    settings_release(&service.settings);
    examiner_release(&service.examiner);
    return is_sound;
}
