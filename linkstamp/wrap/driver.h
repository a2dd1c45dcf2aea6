/* The compiler that called the linker, as /proc shows it. */
#pragma once

#include <sys/types.h>

#include "linkstamp/base/memory.h"

#define CLANG_DRIVERS "clang* *-clang* amdclang* flang* amdflang* icx icpx ifx"

/* Start from all zero. */
struct driver {
    char *path;
    struct strings words;
};

/* The program that a process runs, for the caller to free; or NULL. */
char *process_program(pid_t process);
void process_words(pid_t process, struct strings *words);

/* `parent` started the wrapper. False if it is no compiler, as where make runs `ld` itself. */
bool driver_find(struct driver *driver, pid_t parent);
void driver_release(struct driver *driver);
