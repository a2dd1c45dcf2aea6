#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "schema/cli/cli.h"
#include "schema/ingest/drain.h"
#include "schema/ingest/folder.h"
#include "schema/site/settings.h"

enum {
    INTERVAL_SECONDS_MAX = 24 * 60 * 60
};

static void print_tally(const struct tally *tally)
{
    printf("Loaded %" PRIu64 " record%s: %" PRIu64 " process%s and %" PRIu64 " link%s.",
           tally->records, tally->records == 1 ? "" : "s", tally->processes,
           tally->processes == 1 ? "" : "es", tally->links, tally->links == 1 ? "" : "s");
    if (tally->not_kept)
        printf(" Policy left out %" PRIu64 ".", tally->not_kept);
    if (tally->set_aside)
        printf(" Set aside %" PRIu64 "; census.set_aside says why.", tally->set_aside);
    putchar('\n');
}

/* The settings are read for each pass, so an edit needs no restart. */
static bool collect_once(struct namer *namer, bool is_service, struct error *error)
{
    AUTO(settings_release) struct settings settings;
    bool was_created;
    if (!settings_load(&settings, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(&settings, error);
    if (!db)
        return FAIL(error, "%s; every record is kept", error->text);
    if (!folder_create(settings.spool, &was_created, error))
        return false;
    if (was_created) {
        struct error note;
        error_set(&note, false, "created the spool %s, which was missing", settings.spool);
        error_print(&note);
    }
    struct site site = settings_site(&settings, namer);
    struct tally tally = {0};
    bool is_drained = drain_spool(db, settings.spool, &site, &tally, error);
    namer_forget_folders(namer);
    if (tally.records || tally.not_kept || tally.set_aside || (is_drained && !is_service))
        print_tally(&tally);
    return is_drained;
}

/* A pass that is under way finishes first. A failure is told once, until it changes. */
static void collect_until_stopped(struct namer *namer, uint64_t interval)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGHUP);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    struct error told = {"", false};
    for (int signal = 0; signal != SIGTERM && signal != SIGINT;) {
        struct error error = {"", false};
        if (!collect_once(namer, true, &error) && strcmp(error.text, told.text) != 0)
            error_print(&error);
        told = error;
        fflush(stdout);
        signal = sigtimedwait(&awaited, NULL, &(struct timespec){(time_t)interval, 0});
    }
}

static bool run(char **words, struct error *error)
{
    bool is_once = false;
    const char *interval_text = "10";
    const struct cli_option options[] = {
        {"--once", &is_once, NULL}, {"--interval", NULL, &interval_text}, {0}};
    uint64_t interval;
    if (!cli_parse(&(struct cli_syntax){"collect", options, NULL, 0}, words, error) ||
        !cli_count("--interval", interval_text, INTERVAL_SECONDS_MAX, &interval, error))
        return false;
    AUTO(namer_release) struct namer namer = {0};
    if (is_once)
        return collect_once(&namer, false, error);
    AUTO(settings_release) struct settings settings;
    if (!settings_load(&settings, error))
        return false;
    collect_until_stopped(&namer, interval);
    return true;
}

const struct subcommand command_collect = {
    "collect",
    "load the spool into the database",
    "usage: libcensus collect [--once] [--interval SECONDS]\n"
    "\n"
    "Loads the spool's records into the database, each exactly once, and deletes what is loaded.\n"
    "Run it as the spool's owner. Without --once it goes on until SIGTERM or SIGINT.\n"
    "\n"
    "  --once               make one pass; the exit status tells whether all was loaded\n"
    "  --interval SECONDS   the pause between passes (10)\n",
    run,
};
