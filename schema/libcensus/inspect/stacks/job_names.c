#include "schema/libcensus/inspect/stacks/job_names.h"

void job_names_list(const struct job *job, struct strings *names)
{
    if (!job->id.size)
        return;
    strings_add(names, job->id);
    for (size_t size = 1; size < job->id.size; size++)
        if (job->id.data[size] == '.')
            strings_add(names, span_head(job->id, size));
    AUTO_FREE char *id = span_to_string(job->id);
    AUTO_FREE char *step = format("%s.%.*s", id, SPAN_ARGUMENTS(job->step));
    AUTO_FREE char *index = format("%s[%.*s]", id, SPAN_ARGUMENTS(job->step));
    AUTO_FREE char *task =
        format("%.*s_%.*s", SPAN_ARGUMENTS(job->array_id), SPAN_ARGUMENTS(job->array_task));
    strings_add(names, span_of(step));
    strings_add(names, span_of(index));
    strings_add(names, span_of(task));
}
