/* The command lines of libcensus and linkstamp: subcommands, options and operands. */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

struct subcommand {
    const char *name;
    const char *summary;
    const char *help;
    /* `words` are those after the name, and end with NULL. */
    bool (*run)(char **words, struct error *error);
};

/* All of a program's main. `commands` ends with NULL. */
int cli_main(const char *purpose, const struct subcommand *const *commands, char **arguments);

/* Make one with the macros below. A value is given as --name VALUE or --name=VALUE. */
struct cli_option {
    const char *name;
    bool *flag;
    const char **value;     /* the last that is given */
    struct strings *values; /* each that is given */
    bool takes_operands;    /* those that follow it are values too */
};

#define OPTION_FLAG(text, place) ((struct cli_option){.name = (text), .flag = (place)})
#define OPTION_VALUE(text, place) ((struct cli_option){.name = (text), .value = (place)})
#define OPTION_VALUES(text, place) ((struct cli_option){.name = (text), .values = (place)})

struct cli_syntax {
    const char *command;
    const struct cli_option *options; /* ends with an entry of NULLs; may be NULL */
    const char **operands;            /* filled in order; the rest keep their values */
    size_t operands_max;
};

/* `words` must be a tail of argv, since getopt_long takes the word before them for the program. */
bool cli_parse(const struct cli_syntax *syntax, char **words, struct error *error);

/* The same, but the first operand ends the options. Returns the words from there on, or NULL. */
char **cli_parse_up_to_command(const struct cli_syntax *syntax, char **words, struct error *error);

/* Room for all of `words` as operands, and a NULL after them. It is the caller's to free. */
const char **cli_operand_room(char **words, size_t *operands_max);

/* Finds `word` among `choices`, which end with NULL. `what` names it in the error. */
bool cli_choose(const char *what, const char *word, const char *const *choices, size_t *index,
                struct error *error);

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A whole number from 1 to `most`. */
bool cli_count(const char *option, const char *word, uint64_t most, uint64_t *count,
               struct error *error);

/* Asks at a terminal whether to go ahead. Without a yes, it says that nothing was changed. */
bool cli_confirm(void);
