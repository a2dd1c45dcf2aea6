/* Tells the recorder of each block of memory and the site that asked for it, for --by-data. */
#pragma once

#include "audit/timer/state.h"

/* 0 for any other function. */
uint8_t allocation_variant(struct span symbol);

/* False if its return is not needed. */
bool allocation_begin(struct thread *thread, struct frame *frame, struct call *call);
void allocation_end(struct thread *thread, const struct frame *frame, uint64_t result,
                    uint64_t now);
