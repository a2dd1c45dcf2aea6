/* A seccomp filter that a program installs may kill it for a system call of ours. */
#pragma once

#include "audit/base/span.h"

enum {
    SANDBOX_STATUS_SIZE = 64 << 10
};

/* Notes the filters that the process started with. */
void sandbox_remember(void);

/*
 * Reads the calling thread's status, with only the system calls that dlopen makes.
 * `buffer` has SANDBOX_STATUS_SIZE bytes. The result is empty unless it shows that the filters are
 * those of the start.
 */
struct span sandbox_status_if_unchanged(char *buffer);

/* The number after "\nName:" in a status. */
bool sandbox_status_number(struct span status, struct span label, uint64_t *number);
