#include <string.h>

#include "schema/cli/cli.h"

static const struct subcommand *const commands[] = {
    &command_env,   &command_collect, &command_report, &command_dump, &command_db,
    &command_spool, &command_config,  &command_doctor, NULL,
};

static void print_usage(void)
{
    puts("usage: libcensus COMMAND [ARGUMENT...]\n\n"
         "Tells which libraries and programs the users of a machine link and run.\n");
    for (size_t i = 0; commands[i]; i++)
        printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
    puts("\n'libcensus COMMAND --help' tells more, and 'man libcensus' all.");
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool run(char **words, struct error *error)
{
    if (!*words)
        return FAIL_USAGE(error, "name a command; see 'libcensus --help'");
    bool wants_help = is_help(*words) || strcmp(*words, "help") == 0;
    words += wants_help;
    if (!*words) {
        print_usage();
        return true;
    }
    if (strcmp(*words, "--version") == 0) {
        puts("libcensus " LIBCENSUS_VERSION);
        return true;
    }
    for (char **word = words + 1; *word; word++)
        wants_help |= is_help(*word);
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(*words, commands[i]->name) != 0)
            continue;
        if (!wants_help)
            return commands[i]->run(words + 1, error);
        fputs(commands[i]->help, stdout);
        return true;
    }
    return FAIL_USAGE(error, "unknown command '%s'; see 'libcensus --help'", *words);
}

int main(int count, char **arguments)
{
    struct error error = {"", false};
    return error_exit_status(run(arguments + (count > 0), &error), &error);
}
