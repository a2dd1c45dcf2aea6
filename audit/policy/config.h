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

/* Where a setting may stand. */
enum config_place {
    PLACE_SITE,
    PLACE_BOTH,       /* in [site] as the default, and in a [rule] as what it gives */
    PLACE_WITH_LEVEL, /* in both, but it counts only beside a level */
    PLACE_CONDITION,  /* of a rule */
};

/* What it takes. */
enum config_value {
    VALUE_ON_OFF,
    VALUE_YES_NO,
    VALUE_LEVEL,
    VALUE_ARGUMENTS,
    VALUE_MILLISECONDS,
    VALUE_PATH,
    VALUE_TEXT,
    VALUE_WORDS, /* this and the rest are lists of patterns */
    VALUE_WORDS_OR_NONE,
    VALUE_NAMES, /* which may hold blanks, between quotes */
    VALUE_NAMES_OR_NONE,
};

/* Every setting. The conditions stand last, since they are most of a file and the search starts
 * there. */
/* clang-format off */
#define CONFIG_KEYS(X) \
    X(TRACKING,         "tracking",         PLACE_SITE,       VALUE_ON_OFF) \
    X(OPT_OUT,          "opt_out",          PLACE_SITE,       VALUE_YES_NO) \
    X(SPOOL,            "spool",            PLACE_SITE,       VALUE_PATH) \
    X(DATABASE,         "database",         PLACE_SITE,       VALUE_TEXT) \
    X(CLUSTER,          "cluster",          PLACE_SITE,       VALUE_TEXT) \
    X(ENVIRONMENT,      "environment",      PLACE_SITE,       VALUE_WORDS_OR_NONE) \
    X(LAUNCHERS,        "launchers",        PLACE_SITE,       VALUE_WORDS_OR_NONE) \
    X(TRACK_APPTAINER,  "track_apptainer",  PLACE_SITE,       VALUE_YES_NO) \
    X(LINK_BUDGET,      "link_budget",      PLACE_SITE,       VALUE_MILLISECONDS) \
    X(TRACE_STORE,      "trace_store",      PLACE_SITE,       VALUE_PATH) \
    X(STACKS_LAUNCHER,  "stacks_launcher",  PLACE_SITE,       VALUE_PATH) \
    X(LEVEL,            "level",            PLACE_BOTH,       VALUE_LEVEL) \
    X(ARGUMENTS,        "arguments",        PLACE_BOTH,       VALUE_ARGUMENTS) \
    X(STAMP,            "stamp",            PLACE_BOTH,       VALUE_YES_NO) \
    X(LIBRARIES,        "libraries",        PLACE_WITH_LEVEL, VALUE_NAMES) \
    X(FUNCTIONS,        "functions",        PLACE_WITH_LEVEL, VALUE_WORDS) \
    X(COUNT_POINTS,     "count_points",     PLACE_BOTH,       VALUE_NAMES_OR_NONE) \
    X(SUMMARIZE_POINTS, "summarize_points", PLACE_BOTH,       VALUE_NAMES_OR_NONE) \
    X(EXECUTABLE,       "executable",       PLACE_CONDITION,  VALUE_NAMES) \
    X(USER,             "user",             PLACE_CONDITION,  VALUE_WORDS) \
    X(GROUP,            "group",            PLACE_CONDITION,  VALUE_WORDS) \
    X(HOST,             "host",             PLACE_CONDITION,  VALUE_WORDS) \
    X(ACCOUNT,          "account",          PLACE_CONDITION,  VALUE_WORDS) \
    X(QUEUE,            "queue",            PLACE_CONDITION,  VALUE_WORDS) \
    X(IN_JOB,           "in_job",           PLACE_CONDITION,  VALUE_YES_NO)
/* clang-format on */

enum config_key {
#define AS_ENUMERATOR(key, ...) CONFIG_##key,
    CONFIG_KEYS(AS_ENUMERATOR)
#undef AS_ENUMERATOR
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
    /* A bool, number, policy_level or policy_arguments, for the keys that take one. */
    unsigned choice;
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

/* These four take only the keys of CONFIG_KEYS. */
enum config_place config_key_place(enum config_key key);
enum config_value config_key_value(enum config_key key);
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
