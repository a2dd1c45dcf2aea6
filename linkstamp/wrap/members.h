/* Works out which members of which archives are in an output, and how sure that is. */
#pragma once

#include "linkstamp/elf/binary.h"
#include "linkstamp/wrap/inputs.h"
#include "linkstamp/wrap/own_code.h"

/* All that is known of a link that succeeded. */
struct findings {
    const struct link_request *request;
    const char *directory;
    const struct binary *output;
    struct inputs *inputs;
    struct own_code *code;
    struct effort *effort;
    struct name_table output_symbols; /* empty unless they are needed */
    bool knows_survivors;             /* code was collected, and the symbols show what is left */
    struct strings opened_as; /* the paths that led to its libraries through symbolic links */
};

/* Opens the archives, and fills in their `is_taken` and `evidence`. */
void members_find(struct findings *findings);

/* After members_find: whether code other than libc's refers to dlopen or dlmopen. */
bool members_refer_to_dlopen(const struct findings *findings);

/* infer.c: marks the members that a linker must have taken without naming them. */
void members_infer(struct findings *findings);
