#include "audit/policy/job.h"

enum {
    NAME_SIZE_MAX = 22,
};

/* Arrays, not pointers: a table of pointers would have to be relocated in every process. */
static const struct {
    char text[NAME_SIZE_MAX];
    unsigned char size;
} names[] = {
#define AS_NAME(name) {#name, sizeof #name - 1},
    JOB_VARIABLES(AS_NAME)
#undef AS_NAME
};

/* The outermost scheduler comes first: Flux often runs inside another's job. */
#define AS_MEMBER(name, ...) unsigned char name;
#define OF_SLURM(name, slurm, pbs, lsf, sge) JOB_##slurm,
#define OF_PBS(name, slurm, pbs, lsf, sge) JOB_##pbs,
#define OF_LSF(name, slurm, pbs, lsf, sge) JOB_##lsf,
#define OF_SGE(name, slurm, pbs, lsf, sge) JOB_##sge,
#define OF_FLUX(...) JOB_NONE,
static const struct scheduler {
    unsigned char id;
    JOB_FIELDS(AS_MEMBER)
} schedulers[] = {
    {JOB_SLURM_JOB_ID, JOB_FIELDS(OF_SLURM)}, {JOB_PBS_JOBID, JOB_FIELDS(OF_PBS)},
    {JOB_LSB_JOBID, JOB_FIELDS(OF_LSF)},      {JOB_JOB_ID, JOB_FIELDS(OF_SGE)},
    {JOB_FLUX_JOB_ID, JOB_FIELDS(OF_FLUX)},
};

/* The MPI launcher's word outranks the scheduler's. */
static const unsigned char ranks[] = {
    JOB_OMPI_COMM_WORLD_RANK, JOB_MV2_COMM_WORLD_RANK, JOB_PMI_RANK,           JOB_PMIX_RANK,
    JOB_PALS_RANKID,          JOB_ALPS_APP_PE,         JOB_JSM_NAMESPACE_RANK, JOB_FLUX_TASK_RANK,
    JOB_SLURM_PROCID,
};

struct span job_variable_name(enum job_variable variable)
{
    return (struct span){names[variable].text, names[variable].size};
}

static unsigned find_variable(struct span name)
{
    unsigned variable = 0;
    while (variable < JOB_VARIABLE_COUNT && !span_equals(job_variable_name(variable), name))
        variable++;
    return variable;
}

static void set_variable(struct job_variables *variables, unsigned variable, struct span value)
{
    if (variable != JOB_NONE && !variables->values[variable].data)
        variables->values[variable] = span_head(value, JOB_VALUE_SIZE_MAX);
}

void job_variables_add(struct job_variables *variables, struct span entry)
{
    struct span name = span_take_until(&entry, '=');
    set_variable(variables, find_variable(name), entry);
}

/* Looks at three bytes, which is enough to pass over nearly all other variables. */
static bool may_be_job_variable(const char *entry)
{
    if (!entry[0] || !entry[1])
        return false;
#define BIT(text) (UINT64_C(1) << ((unsigned char)((text)[0] * 3 + (text)[1] * 5 + (text)[2]) % 64))
#define OR_BIT(name) | BIT(#name)
    return BIT(entry) & (0 JOB_VARIABLES(OR_BIT));
#undef OR_BIT
#undef BIT
}

void job_variables_scan(struct job_variables *variables, char **environment)
{
    for (; *environment; environment++) {
        if (!may_be_job_variable(*environment))
            continue;
        struct span name = entry_name(*environment);
        unsigned variable = find_variable(name);
        if (variable != JOB_NONE && name.data[name.size])
            set_variable(variables, variable, span_of(name.data + name.size + 1));
    }
}

static struct span value_of(const struct job_variables *variables, unsigned variable)
{
    return variable == JOB_NONE ? NO_SPAN : variables->values[variable];
}

/* JOB_ID and QUEUE are names that anyone might use, so they count only beside SGE's own. */
static bool is_stray(const struct job_variables *variables, unsigned variable)
{
    return (variable == JOB_JOB_ID || variable == JOB_QUEUE) &&
           !variables->values[JOB_SGE_TASK_ID].size && !variables->values[JOB_SGE_ACCOUNT].size;
}

void job_variables_put(const struct job_variables *variables, struct writer *writer)
{
    for (unsigned variable = 0; variable < JOB_VARIABLE_COUNT; variable++) {
        if (!variables->values[variable].size || is_stray(variables, variable))
            continue;
        size_t field = field_open(writer, FIELD_JOB_VARIABLE);
        writer_append(writer, job_variable_name(variable));
        writer_append(writer, SPAN("="));
        writer_append(writer, variables->values[variable]);
        field_close(writer, field);
    }
}

static bool means_yes(struct span value)
{
    return value.size && !span_equals(value, SPAN("0")) && !span_equals(value, SPAN("no"));
}

struct job job_interpret(const struct job_variables *variables)
{
    struct job job = {.modules = variables->values[JOB_LOADEDMODULES]};
    for (size_t i = 0; i < COUNT_OF(schedulers) && !job.id.size; i++) {
        const struct scheduler *scheduler = &schedulers[i];
        if (!variables->values[scheduler->id].size || is_stray(variables, scheduler->id))
            continue;
        job.id = value_of(variables, scheduler->id);
#define READ_FIELD(name, ...) job.name = value_of(variables, scheduler->name);
        JOB_FIELDS(READ_FIELD)
    }
    if (span_equals(job.step, SPAN("undefined"))) /* SGE, outside an array */
        job.step = NO_SPAN;
    for (size_t i = 0; i < COUNT_OF(ranks) && !job.rank.size; i++)
        job.rank = variables->values[ranks[i]];
    /* Slurm's task may be the whole of what an MPI launcher then divides. */
    struct span threads = variables->values[JOB_OMP_NUM_THREADS];
    bool is_slurms = job.rank.data == variables->values[JOB_SLURM_PROCID].data || job.step.size;
    job.cores = variables->values[JOB_SLURM_CPUS_PER_TASK];
    if (!job.cores.size || (threads.size && !is_slurms))
        job.cores = threads;
    job.step_cores = variables->values[JOB_SLURM_CPUS_ON_NODE];
    job.in_container = variables->values[JOB_APPTAINER_CONTAINER].size ||
                       variables->values[JOB_SINGULARITY_CONTAINER].size ||
                       means_yes(variables->values[JOB_LIBCENSUS_CONTAINER]);
    job.opted_out = means_yes(variables->values[JOB_LIBCENSUS_OPT_OUT]);
    return job;
}

bool job_is_launch(const struct job *job)
{
    uint64_t rank;
    return !span_to_number(job->rank, &rank) || rank == 0;
}

uint64_t job_run_key(const struct job *job, struct span host, uint64_t program_hash)
{
    uint64_t key = record_hash(host, program_hash + job->in_container);
    return record_hash(job->step, record_hash(job->id, key));
}
