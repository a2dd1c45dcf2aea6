/* The objects on the linker's command line: what they define, lack and call. */
#pragma once

#include "linkstamp/elf/calls.h"
#include "linkstamp/wrap/arguments.h"

/* Start from all zero. */
struct own_code {
    struct name_table defined;
    struct strings lacking; /* what pulls members out of archives */
    struct calls calls;     /* not those of the start files */
    bool has_lto;
};

void own_code_read(struct own_code *code, const struct link_request *request,
                   struct effort *effort);
