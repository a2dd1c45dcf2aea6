/* The time that reading may take, and the list of what was left unread. */
#pragma once

#include "audit/record/writer.h"
#include "linkstamp/base/memory.h"

struct effort {
    bool is_limited;
    unsigned budget; /* milliseconds */
    int start;       /* a descriptor: the budget runs from when that can be read */
    uint64_t deadline;
    struct strings unread;
};

/* Whether the budget has yet to start, so that nobody waits for what is done now. */
bool effort_is_free(const struct effort *effort);

/* If the time is up, this also notes `part` as unread. */
bool effort_is_spent(struct effort *effort, const char *part);

/* Starts the budget now, unless it is running. */
void effort_start(struct effort *effort);

void effort_note_unread(struct effort *effort, const char *part, const char *cause);
void effort_put_unread(struct effort *effort, struct writer *writer);
void effort_release(struct effort *effort);
