/* The files and sizes of POSIX reads and writes, for a trace. */
#pragma once

#include "audit/timer/state.h"

/* 0 for any other function. */
uint8_t io_variant(struct span symbol);

/* False if the call is to have no file. Else call io_put_begin once its frame is open. */
bool io_begin(struct thread *thread, struct frame *frame, struct call *call);
void io_put_begin(struct thread *thread, const struct frame *frame);
void io_end(struct thread *thread, const struct frame *frame, int64_t result, uint64_t now);
