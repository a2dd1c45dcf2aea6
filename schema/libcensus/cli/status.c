#include "schema/libcensus/report/status.h"
#include "schema/libcensus/cli/cli.h"

enum format {
    AS_TEXT,
    AS_JSON,
    AS_PROMETHEUS
};

static bool run(char **words, struct error *error)
{
    const char *format_name = "text";
    const char *silence = "900";
    const struct cli_option options[] = {
        OPTION_VALUE("--format", &format_name), OPTION_VALUE("--silent-after", &silence), {0}};
    size_t chosen;
    uint64_t seconds;
    if (!cli_parse(&(struct cli_syntax){"status", options, NULL, 0}, words, error) ||
        !cli_choose("format", format_name, CHOICES("text", "json", "prometheus"), &chosen, error) ||
        !cli_count("--silent-after", silence, INT32_MAX, &seconds, error))
        return false;
    AUTO(settings_release) struct settings settings;
    if (!settings_load(&settings, error))
        return false;
    json_t *spool = status_of_spool(settings.spool, error);
    if (!spool)
        print_warning("%s", error->text);
    AUTO(db_release) PGconn *db = settings_connect(&settings, error);
    json_t *database = db ? status_of_database(db, silence, error) : NULL;
    if (spool && !database)
        print_warning("%s", error->text);
    json_auto_t *status = must(json_pack("{s:o?, s:o?}", "spool", spool, "database", database));
    if (chosen == AS_JSON) {
        json_dumpf(status, stdout, JSON_INDENT(2));
        putchar('\n');
    } else {
        (chosen == AS_TEXT ? status_print_text : status_print_prometheus)(stdout, status);
    }
    return spool || database;
}

const struct subcommand command_status = {
    "status",
    "show backlog, lag, records set aside and silent nodes",
    "usage: libcensus status [--format text|json|prometheus] [--silent-after SECONDS]\n"
    "\n"
    "Shows what waits in this node's spool, which needs its owner, and what the database knows of\n"
    "all collectors, which needs an analyst. It fails only if it can read neither.\n"
    "\n"
    "  --format FORMAT          text (the default), json, or prometheus\n"
    "  --silent-after SECONDS   when a node that has not reported counts as silent (900)\n",
    run,
};
