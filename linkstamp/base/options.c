#include "linkstamp/base/options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "linkstamp/base/version.h"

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
        printf("%s %s\n", PROGRAM, libcensus_version);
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

/* What getopt_long returns, where its string of options starts with "-:" or "+:". */
enum {
    FOUND_END = -1,
    FOUND_OPERAND = 1,
    FOUND_NO_VALUE = ':',
    FOUND_MISTAKE = '?',
    FOUND_FIRST_OPTION = 256,
};

struct parser {
    const struct cli_syntax *syntax;
    size_t operand_count;
    const struct cli_option *last_option;
};

static struct option *long_options_of(const struct cli_option *options)
{
    size_t count = 0;
    while (options && options[count].name)
        count++;
    struct option *long_options = must(calloc(count + 1, sizeof *long_options));
    for (size_t i = 0; i < count; i++)
        long_options[i] = (struct option){
            .name = options[i].name + strlen("--"),
            .has_arg = options[i].flag ? no_argument : required_argument,
            .val = FOUND_FIRST_OPTION + (int)i,
        };
    return long_options;
}

static bool take_operand(struct parser *parser, const char *word, struct error *error)
{
    const struct cli_syntax *syntax = parser->syntax;
    if (parser->last_option && parser->last_option->takes_operands) {
        strings_add(parser->last_option->values, span_of(word));
        return true;
    }
    if (parser->operand_count == syntax->operands_max)
        return FAIL_USAGE(error, "unexpected argument '%s'; see '%s %s --help'", word, PROGRAM,
                          syntax->command);
    syntax->operands[parser->operand_count++] = word;
    return true;
}

static bool take_option(struct parser *parser, int found, const char *word, struct error *error)
{
    const struct cli_syntax *syntax = parser->syntax;
    bool is_misused = found == FOUND_NO_VALUE || found == FOUND_MISTAKE;
    int number = (is_misused ? optopt : found) - FOUND_FIRST_OPTION;
    const struct cli_option *option = number >= 0 ? &syntax->options[number] : NULL;
    /* An abbreviation would stop working when a later release adds an option like it. */
    if (!option || !span_equals(entry_name(word), span_of(option->name)))
        return FAIL_USAGE(error, "unknown option '%s'; see '%s %s --help'", word, PROGRAM,
                          syntax->command);
    if (is_misused)
        return FAIL_USAGE(error, "%s takes %s value; see '%s %s --help'", option->name,
                          option->flag ? "no" : "a", PROGRAM, syntax->command);
    if (option->flag)
        *option->flag = true;
    else if (option->values)
        strings_add(option->values, span_of(optarg));
    else
        *option->value = optarg;
    parser->last_option = option;
    return true;
}

/* Returns the words that getopt_long has left, or NULL. */
static char **take_options(struct parser *parser, const char *mode, char **words,
                           struct error *error)
{
    AUTO_FREE struct option *long_options = long_options_of(parser->syntax->options);
    char **arguments = words - 1;
    int count = 1;
    while (arguments[count])
        count++;
    optind = 0; /* which starts it anew */
    for (const char *word = arguments[1]; word; word = arguments[optind]) {
        int found = getopt_long(count, arguments, mode, long_options, NULL);
        if (found == FOUND_END)
            return arguments + optind;
        bool is_taken = found == FOUND_OPERAND ? take_operand(parser, word, error)
                                               : take_option(parser, found, word, error);
        if (!is_taken)
            return NULL;
    }
    return arguments + count;
}

bool cli_parse(const struct cli_syntax *syntax, char **words, struct error *error)
{
    struct parser parser = {.syntax = syntax};
    char **after_dashes = take_options(&parser, "-:", words, error);
    if (!after_dashes)
        return false;
    parser.last_option = NULL;
    for (; *after_dashes; after_dashes++)
        if (!take_operand(&parser, *after_dashes, error))
            return false;
    return true;
}

char **cli_parse_up_to_command(const struct cli_syntax *syntax, char **words, struct error *error)
{
    return take_options(&(struct parser){.syntax = syntax}, "+:", words, error);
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
        if (*index > 0)
            fputs(choices[*index + 1] ? ", " : " or ", list.stream);
        fputs(choices[*index], list.stream);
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
