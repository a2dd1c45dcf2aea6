/* Writes events to a thread's ring. Where that is full, the thread waits for the recorder. */
#pragma once

#include "audit/timer/state.h"

#define WORDS_OF(variable) (const uint64_t *)&(variable), sizeof(variable) / WORD_SIZE

RARE void events_prepare(struct thread *thread);

void event_put(struct thread *thread, enum event_kind kind, uint64_t ticks, uint32_t subject,
               const uint64_t *words, size_t word_count);

/* Adds one for each floating-point exception whose flag was raised since the last call. */
void events_put_float_flags(struct thread *thread, uint64_t ticks);
