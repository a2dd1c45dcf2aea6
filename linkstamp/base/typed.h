/* Text files as people save them. */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

/* The bytes of a file or pipe that a user has named, for the caller to free. */
char *typed_bytes_read(const char *path, unsigned mebibytes_max, size_t *size, struct error *error);

/*
 * The same as UTF-8, with LF line ends and no byte order mark. The file may be UTF-8, Windows-1252,
 * or UTF-16 with its byte order mark.
 */
char *typed_text_read(const char *path, unsigned mebibytes_max, struct error *error);

/* Takes a line off such text, without its comment and the blanks around it. */
struct span typed_next_line(struct span *text);
