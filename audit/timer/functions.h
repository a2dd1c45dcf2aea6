/* Which of a program's functions the timer binds, and in which role. See audit/record/timer.h. */
#pragma once

#include "audit/record/timer.h"

struct symbol_wish functions_note_symbol(struct span symbol, uintptr_t address);
enum timer_interest functions_interest_in(struct span symbol, uintptr_t address);
bool functions_may_miss(struct span symbol);
void functions_note_pointer(struct span symbol);
bool functions_bind(uint32_t number, struct span symbol, uintptr_t address);
