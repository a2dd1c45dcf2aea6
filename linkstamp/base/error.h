/*
 * The one convention for errors. A function that can fail returns false or NULL, and fills the
 * caller's `struct error` with one line that names the thing, the cause and the way out.
 */
#pragma once

#include <stdbool.h>

enum {
    EXIT_USAGE = 2,
    ERROR_TEXT_SIZE = 2048,
};

/* Of a database that works, and has refused a statement. */
enum error_kind {
    ERROR_OTHER,
    ERROR_DATA,   /* it has refused these rows */
    ERROR_SCHEMA, /* it lacks a table, column or function */
    ERROR_LOCK,   /* another session was in the way */
};

struct error {
    char text[ERROR_TEXT_SIZE];
    bool is_usage; /* the command line was at fault */
    enum error_kind kind;
};

__attribute__((format(printf, 3, 4))) void error_set(struct error *error, bool is_usage,
                                                     const char *pattern, ...);

/* Both fill the error and are false: `return FAIL(error, ...)`. */
#define FAIL(error, ...) (error_set(error, false, __VA_ARGS__), false)
#define FAIL_USAGE(error, ...) (error_set(error, true, __VA_ARGS__), false)

/* For what does not stop the command. It prints "program: text" on stderr, safe for a terminal. */
__attribute__((format(printf, 1, 2))) void print_warning(const char *pattern, ...);

/* For the end of main: flushes stdout, prints any error and returns the exit status. */
int error_exit_status(bool succeeded, struct error *error);
