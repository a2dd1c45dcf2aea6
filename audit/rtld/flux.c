#include "audit/rtld/flux.h"

#include "audit/base/sys.h"
#include "audit/policy/job.h"
#include "audit/rtld/process.h"

enum {
    ENTRY_SIZE_MAX = 4096
};

static struct span value_of(struct span name)
{
    return span_of(environment_value(process.environment, name));
}

/* The auditor cannot add a variable, so it takes the place of one of its own that says nothing. */
static char **free_slot(void)
{
    char **slot = environment_slot(process.environment, SPAN(OUTER_JOB_VARIABLE));
    if (slot || !span_equals(value_of(SPAN(CONTAINER_VARIABLE)), SPAN("no")))
        return slot;
    return environment_slot(process.environment, SPAN(CONTAINER_VARIABLE));
}

RARE static void note_outer_job(void)
{
    char **slot = free_slot();
    struct span id = value_of(SPAN("SLURM_JOB_ID"));
    if (!slot || !id.size)
        return;
    /* The memory is zero, so what is left of it ends the entry. */
    struct writer entry = {.data = sys_map(ENTRY_SIZE_MAX), .capacity = ENTRY_SIZE_MAX - 1};
    if (!entry.data)
        return;
    writer_append(&entry, SPAN(OUTER_JOB_VARIABLE "="));
    writer_append(&entry, id);
    writer_append(&entry, SPAN(":"));
    writer_append(&entry, value_of(SPAN("SLURM_CPUS_ON_NODE")));
    writer_append(&entry, SPAN(":"));
    writer_append(&entry, value_of(SPAN("SLURM_JOB_ACCOUNT")));
    writer_append(&entry, SPAN(":"));
    writer_append(&entry, value_of(SPAN("SLURM_JOB_PARTITION")));
    if (!entry.overflowed)
        *slot = entry.data;
}

void flux_prepare(struct span executable)
{
    if (span_ends_with(executable, SPAN("/flux-broker")))
        note_outer_job();
}
