/* The records of one process. */
#pragma once

#include <link.h>

#include "audit/policy/policy.h"
#include "audit/record/writer.h"

/* Reads the policy, which then stays; NULL if there is no memory for that. Call once, first. */
const struct policy *run_decide(void);

/*
 * Records the program and its start-up libraries. Call once, before any of the program's code.
 * `flags` are the record's.
 */
void run_start(const struct link_map *main_map, unsigned flags);

enum policy_level run_level(void);

RARE struct span run_executable(void);

/* Records `first` and the objects after it in its list. The loader's lock must be held. */
RARE void run_loaded(const struct link_map *first);

/* The same for a package that an interpreter has imported. */
RARE void run_imported(struct span path);

/* Starts a later record: one that names its run, and so loads without the first. */
struct writer run_begin_record(char *buffer, size_t capacity, enum record_kind kind);
void run_append_record(struct writer *writer);

/* Where another process is to append a later record; empty if none is to be. */
RARE struct span run_spool(void);
