/* The linkstamp command. The linker wrapper is a program of its own: see wrap/main.c. */
#include <stdio.h>
#include <string.h>

#include "linkstamp/cli/show.h"

static const char usage[] =
    "usage: linkstamp show [--json] [--members] FILE\n"
    "\n"
    "Prints where a program or shared library came from: its linker, its compilers, and the\n"
    "static and shared libraries that went into it. It needs no database.\n"
    "\n"
    "  --json      print one JSON object, which always lists the members\n"
    "  --members   list the members that were taken from each archive\n"
    "\n"
    "Links are stamped after: eval \"$(libcensus env)\"\n";

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool run_show(char **words, struct error *error)
{
    struct show_options options = {false, false};
    const char *path = NULL;
    for (bool takes_options = true; *words; words++) {
        if (!takes_options || (*words)[0] != '-') {
            if (path)
                return FAIL_USAGE(error, "show takes one file, and '%s' is a second", *words);
            path = *words;
        } else if (is_help(*words)) {
            return fputs(usage, stdout) >= 0;
        } else if (strcmp(*words, "--json") == 0) {
            options.as_json = true;
        } else if (strcmp(*words, "--members") == 0) {
            options.with_members = true;
        } else if (strcmp(*words, "--") == 0) {
            takes_options = false;
        } else {
            return FAIL_USAGE(error, "unknown option '%s'; see 'linkstamp --help'", *words);
        }
    }
    if (!path)
        return FAIL_USAGE(error, "show needs a file, as in: linkstamp show ./a.out");
    return show_binary(path, options, error);
}

static bool run(char **words, struct error *error)
{
    if (!*words)
        return FAIL_USAGE(error, "name a command; see 'linkstamp --help'");
    if (is_help(*words) || strcmp(*words, "help") == 0)
        return fputs(usage, stdout) >= 0;
    if (strcmp(*words, "--version") == 0)
        return puts("linkstamp " LIBCENSUS_VERSION) >= 0;
    if (strcmp(*words, "show") == 0)
        return run_show(words + 1, error);
    return FAIL_USAGE(error, "unknown command '%s'; see 'linkstamp --help'", *words);
}

int main(int count, char **arguments)
{
    struct error error = {"cannot write the output", false};
    return error_exit_status(run(arguments + (count > 0), &error), &error);
}
