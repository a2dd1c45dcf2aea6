#include "schema/libcensus/inspect/per_rank.h"

#include <string.h>

#include "linkstamp/launch/launchers.h"

static bool spans_nodes(void)
{
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    return (nodes && strcmp(nodes, "1") != 0) || getenv("PBS_NODEFILE") || getenv("LSB_HOSTS") ||
           getenv("PE_HOSTFILE");
}

/* How many words come before ours. */
static size_t place_of_own(char **command)
{
    struct span name = span_basename(span_of(command[0]));
    const struct launcher *launcher = launcher_named(name);
    if (!launcher || !(span_ends_with(name, SPAN("srun")) || spans_nodes()))
        return 0;
    struct launch launch;
    char *const *rest = launcher_read_part(launcher, command + 1, &launch);
    AUTO_FREE char *program = launch.program;
    return program && !*rest ? (size_t)(launch.arguments - command) : 0;
}

bool per_rank_is_needed(char **command)
{
    return place_of_own(command) > 0;
}

void per_rank_insert(char **command, const char *const *own, struct strings *joined)
{
    size_t place = place_of_own(command);
    for (size_t i = 0; command[i]; i++) {
        for (; i == place && *own; own++)
            strings_add(joined, span_of(*own));
        strings_add(joined, span_of(command[i]));
    }
}
