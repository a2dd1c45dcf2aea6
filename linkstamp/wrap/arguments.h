/* Reads a copy of GNU ld's command line. The linker itself always gets the original. */
#pragma once

#include "linkstamp/base/memory.h"

/* Of the start files, the one that every hosted program and shared library has. */
#define CRT_OBJECT "crti.o"

struct link_request {
    struct strings words; /* with response files expanded; the pointers below point in here */
    const char *output;
    const char *emulation;
    const char *crt_object;
    const char *gcc_object; /* crtbegin.o or its like */
    const char *flavor;     /* of lld */
    const char *map_file;
    const char *dependency_file;
    unsigned trace_level; /* of the user's own -t and --verbose */
    const char **inputs;  /* the files that are named outright */
    size_t input_count;
    struct strings whole_archives;   /* the file names under --whole-archive */
    struct strings static_libraries; /* the file names that -l asks for under -static */
    struct strings folders;          /* of -L */

    bool is_query;       /* --version and the like, or nothing to link */
    bool is_relocatable; /* -r */
    bool is_unsure;      /* something was not understood, so nothing may be added */
    bool is_wrapped;     /* a wrapper of ours has added its objects already */
    bool has_trace_option;
    bool is_verbose;
    bool prints_files; /* a map or the like goes to stdout, where it would pass for a trace */
    bool is_shared;
    bool is_static; /* libc is taken as an archive */
    bool has_libc;
    bool has_own_layout; /* a linker script, or options that place sections */
    bool collects_garbage;
    bool drops_symbols;
};

void link_request_parse(struct link_request *request, char *const *arguments);
void link_request_release(struct link_request *request);

/* An ordinary program or library, which can take our objects if its crt object is native. */
bool link_request_is_hosted(const struct link_request *request);

/* Copies the words, with each @file's in its place. False if one could not be read. */
bool expand_response_files(char *const *words, struct strings *expanded);

/* Splits the text of a response file as libiberty does. */
void split_response(struct span text, struct strings *words);
