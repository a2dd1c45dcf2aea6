/* The one parser of the configuration file. docs/configuration.md describes the file. */
#pragma once

#include "audit/base/span.h"

#define CONFIG_DEFAULT "/etc/libcensus.conf"
#define CONFIG_VARIABLE "LIBCENSUS_CONFIG"
#define STAMP_VARIABLE "LIBCENSUS_STAMP"

/* From `libcensus run`: patterns for the functions to count, and a folder for the counts. */
#define COUNT_VARIABLE "LIBCENSUS_COUNT"
#define COUNT_SPOOL_VARIABLE "LIBCENSUS_COUNT_SPOOL"

enum {
    CONFIG_SIZE_MAX = 64 << 10,
    LINK_BUDGET_DEFAULT = 2000, /* milliseconds */
    LINK_BUDGET_MAX = 10000,
};

enum config_key {
    /* Only in [site]. */
    CONFIG_TRACKING,
    CONFIG_OPT_OUT,
    CONFIG_SPOOL,
    CONFIG_DATABASE,
    CONFIG_CLUSTER,
    CONFIG_ENVIRONMENT,
    CONFIG_LAUNCHERS,
    CONFIG_LINK_BUDGET,
    CONFIG_TRACE_STORE,
    /* In [site] as the default, and in a [rule] as what it gives. */
    CONFIG_LEVEL,
    CONFIG_ARGUMENTS,
    CONFIG_STAMP,
    CONFIG_LIBRARIES,
    CONFIG_FUNCTIONS,
    CONFIG_COUNT_POINTS,
    CONFIG_SUMMARIZE_POINTS,
    /* A rule's conditions. */
    CONFIG_EXECUTABLE,
    CONFIG_USER,
    CONFIG_GROUP,
    CONFIG_HOST,
    CONFIG_ACCOUNT,
    CONFIG_QUEUE,
    CONFIG_IN_JOB,
    CONFIG_KEY_COUNT,

    CONFIG_SECTION = CONFIG_KEY_COUNT, /* a line in brackets */
    CONFIG_UNKNOWN,
};

enum config_section {
    CONFIG_IN_SITE, /* also what stands before any section */
    CONFIG_IN_RULE,
    CONFIG_IN_UNKNOWN,
};

enum config_problem {
    CONFIG_FINE,
    CONFIG_NOT_A_SETTING,
    CONFIG_UNKNOWN_SECTION,
    CONFIG_UNKNOWN_KEY,
    CONFIG_WRONG_SECTION,
    CONFIG_REPEATED,
    CONFIG_BAD_VALUE,
};

/* Each records all that those before it do. */
enum policy_level {
    LEVEL_OFF,
    LEVEL_LIBRARIES,
    LEVEL_EXIT,
    LEVEL_BINDINGS,
    LEVEL_CALLS,
};

enum policy_arguments {
    ARGUMENTS_NONE,
    ARGUMENTS_REDACTED,
    ARGUMENTS_WHOLE,
};

/* One line that is neither blank nor a comment. */
struct config_entry {
    unsigned line;
    enum config_section section;
    enum config_key key;
    enum config_problem problem;
    struct span name; /* as typed; all of a line that is no setting */
    struct span value;
    unsigned
        choice; /* a bool, number, policy_level or policy_arguments, for the keys that take one */
};

/* Start with `rest` as the file's text and all else zero. */
struct config_cursor {
    struct span rest;
    unsigned line;
    enum config_section section;
    uint32_t site_keys_seen;
    uint32_t rule_keys_seen;
};

bool config_next(struct config_cursor *cursor, struct config_entry *entry);

/* Passes over the rest of a section without reading it. Line numbers are wrong from then on. */
void config_skip_section(struct config_cursor *cursor);

struct span config_key_name(enum config_key key);
bool config_key_belongs(enum config_key key, enum config_section section);

/* The usual word for an entry's choice; empty if its key takes none. */
struct span config_choice_name(const struct config_entry *entry);

/* The file to read in this environment. */
const char *config_path(char **environment);

/*
 * Reads the file. Returns its size or a negated errno: -EFBIG past the limit, -EILSEQ for UTF-16,
 * and -ENOBUFS if it may be longer than the buffer, which CONFIG_SIZE_MAX + 1 bytes rule out.
 */
long config_read(const char *path, char *buffer, size_t capacity);
