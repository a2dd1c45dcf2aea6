/* What the kernel handed to this process. Valid only until the program's own code runs. */
#pragma once

#include <link.h>

#include "audit/base/span.h"

#define AUDIT_VARIABLE "LD_AUDIT"

#ifdef __LP64__
#define CAN_BE_DETAILED true
#else
#define CAN_BE_DETAILED false
#endif

struct process {
    char **arguments;
    char **environment;
    size_t environment_count;
    ElfW(auxv_t) * auxv;
    bool is_counted; /* by `libcensus run` */
    bool has_backtraces;
};

extern struct process process;

void process_init(char **arguments, char **environment);

/* The auxiliary vector's entry of this type, or NULL. */
ElfW(auxv_t) * process_auxv_entry(unsigned long type);

/* Its value, or 0. */
uintptr_t process_auxv(unsigned long type);

/* The name that was given to execve. */
static inline const char *process_exec_name(void)
{
    return (const char *)process_auxv(AT_EXECFN);
}

/* Whether that names a "#!" script. It reads the file. */
RARE bool process_is_script(void);

/* True under `ld.so ./program`. */
static inline bool process_ran_through_loader(void)
{
    return process_auxv(AT_BASE) == 0;
}

/* Like realpath, into SYS_PATH_MAX bytes. It needs /proc; the result is empty where it fails. */
struct span process_real_path(const char *path, char *buffer);

/* Whether an item of LD_AUDIT's list names a libcensus auditor. */
bool process_is_own_auditor(struct span list, struct span item);

/* Writes such an item as a path that can be opened, and returns the address after it. */
char *process_write_auditor_path(char *to, struct span item);

/* Takes an entry out of the environment. */
void process_unset(char **entry);

/* Our item of LD_AUDIT; or empty. */
RARE struct span process_own_auditor(void);

/* Writes the path of a file in our lib/libcensus, without a NUL; nothing if that is unknown. */
RARE void process_write_companion_path(char *to, struct span name);

/* Takes us out of LD_AUDIT, for the children. False if we were not in it. */
RARE bool process_hide_auditor(void);
