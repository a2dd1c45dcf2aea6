#include "linkstamp/base/options.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define PROGRAM program_invocation_short_name

static void print_usage(const char *purpose, const struct subcommand *const *commands)
{
    printf("usage: %s COMMAND [ARGUMENT...]\n\n%s\n\n", PROGRAM, purpose);
    for (; *commands; commands++)
        printf("  %-9s %s\n", (*commands)->name, (*commands)->summary);
    printf("\n'%s COMMAND --help' tells more, and 'man %s' all.\n", PROGRAM, PROGRAM);
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool run(const char *purpose, const struct subcommand *const *commands, char **words,
                struct error *error)
{
    if (!*words)
        return FAIL_USAGE(error, "name a command; see '%s --help'", PROGRAM);
    bool wants_help = is_help(*words) || strcmp(*words, "help") == 0;
    words += wants_help;
    if (!*words) {
        print_usage(purpose, commands);
        return true;
    }
    if (strcmp(*words, "--version") == 0) {
        printf("%s " LIBCENSUS_VERSION "\n", PROGRAM);
        return true;
    }
    for (char **word = words + 1; *word && strcmp(*word, "--") != 0; word++)
        wants_help |= is_help(*word);
    for (; *commands; commands++) {
        if (strcmp(*words, (*commands)->name) != 0)
            continue;
        if (!wants_help)
            return (*commands)->run(words + 1, error);
        fputs((*commands)->help, stdout);
        return true;
    }
    return FAIL_USAGE(error, "unknown command '%s'; see '%s --help'", *words, PROGRAM);
}

int cli_main(const char *purpose, const struct subcommand *const *commands, char **arguments)
{
    struct error error = {0};
    return error_exit_status(run(purpose, commands, arguments, &error), &error);
}

static const struct cli_option *find_option(const struct cli_syntax *syntax, struct span name)
{
    for (const struct cli_option *option = syntax->options; option && option->name; option++)
        if (span_equals(span_of(option->name), name))
            return option;
    return NULL;
}

bool cli_parse(const struct cli_syntax *syntax, char **words, struct error *error)
{
    size_t operands = 0;
    for (bool takes_options = true; *words; words++) {
        if (takes_options && strcmp(*words, "--") == 0) {
            takes_options = false;
            continue;
        }
        if (!takes_options || (*words)[0] != '-') {
            if (operands == syntax->operands_max)
                return FAIL_USAGE(error, "unexpected argument '%s'; see '%s %s --help'", *words,
                                  PROGRAM, syntax->command);
            syntax->operands[operands++] = *words;
            continue;
        }
        struct span name = entry_name(*words);
        const char *joined = name.data[name.size] ? name.data + name.size + 1 : NULL;
        const struct cli_option *option = find_option(syntax, name);
        if (!option)
            return FAIL_USAGE(error, "unknown option '%s'; see '%s %s --help'", *words, PROGRAM,
                              syntax->command);
        if (option->flag ? joined != NULL : !joined && !words[1])
            return FAIL_USAGE(error, "%s takes %s value; see '%s %s --help'", option->name,
                              option->flag ? "no" : "a", PROGRAM, syntax->command);
        if (option->flag)
            *option->flag = true;
        else
            *option->value = joined ? joined : *++words;
    }
    return true;
}

const char **cli_operand_room(char **words, size_t *operands_max)
{
    for (*operands_max = 0; words[*operands_max];)
        ++*operands_max;
    return must(calloc(*operands_max + 1, sizeof *words));
}

bool cli_choose(const char *what, const char *word, const char *const *choices, size_t *index,
                struct error *error)
{
    AUTO(buffer_release) struct buffer list = {0};
    buffer_open(&list);
    for (*index = 0; choices[*index]; ++*index) {
        if (word && strcasecmp(word, choices[*index]) == 0)
            return true;
        const char *separator = *index == 0 ? "" : choices[*index + 1] ? ", " : " or ";
        fprintf(list.stream, "%s%s", separator, choices[*index]);
    }
    if (!word)
        return FAIL_USAGE(error, "name the %s: %s", what, buffer_span(&list).data);
    return FAIL_USAGE(error, "unknown %s '%s'; use %s", what, word, buffer_span(&list).data);
}

bool cli_count(const char *option, const char *word, uint64_t most, uint64_t *count,
               struct error *error)
{
    if (span_to_number(span_of(word), count) && *count >= 1 && *count <= most)
        return true;
    return FAIL_USAGE(error, "%s takes a whole number from 1 to %" PRIu64 ", not '%s'", option,
                      most, word);
}

bool cli_confirm(void)
{
    char answer[sizeof "yes\n"];
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) {
        fputs("Go ahead? [y/N] ", stdout);
        if (fgets(answer, sizeof answer, stdin) && to_lower(answer[0]) == 'y')
            return true;
    }
    puts("Nothing was changed. Add --yes to do it.");
    return false;
}
