/*
 * The variables that say where a process runs: scheduler, MPI launcher, modules and container.
 * Records hold them raw, so that writers and the collector share this one reading of them.
 */
#pragma once

#include "audit/record/writer.h"

#define CONTAINER_VARIABLE "LIBCENSUS_CONTAINER"

/* Below a Flux broker, the Slurm job that it hides: ID:CORES:ACCOUNT:QUEUE. */
#define OUTER_JOB_VARIABLE "LIBCENSUS_OUTER_JOB"

/*
 * In a container, the job variables of its launcher, which --cleanenv would lose: NAME=value|...
 * They count where the process has no such variable itself.
 */
#define OUTSIDE_VARIABLE "LIBCENSUS_OUTSIDE"
#define OUTSIDE_SEPARATOR "|"

#define JOB_VARIABLES(X)       \
    X(SLURM_JOB_ID)            \
    X(SLURM_STEP_ID)           \
    X(SLURM_ARRAY_JOB_ID)      \
    X(SLURM_ARRAY_TASK_ID)     \
    X(SLURM_JOB_ACCOUNT)       \
    X(SLURM_JOB_PARTITION)     \
    X(SLURM_PROCID)            \
    X(SLURM_CPUS_PER_TASK)     \
    X(SLURM_CPUS_ON_NODE)      \
    X(SLURM_JOB_CPUS_PER_NODE) \
    X(OMP_NUM_THREADS)         \
    X(PBS_JOBID)               \
    X(PBS_ARRAY_INDEX)         \
    X(PBS_ARRAYID)             \
    X(PBS_ACCOUNT)             \
    X(PBS_QUEUE)               \
    X(PBS_NUM_PPN)             \
    X(NCPUS)                   \
    X(LSB_JOBID)               \
    X(LSB_JOBINDEX)            \
    X(LSB_PROJECT_NAME)        \
    X(LSB_QUEUE)               \
    X(LSB_DJOB_NUMPROC)        \
    X(JSM_NAMESPACE_RANK)      \
    X(JOB_ID)                  \
    X(SGE_TASK_ID)             \
    X(SGE_ACCOUNT)             \
    X(QUEUE)                   \
    X(NSLOTS)                  \
    X(FLUX_JOB_ID)             \
    X(FLUX_JOB_ID_PATH)        \
    X(FLUX_ENCLOSING_ID)       \
    X(FLUX_TASK_RANK)          \
    X(OMPI_COMM_WORLD_RANK)    \
    X(MV2_COMM_WORLD_RANK)     \
    X(PMI_RANK)                \
    X(PMIX_RANK)               \
    X(PALS_RANKID)             \
    X(ALPS_APP_PE)             \
    X(LOADEDMODULES)           \
    X(APPTAINER_CONTAINER)     \
    X(SINGULARITY_CONTAINER)   \
    X(LIBCENSUS_CONTAINER)     \
    X(LIBCENSUS_IMAGE)         \
    X(LIBCENSUS_COVERED)       \
    X(LIBCENSUS_OUTER_JOB)     \
    X(LIBCENSUS_OUTSIDE)       \
    X(LIBCENSUS_OPT_OUT)

/*
 * What a scheduler says of a job beside its id. Each is a member of `struct job`, a key of
 * `libcensus dump`, and a column of census_load.run. Its variables are among those above.
 */
/* clang-format off */
#define JOB_FIELDS(X) \
    /* name       Slurm                PBS              LSF               SGE */ \
    X(step,       SLURM_STEP_ID,       PBS_ARRAY_INDEX, LSB_JOBINDEX,     SGE_TASK_ID) \
    X(account,    SLURM_JOB_ACCOUNT,   PBS_ACCOUNT,     LSB_PROJECT_NAME, SGE_ACCOUNT) \
    X(queue,      SLURM_JOB_PARTITION, PBS_QUEUE,       LSB_QUEUE,        QUEUE) \
    X(array_id,   SLURM_ARRAY_JOB_ID,  NONE,            NONE,             NONE) \
    X(array_task, SLURM_ARRAY_TASK_ID, NONE,            NONE,             NONE)
/* clang-format on */

enum job_variable {
#define AS_ENUMERATOR(name) JOB_##name,
    JOB_VARIABLES(AS_ENUMERATOR)
#undef AS_ENUMERATOR
    JOB_VARIABLE_COUNT,
    JOB_NONE = JOB_VARIABLE_COUNT, /* where a scheduler has no variable for a field */
};

enum {
    JOB_VALUE_SIZE_MAX = 32 << 10, /* a longer value is cut */
    IMAGE_SIZE_MAX = 4096,
};

/* Start from all zero. */
struct job_variables {
    struct span values[JOB_VARIABLE_COUNT];
};

/* What is unknown is empty. */
struct job {
    struct span id;
#define AS_MEMBER(name, ...) struct span name;
    JOB_FIELDS(AS_MEMBER)
#undef AS_MEMBER
    struct span rank;
    struct span modules; /* separated by colons */
    struct span image;   /* that it runs in; or, for a launcher, that it starts */
    struct span covered; /* paths of that image that a mount may hide, separated by colons */
    bool in_container;
    bool opted_out;
};

/* The cores of a process's job, as the variables have them. What is unknown is empty. */
struct job_cores {
    struct span of_task;
    struct span of_step;   /* on this node */
    struct span of_job;    /* on this node; or a list, of which the largest number is a bound */
    bool is_for_each_rank; /* of_job is that of one task, and the job may have more */
    struct span element;   /* of an array whose elements share an id, but not their cores */
};

struct span job_variable_name(enum job_variable variable);

/* Takes note of one "NAME=value", if it is a job variable and the first of its name. */
void job_variables_add(struct job_variables *variables, struct span entry);
void job_variables_scan(struct job_variables *variables, char **environment);

/* Call after the last job_variables_add. job_variables_scan does so itself. */
void job_variables_finish(struct job_variables *variables);

/* Adds a FIELD_JOB_VARIABLE for each one that is set. */
void job_variables_put(const struct job_variables *variables, struct writer *writer);

struct job job_interpret(const struct job_variables *variables);
struct job_cores job_interpret_cores(const struct job_variables *variables);

/* A launch is a process that is rank 0, or has no rank. */
bool job_is_launch(const struct job *job);

/* The key under which identical processes merge, given a hash of their program and libraries. */
uint64_t job_run_key(const struct job *job, struct span host, uint64_t program_hash);
