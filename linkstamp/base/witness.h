/*
 * A process that tells whether a signal was sent to all of a job, as by a scheduler, or to us
 * alone. The signal itself does not say. Some programs checkpoint at the first, and abort at a
 * second.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid;
    int socket;
};

/* If it cannot start, it sees nothing. */
struct witness witness_start(void);

/* Whether it has got the same signal from the same sender, or does within a moment. */
bool witness_has_seen(const struct witness *witness, const siginfo_t *sent);

void witness_release(struct witness *witness);
