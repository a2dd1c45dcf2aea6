/* A fatal signal in words. */
#pragma once

#include "audit/record/stack_request.h"

/* Such as "SIGFPE (division by zero)", for the caller to free. */
char *signal_text(const struct stack_request *request, uint64_t stack_pointer);
