/*
 * What a process adds beyond its libraries, where a rule or `libcensus run` asks for it: the
 * functions that it binds and calls, and the points that it reaches. Only for 64-bit programs.
 */
#pragma once

#include <link.h>

#include "audit/policy/policy.h"

/*
 * Call in the constructor. Unless the process is to be detailed, it takes la_symbind64 and
 * la_objclose out of our symbol table before the loader looks, so that binding stays as it was.
 */
void detail_offer(bool is_wanted);

/* Call before the first library is relocated. The policy's spans must stay valid. */
RARE void detail_start(const struct policy *policy);

/* Its number in the tables; 0 if its functions are of no interest. */
RARE uint32_t detail_number_library(const struct link_map *map);

/* The result for la_objopen. It may replace the cookie of a library. */
RARE unsigned detail_note_object(const struct link_map *map, bool is_main, uintptr_t *cookie);

/* Where a call is to go; `cookie` is its library's. It makes no system call, and takes no lock. */
uintptr_t detail_bind(uintptr_t address, const char *name, const uintptr_t *cookie, unsigned flags);

/* The same for a symbol that the timer wants, whoever may come to refer to it. */
RARE uintptr_t detail_bind_in_advance(uintptr_t address, struct span name, uint32_t library);

RARE void detail_note_close(const uintptr_t *cookie);
