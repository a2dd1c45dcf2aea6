#include "linkstamp/launch/record.h"

#include <string.h>

#include "audit/base/sys.h"
#include "audit/policy/policy.h"
#include "audit/record/notes.h"
#include "audit/record/spool.h"
#include "audit/static/hook.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"
#include "linkstamp/elf/binary.h"

enum {
    LAUNCH_RECORD_SIZE_MAX = 1 << 20
};

/* A dynamic program has the auditor. A static one with the id note was linked with the hook. */
static bool records_itself(const struct binary *program)
{
    off_t ignored;
    return !span_starts_with(span_of(binary_kind(program)), SPAN("static")) ||
           (span_of(getenv(HOOK_VARIABLE)).size &&
            binary_note(program, SPAN(STAMP_NOTE_OWNER), STAMP_NOTE_ID, &ignored).size);
}

/* As in `srun mpiexec`. */
static bool is_wrapper(const char *path)
{
    AUTO_FREE char *real_path = path_resolve(path);
    return is_our_wrapper(real_path);
}

/* Without a count of its own, a launcher takes the job's. */
static uint64_t ranks_of(const struct launch *launch)
{
    uint64_t ranks = launch->ranks;
    if (!ranks && !span_to_number(span_of(getenv("SLURM_NTASKS")), &ranks))
        return 1;
    return ranks >= 1 && ranks <= RANKS_MAX ? ranks : 1;
}

static void append_record(const struct launch *launch, const struct file_identity *program)
{
    struct utsname system;
    uname(&system);
    struct job_variables variables = {0};
    job_variables_scan(&variables, environ);
    struct job job = job_interpret(&variables);
    struct policy_subject subject = {
        .executable = program->path, .host = span_of(system.nodename), .job = &job};
    static char memory[POLICY_MEMORY_SIZE];
    struct policy policy =
        policy_for_self(&subject, geteuid(), getegid(), environ,
                        &(struct writer){.data = memory, .capacity = sizeof memory});
    if (policy.level == LEVEL_OFF)
        return;

    static char buffer[LAUNCH_RECORD_SIZE_MAX];
    AUTO_FREE char *directory = getcwd(NULL, 0);
    AUTO_FREE char **arguments = must(calloc(launch->argument_count + 1, sizeof *arguments));
    memcpy(arguments, launch->arguments, launch->argument_count * sizeof *arguments);
    struct writer writer = record_begin(buffer, sizeof buffer, RECORD_STATIC);
    field_put_file(&writer, FIELD_EXECUTABLE, program, NO_SPAN);
    field_put_number(&writer, FIELD_TIME, sys_clock(CLOCK_REALTIME));
    field_put_number(&writer, FIELD_PID, (uint64_t)getppid());
    field_put(&writer, FIELD_HOST, subject.host);
    field_put(&writer, FIELD_DIRECTORY, span_of(directory));
    field_put_number(&writer, FIELD_RANKS, ranks_of(launch));
    job_variables_put(&variables, &writer);
    unsigned flags = policy_put_details(&policy, &writer, arguments, environ);
    field_put_number(&writer, FIELD_FLAGS,
                     flags | (program->stamp_id.size ? 0 : RECORD_LIBRARIES_PARTIAL));
    spool_append(policy.spool, geteuid(), record_end(&writer));
}

void launch_record(const struct launcher *launcher, char *const *words)
{
    while (*words) {
        struct launch launch;
        words = launcher_read_part(launcher, words, &launch);
        struct error ignored;
        AUTO(binary_close) struct binary program = BINARY_CLOSED;
        if (launch.program && !is_wrapper(launch.program) &&
            binary_open(&program, launch.program, ELF_C_READ, &ignored) &&
            !records_itself(&program)) {
            struct file_identity identity = binary_identity(&program);
            append_record(&launch, &identity);
        }
        free(launch.program);
    }
}
