/*
 * A process that examines files for the collector. A thread would not do: one that waits for a file
 * server can keep its whole process from ending.
 */
#pragma once

#include "schema/libcensus/catalog/examine.h"

/* In memory that both processes share. */
struct helper_progress {
    size_t path_size; /* of the part of the path that it is looking at */
    bool is_at_image; /* then that is the image's path */
    bool is_naming;
};

struct helper {
    pid_t pid; /* 0 where there is none */
    int socket;
    volatile struct helper_progress *progress;
};

bool helper_start(struct helper *helper);

/* These two are false if the process has died. Call the second once `socket` can be read. */
bool helper_ask(const struct helper *helper, const struct file_use *use);
bool helper_take_answer(const struct helper *helper, struct findings *findings);

/* Makes it forget what may change between passes. */
void helper_end_pass(const struct helper *helper);

/* One that hangs is not waited for. */
void helper_stop(struct helper *helper, bool is_hung);
