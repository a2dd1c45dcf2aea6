/* Infers from a binary's strings which well-known libraries are inside it. */
#pragma once

#include "linkstamp/signatures/signatures.h"

struct embedded {
    struct span package;
    struct span stem;    /* of the library's file, such as libz */
    const char *version; /* NULL unless exactly one shows */
};

/* Start from all zero. */
struct embedded_search {
    struct known_library *libraries;
    size_t library_count;
    struct signatures signatures;
    struct embedded *found; /* by the latest search */
    size_t count;
};

/* It passes over the libraries that the binary is or needs, and those with a file among `known`. */
void embedded_find(struct embedded_search *search, const struct binary *binary,
                   const struct strings *known);

/* Whether the table has a library of this name. */
bool embedded_is_known(struct span package);

void embedded_search_release(struct embedded_search *search);
