/* Answers a process that has got a fatal signal, or asks for its own stack. */
#pragma once

#include "linkstamp/base/error.h"

/* `address` is that of its struct stack_request, in decimal. */
bool request_answer(const char *address, struct error *error);
