#include "audit/policy/job.h"

enum {
    NAME_SIZE_MAX = 24,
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

/* Flux is not among them, since it may run inside the job of any. */
#define AS_MEMBER(name, ...) unsigned char name;
#define OF_SLURM(name, slurm, pbs, lsf, sge) JOB_##slurm,
#define OF_PBS(name, slurm, pbs, lsf, sge) JOB_##pbs,
#define OF_LSF(name, slurm, pbs, lsf, sge) JOB_##lsf,
#define OF_SGE(name, slurm, pbs, lsf, sge) JOB_##sge,
static const struct scheduler {
    unsigned char id;
    unsigned char cores;
    JOB_FIELDS(AS_MEMBER)
} schedulers[] = {
    {JOB_SLURM_JOB_ID, JOB_SLURM_JOB_CPUS_PER_NODE, JOB_FIELDS(OF_SLURM)},
    {JOB_PBS_JOBID, JOB_PBS_NUM_PPN, JOB_FIELDS(OF_PBS)},
    {JOB_LSB_JOBID, JOB_LSB_DJOB_NUMPROC, JOB_FIELDS(OF_LSF)},
    {JOB_JOB_ID, JOB_NSLOTS, JOB_FIELDS(OF_SGE)},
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

void job_variables_finish(struct job_variables *variables)
{
    struct span outside = variables->values[JOB_LIBCENSUS_OUTSIDE];
    while (outside.size)
        job_variables_add(variables, span_take_until(&outside, *OUTSIDE_SEPARATOR));
    variables->values[JOB_LIBCENSUS_OUTSIDE] = NO_SPAN;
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
    job_variables_finish(variables);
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

static bool means_yes(struct span value)
{
    return value.size && !span_equals(value, SPAN("0")) && !span_equals(value, SPAN("no"));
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

/* NULL outside their jobs. */
static const struct scheduler *scheduler_of(const struct job_variables *variables)
{
    for (size_t i = 0; i < COUNT_OF(schedulers); i++)
        if (variables->values[schedulers[i].id].size && !is_stray(variables, schedulers[i].id))
            return &schedulers[i];
    return NULL;
}

/* Slurm's step, or the index in another scheduler's array. */
static struct span step_of(const struct job_variables *variables, const struct scheduler *scheduler)
{
    struct span step = value_of(variables, scheduler->step);
    if (scheduler->id == JOB_PBS_JOBID && !step.size)
        return variables->values[JOB_PBS_ARRAYID]; /* Torque's */
    bool is_outside_array = (scheduler->id == JOB_LSB_JOBID && span_equals(step, SPAN("0"))) ||
                            (scheduler->id == JOB_JOB_ID && span_equals(step, SPAN("undefined")));
    return is_outside_array ? NO_SPAN : step;
}

/*
 * Flux's jobs nest. The outermost of any scheduler is the job, and the innermost the step.
 * A batch script has only FLUX_ENCLOSING_ID. A task has FLUX_JOB_ID, and in newer versions a path.
 */
RARE static void read_flux(const struct job_variables *variables, struct job *job)
{
    struct span outer = variables->values[JOB_LIBCENSUS_OUTER_JOB];
    if (!job->id.size && outer.size) {
        job->id = span_take_until(&outer, ':');
        span_take_until(&outer, ':');
        job->account = span_take_until(&outer, ':');
        job->queue = outer;
    }
    struct span task = variables->values[JOB_FLUX_JOB_ID];
    struct span enclosing = variables->values[JOB_FLUX_ENCLOSING_ID];
    struct span innermost = task.size ? task : enclosing;
    struct span path = span_skip(variables->values[JOB_FLUX_JOB_ID_PATH], 1);
    if (!job->id.size)
        job->id = span_take_until(&path, '/');
    if (!job->id.size)
        job->id = enclosing.size ? enclosing : task;
    bool keeps_index = job->step.size && !variables->values[JOB_SLURM_JOB_ID].size;
    if (innermost.size && !span_equals(innermost, job->id) && !keeps_index)
        job->step = innermost;
}

static bool is_below_flux(const struct job_variables *variables)
{
    return variables->values[JOB_FLUX_JOB_ID].size ||
           variables->values[JOB_FLUX_ENCLOSING_ID].size ||
           variables->values[JOB_LIBCENSUS_OUTER_JOB].size;
}

static struct span rank_of(const struct job_variables *variables)
{
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        if (variables->values[ranks[i]].size)
            return variables->values[ranks[i]];
    return NO_SPAN;
}

/* Apptainer's own variable may name a temporary copy. */
static struct span image_of(const struct job_variables *variables)
{
    const struct span *values = variables->values;
    if (values[JOB_LIBCENSUS_IMAGE].size)
        return values[JOB_LIBCENSUS_IMAGE];
    return values[JOB_APPTAINER_CONTAINER].size ? values[JOB_APPTAINER_CONTAINER]
                                                : values[JOB_SINGULARITY_CONTAINER];
}

struct job job_interpret(const struct job_variables *variables)
{
    struct job job = {.modules = variables->values[JOB_LOADEDMODULES], .rank = rank_of(variables)};
    const struct scheduler *scheduler = scheduler_of(variables);
    if (scheduler) {
        job.id = value_of(variables, scheduler->id);
#define READ_FIELD(name, ...) job.name = value_of(variables, scheduler->name);
        JOB_FIELDS(READ_FIELD)
        job.step = step_of(variables, scheduler);
    }
    if (is_below_flux(variables))
        read_flux(variables, &job);
    job.in_container = variables->values[JOB_APPTAINER_CONTAINER].size ||
                       variables->values[JOB_SINGULARITY_CONTAINER].size ||
                       means_yes(variables->values[JOB_LIBCENSUS_CONTAINER]);
    job.image = span_head(image_of(variables), IMAGE_SIZE_MAX);
    job.covered = variables->values[JOB_LIBCENSUS_COVERED];
    job.opted_out = means_yes(variables->values[JOB_LIBCENSUS_OPT_OUT]);
    return job;
}

struct job_cores job_interpret_cores(const struct job_variables *variables)
{
    const struct span *values = variables->values;
    const struct scheduler *scheduler = scheduler_of(variables);
    struct job_cores cores = {.of_task = values[JOB_OMP_NUM_THREADS]};
    if (scheduler) {
        cores.of_job = values[scheduler->cores];
    } else if (values[JOB_LIBCENSUS_OUTER_JOB].size) {
        struct span outer = values[JOB_LIBCENSUS_OUTER_JOB];
        span_take_until(&outer, ':');
        cores.of_job = span_take_until(&outer, ':');
    }
    if (scheduler && scheduler->id != JOB_SLURM_JOB_ID)
        cores.element = step_of(variables, scheduler);
    if (scheduler && scheduler->id == JOB_PBS_JOBID && !cores.of_job.size) {
        /* OpenPBS sets both of these to the cores of one task, also for serial programs. */
        cores.of_job = values[JOB_NCPUS].size ? values[JOB_NCPUS] : values[JOB_OMP_NUM_THREADS];
        cores.is_for_each_rank = true;
    }
    if (!values[JOB_SLURM_JOB_ID].size)
        return cores;
    if (is_below_flux(variables)) { /* Slurm's task is then the broker, which holds all */
        cores.of_job = cores.of_job.size ? cores.of_job : values[JOB_SLURM_CPUS_ON_NODE];
        return cores;
    }
    /* Slurm's task may be the whole of what an MPI launcher then divides. */
    bool is_slurms_task =
        rank_of(variables).data == values[JOB_SLURM_PROCID].data || values[JOB_SLURM_STEP_ID].size;
    if (values[JOB_SLURM_CPUS_PER_TASK].size && (is_slurms_task || !cores.of_task.size))
        cores.of_task = values[JOB_SLURM_CPUS_PER_TASK];
    cores.of_step = values[JOB_SLURM_CPUS_ON_NODE];
    return cores;
}

bool job_is_launch(const struct job *job)
{
    uint64_t rank;
    return !span_to_number(job->rank, &rank) || rank == 0;
}

uint64_t job_run_key(const struct job *job, struct span host, uint64_t program_hash)
{
    uint64_t key = record_hash(host, program_hash + job->in_container);
    key = record_hash(job->step, record_hash(job->id, key));
    key = job->image.size ? record_hash(job->covered, record_hash(job->image, key)) : key;
    return job->modules.size ? record_hash(job->modules, key) : key;
}
