/* Text files as people save them. */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

/*
 * The file as UTF-8 with LF line ends and no byte order mark, for the caller to free. It may be
 * UTF-8, UTF-16 or Windows-1252, and a pipe too.
 */
char *typed_text_read(const char *path, unsigned mebibytes_max, struct error *error);

/* Takes a line off such text, without its comment and the blanks around it. */
struct span typed_next_line(struct span *text);
