#include "audit/policy/config.h"
#include "audit/policy/pattern.h"
#include "linkstamp/base/text.h"
#include "schema/cli/cli.h"
#include "schema/site/doubts.h"
#include "schema/site/mistakes.h"
#include "schema/site/settings.h"

static void print_value(const struct config_entry *entry)
{
    if (entry->key == CONFIG_LINK_BUDGET) {
        printf("%u", entry->choice);
        return;
    }
    struct span word = config_choice_name(entry);
    if (word.size || entry->key == CONFIG_SPOOL || entry->key == CONFIG_DATABASE ||
        entry->key == CONFIG_CLUSTER) {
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

static bool run(char **words, struct error *error)
{
    const char *operands[] = {NULL, NULL};
    size_t action;
    if (!cli_parse(&(struct cli_syntax){"config", NULL, operands, COUNT_OF(operands)}, words,
                   error) ||
        !cli_choose("action", operands[0], CHOICES("check", "show"), &action, error))
        return false;
    AUTO(settings_release) struct settings settings;
    if (!settings_read(&settings, operands[1], error))
        return false;
    struct span text = {settings.text, settings.size};
    AUTO(strings_release) struct strings mistakes = {0};
    mistakes_find(settings.path, text, true, &mistakes);
    AUTO(strings_release) struct strings doubts = {0};
    doubts_find(settings.path, text, &doubts);
    print_findings(&doubts);
    print_findings(&mistakes);
    if (mistakes.count)
        return FAIL(error, "%s has %zu mistake%s", settings.path, mistakes.count,
                    mistakes.count == 1 ? "" : "s");
    if (action == 1)
        print_understood(text);
    else if (settings.text)
        printf("%s has no mistakes.\n", settings.path);
    else
        printf("There is no %s, so the defaults apply.\n", settings.path);
    return true;
}

const struct subcommand command_config = {
    "config",
    "check a configuration file",
    "usage: libcensus config check|show [FILE]\n"
    "\n"
    "  check   name each mistake and its line; the exit status is 0 if there is none. Also\n"
    "          warn of conditions that can hardly match\n"
    "  show    print the file as it is understood, without comments and in one spelling\n"
    "\n"
    "FILE is by default " CONFIG_VARIABLE ", else " CONFIG_DEFAULT ". See 'man libcensus.conf'.\n",
    run,
};
