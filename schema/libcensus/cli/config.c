#include "audit/policy/config.h"
#include "audit/base/pattern.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/config/config_mistakes.h"
#include "schema/libcensus/config/config_warnings.h"
#include "schema/libcensus/config/settings.h"
#include "schema/libcensus/estimate/estimate.h"
#include "schema/libcensus/estimate/mode_costs.h"
#include "schema/libcensus/util/dates.h"
#include "schema/libcensus/util/render.h"

static void print_value(const struct config_entry *entry)
{
    if (config_key_value(entry->key) == VALUE_MILLISECONDS) {
        printf("%u", entry->choice);
        return;
    }
    struct span word = config_choice_name(entry);
    if (config_key_value(entry->key) < VALUE_WORDS) {
        text_print_visible(stdout, word.size ? word : entry->value);
        return;
    }
    const char *separator = "";
    for (struct span list = entry->value, item; pattern_next(&list, &item); separator = ", ") {
        bool needs_quotes = span_index(item, ' ') < item.size || span_index(item, ',') < item.size;
        printf("%s%s", separator, needs_quotes ? "\"" : "");
        text_print_visible(stdout, item);
        fputs(needs_quotes ? "\"" : "", stdout);
    }
}

static void print_understood(struct span text)
{
    struct config_cursor cursor = {.rest = text};
    for (struct config_entry entry; config_next(&cursor, &entry);) {
        if (entry.key == CONFIG_SECTION) {
            puts(entry.section == CONFIG_IN_SITE ? "[site]" : "[rule]");
            continue;
        }
        printf("%.*s = ", SPAN_ARGUMENTS(config_key_name(entry.key)));
        print_value(&entry);
        putchar('\n');
    }
}

static void print_findings(const struct strings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        text_print_visible(stderr, span_of(findings->items[i]));
        fputc('\n', stderr);
    }
}

static void print_costs(const struct costs *costs)
{
    const double per_microsecond = 1e3;
    fputs("Measured here, a start adds", stderr);
    for (unsigned level = 0; level <= LEVEL_CALLS; level++) {
        struct config_entry entry = {.key = CONFIG_LEVEL, .choice = level};
        fprintf(stderr, "%s %.0f us at %.*s", level ? "," : "",
                costs->start[level] / per_microsecond, SPAN_ARGUMENTS(config_choice_name(&entry)));
    }
    fprintf(stderr,
            ";\na binding %.0f ns, a call %.1f ns, a point %.0f ns, or with a summary %.0f ns.\n",
            costs->binding, costs->call, costs->counted_point, costs->summarized_point);
}

/* A build without the timer has no such costs. */
static void print_call_costs(void)
{
    AUTO(db_result_release) PGresult *modes = mode_costs_measure(&(struct error){0});
    if (!modes)
        return;
    fputs("Under libcensus run, a call adds", stderr);
    for (int row = 0; row < PQntuples(modes); row++)
        fprintf(stderr, "%s %s ns %s", row ? "," : "", PQgetvalue(modes, row, 1),
                PQgetvalue(modes, row, 0));
    fputs("; see --modes.\n", stderr);
}

static bool estimate_modes(const char *format_name, struct error *error)
{
    renderer *render = render_choose(format_name ? format_name : "table", error);
    AUTO(db_result_release) PGresult *modes = render ? mode_costs_measure(error) : NULL;
    if (modes)
        render(stdout, modes);
    return modes != NULL;
}

static bool estimate(struct span config, const char *typed_since, const char *format_name,
                     struct error *error)
{
    renderer *render = render_choose(format_name ? format_name : "table", error);
    if (!render)
        return false;
    AUTO_FREE char *since =
        date_parse("--since", typed_since ? typed_since : "7 days", false, error);
    if (!since)
        return false;
    AUTO(settings_release) struct settings in_force;
    if (!settings_load(&in_force, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(&in_force, error);
    AUTO(tracking_release) struct tracking tracking = {0};
    struct costs costs;
    if (!db || !tracking_describe(&tracking, &in_force, error) ||
        !costs_measure(&tracking, &costs, error))
        return false;
    AUTO(db_result_release) PGresult *table = estimate_policy(db, config, since, &costs, error);
    if (!table)
        return false;
    if (!PQntuples(table))
        return FAIL(error, "no run is known from %s on; try an earlier --since", since);
    print_costs(&costs);
    print_call_costs();
    render(stdout, table);
    return true;
}

static bool run(char **words, struct error *error)
{
    enum {
        CHECK,
        SHOW,
        ESTIMATE
    };
    const char *operands[] = {NULL, NULL};
    const char *since = NULL;
    const char *format_name = NULL;
    bool is_of_modes = false;
    const struct cli_option options[] = {OPTION_FLAG("--modes", &is_of_modes),
                                         OPTION_VALUE("--since", &since),
                                         OPTION_VALUE("--format", &format_name),
                                         {0}};
    size_t action;
    if (!cli_parse(&(struct cli_syntax){"config", options, operands, COUNT_OF(operands)}, words,
                   error) ||
        !cli_choose("action", operands[0], CHOICES("check", "show", "estimate"), &action, error))
        return false;
    if (action != ESTIMATE && (since || format_name))
        return FAIL_USAGE(error, "--since and --format go with estimate only");
    if (is_of_modes && (action != ESTIMATE || since || operands[1]))
        return FAIL_USAGE(error, "--modes goes with estimate, and takes no file and no --since");
    if (is_of_modes)
        return estimate_modes(format_name, error);
    AUTO(settings_release) struct settings settings;
    if (!settings_read(&settings, operands[1], error))
        return false;
    struct span text = {settings.text, settings.size};
    AUTO(strings_release) struct strings mistakes = {0};
    config_mistakes_find(settings.path, text, true, &mistakes);
    AUTO(strings_release) struct strings warnings = {0};
    config_warnings_find(settings.path, text, &warnings);
    print_findings(&warnings);
    print_findings(&mistakes);
    if (mistakes.count)
        return FAIL(error, "%s has %zu mistake%s", settings.path, mistakes.count,
                    mistakes.count == 1 ? "" : "s");
    if (action == ESTIMATE)
        return estimate(text, since, format_name, error);
    if (action == SHOW)
        print_understood(text);
    else if (settings.text)
        printf("%s has no mistakes.\n", settings.path);
    else
        printf("There is no %s, so the defaults apply.\n", settings.path);
    return true;
}

const struct subcommand command_config = {
    "config",
    "check a configuration file, or estimate its cost",
    "usage: libcensus config check|show [FILE]\n"
    "       libcensus config estimate [FILE] [--since DATE] [--format table|csv|json]\n"
    "       libcensus config estimate --modes [--format table|csv|json]\n"
    "\n"
    "  check      name each mistake and its line; the exit status is 0 if there is none. Also\n"
    "             warn of conditions that can hardly match\n"
    "  show       print the file as it is understood, without comments and in one spelling\n"
    "  estimate   predict the time that it would add to each executable, and its rows in the\n"
    "             database, from the runs since DATE (7 days) and this machine's costs\n"
    "  --modes    only measure what 'libcensus run' adds to a call, a region and a point, when\n"
    "             off, counted, timed and traced. It needs no database\n"
    "\n"
    "FILE is by default " CONFIG_VARIABLE ", else " CONFIG_DEFAULT ". See 'man libcensus.conf'.\n",
    run,
};
