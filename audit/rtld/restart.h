/*
 * Starts the program again, for the TLS guard, and then hides that it did.
 * The two restart functions return only if they cannot help.
 */
#pragma once

#include <link.h>

#include "audit/base/span.h"

/* Call first of all. After a restart, puts the environment, comm and AT_EXECFN back. */
void restart_undo(void);

/* True after restart_without_auditor: this copy was preloaded, and gets no audit calls. */
bool restart_is_preloaded(void);

/* The bytes of static TLS that earlier restarts added. */
size_t restart_added_tls(void);

/* The value of glibc.rtld.optional_static_tls in force. */
RARE size_t restart_optional_tls(void);

/* Restarts with `added` bytes more than the user's own setting gives. */
RARE void restart_with_more_tls(const struct link_map *main_map, size_t added);

/* Restarts with LD_AUDIT hidden and this library preloaded, which puts it back for children. */
RARE void restart_without_auditor(const struct link_map *main_map);
