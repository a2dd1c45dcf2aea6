/*
 * The files that a site types or saves for the catalogue. Each reader writes the rows of its table
 * for COPY, or names the line and the cause.
 */
#pragma once

#include <stdio.h>

#include "linkstamp/base/error.h"

enum {
    LIST_MEBIBYTES_MAX = 16
};

/* Lines like "/opt/apps/{package}/{version}", or "/opt/vendor = name/version". */
bool patterns_read(const char *path, FILE *rows, struct error *error);

/* Users' names, and @group for a group's members. */
bool staff_read(const char *path, FILE *rows, struct error *error);

/* CSV with an account and its field of science. */
bool accounts_read(const char *path, FILE *rows, struct error *error);

/* Lines like "site_directories += /gpfs/stack". The database checks their names and patterns. */
bool conventions_read(const char *path, FILE *rows, struct error *error);
