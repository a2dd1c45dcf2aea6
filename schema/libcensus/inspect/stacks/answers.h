/*
 * How a node's stacks travel through a launcher. That mixes the lines of all nodes, may put a label
 * before each, and breaks long ones. So they go in short lines, each with the sender's name.
 */
#pragma once

#include "schema/libcensus/inspect/stacks/merged.h"

/* On a node: call the first at once, so that it is known to have started. */
void answer_begin(void);
void answer_send(struct merged *merged);

/* Start from all zero, but for `merged`. */
struct answers {
    struct merged *merged;
    struct map senders;
    struct map nodes; /* struct node_answer, by name */
};

struct node_answer {
    char *name;
    bool is_merged; /* else it has only started */
};

/* Merges each node's stacks once, when they are complete. False for a line of the launcher's own.
 */
bool answers_take_line(struct answers *answers, struct span line);

void answers_release(struct answers *answers);
