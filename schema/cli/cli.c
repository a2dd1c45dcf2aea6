#include "schema/cli/cli.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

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
    for (; *words; words++) {
        if ((*words)[0] != '-') {
            if (operands == syntax->operands_max)
                return FAIL_USAGE(error, "unexpected argument '%s'; see 'libcensus %s --help'",
                                  *words, syntax->command);
            syntax->operands[operands++] = *words;
            continue;
        }
        struct span name = entry_name(*words);
        const char *joined = name.data[name.size] ? name.data + name.size + 1 : NULL;
        const struct cli_option *option = find_option(syntax, name);
        if (!option)
            return FAIL_USAGE(error, "unknown option '%s'; see 'libcensus %s --help'", *words,
                              syntax->command);
        if (option->flag ? joined != NULL : !joined && !words[1])
            return FAIL_USAGE(error, "%s takes %s value; see 'libcensus %s --help'", option->name,
                              option->flag ? "no" : "a", syntax->command);
        if (option->flag)
            *option->flag = true;
        else
            *option->value = joined ? joined : *++words;
    }
    return true;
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
