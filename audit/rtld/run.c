#include "audit/rtld/run.h"

#include "audit/base/sys.h"
#include "audit/policy/policy.h"
#include "audit/record/spool.h"
#include "audit/rtld/apptainer.h"
#include "audit/rtld/compilers.h"
#include "audit/rtld/container.h"
#include "audit/rtld/flux.h"
#include "audit/rtld/image.h"
#include "audit/rtld/java.h"
#include "audit/rtld/launcher.h"
#include "audit/rtld/process.h"
#include "audit/rtld/sandbox.h"
#include "audit/rtld/script.h"

enum {
    /* About what the loader has used already, so it is safe to take and rarely a page fault. */
    STACK_MEMORY_SIZE = 5 << 10,
    MAPPED_MEMORY_SIZE = 1536 << 10,
    LIBRARY_FIELDS_SIZE_MAX = 512 << 10, /* some 4,000 libraries; the rest is cut */
    FILE_FIELD_SIZE_MAX = 3 * SYS_PATH_MAX,
    IDS_SIZE_MAX = 128,
    SEEN_SLOTS = 256,
    CLASS_PATH_ENTRIES_MAX = 256,
    KEPT_TEXT_SIZE = 576, /* what is left of the one page for our state */
};

/* All that later records need. By then the program may have rewritten argv and envp. */
static struct {
    enum policy_level level;
    uid_t uid;
    bool in_container;
    struct span image_variable; /* in a container: a job variable with what is known of it */
    uint64_t started_at;
    uint64_t key;
    char *spare; /* memory that is kept, since Python opens hundreds of libraries */
    size_t spool_size;
    char spool[SPOOL_PATH_MAX];
    uint32_t seen[SEEN_SLOTS]; /* so that a loop of dlopen and dlclose writes once */
} run;

/* What is learnt of the process before its libraries are loaded. Its subject has no job. */
static struct {
    bool is_known;
    const char *script_name; /* as it was given; NULL without a script */
    struct span directory;
    struct span started_image; /* for a launcher */
    struct policy_subject subject;
    struct policy policy;
    char text[KEPT_TEXT_SIZE];
} learnt;

enum policy_level run_level(void)
{
    return run.level;
}

struct span run_executable(void)
{
    return learnt.subject.executable;
}

static struct file_identity identify(const struct image *image, struct span path)
{
    struct file_identity file = {span_head(path, SYS_PATH_MAX), NO_SPAN, NO_SPAN};
    if (image->map)
        image_identify(image, &file);
    return file;
}

static bool is_seen_before(struct span field)
{
    uint64_t hash = record_hash(field, 0);
    uint32_t *slot = &run.seen[hash % SEEN_SLOTS];
    uint32_t mark = (uint32_t)(hash >> 32) | 1;
    bool seen = *slot == mark;
    *slot = mark;
    return seen;
}

/* Adds the files from `map` on that were not recorded yet. False if they did not all fit. */
static bool put_libraries(struct writer *writer, const struct link_map *map, struct span directory)
{
    for (; map; map = map->l_next) {
        struct image image = image_of(map);
        if (!image_is_file(&image))
            continue;
        size_t before = writer->size;
        if (before + FILE_FIELD_SIZE_MAX > LIBRARY_FIELDS_SIZE_MAX)
            return false;
        struct file_identity file = identify(&image, span_of(map->l_name));
        field_put_file(writer, FIELD_OBJECT, &file, directory);
        if (is_seen_before(span_skip(writer_span(writer), before)))
            writer->size = before;
    }
    return true;
}

static bool remember_spool(struct span spool, struct span directory)
{
    bool is_relative = spool.data[0] != '/';
    if ((is_relative && !directory.size) ||
        (is_relative ? directory.size + 1 : 0) + spool.size >= sizeof run.spool)
        return false;
    char *end = is_relative ? span_copy(span_copy(run.spool, directory), SPAN("/")) : run.spool;
    run.spool_size = (size_t)(span_copy(end, spool) - run.spool);
    return true;
}

struct span run_spool(void)
{
    bool is_recorded = run.level != LEVEL_OFF && sys_geteuid() == run.uid;
    return is_recorded ? (struct span){run.spool, run.spool_size} : NO_SPAN;
}

void run_append_record(struct writer *writer)
{
    /* After a change of user, the record would belong to no run of the new one's. */
    if (sys_geteuid() == run.uid)
        spool_append((struct span){run.spool, run.spool_size}, run.uid, record_end(writer));
}

/* For a "#!" script, the kernel has put its interpreter's name first among the arguments. */
static void put_names(struct writer *writer)
{
    bool is_shebang = learnt.script_name && learnt.script_name == process_exec_name();
    const char *program = is_shebang ? process.arguments[0] : process_exec_name();
    field_put_opened_as(writer, program, learnt.directory, learnt.subject.executable);
    if (learnt.script_name)
        field_put_opened_as(writer, learnt.script_name, learnt.directory, learnt.subject.script);
}

RARE static void remember_image(const struct job *job)
{
    const size_t size = 3UL * IMAGE_SIZE_MAX;
    struct writer entry = {.data = run.image_variable.size ? NULL : sys_map(size),
                           .capacity = size};
    if (!entry.data)
        return;
    writer_append(&entry, SPAN(OUTSIDE_VARIABLE "=LIBCENSUS_COVERED="));
    writer_append(&entry, job->covered.size <= IMAGE_SIZE_MAX ? job->covered : SPAN("/"));
    writer_append(&entry, SPAN(OUTSIDE_SEPARATOR "LIBCENSUS_IMAGE="));
    writer_append(&entry, job->image);
    run.image_variable = writer_span(&entry);
}

static void write_start(struct writer *writer, const struct link_map *main_map, unsigned flags)
{
    const struct policy_subject *subject = &learnt.subject;
    struct job_variables variables = {0};
    job_variables_scan(&variables, process.environment);
    if (learnt.started_image.size)
        variables.values[JOB_LIBCENSUS_IMAGE] = learnt.started_image;
    struct job job = job_interpret(&variables);
    struct image program = main_map ? image_of(main_map) : (struct image){NULL, NULL, 0};
    struct file_identity executable = identify(&program, subject->executable);
    field_put_file(writer, FIELD_EXECUTABLE, &executable, learnt.directory);
    field_put(writer, FIELD_SCRIPT, subject->script);
    put_names(writer);
    if (main_map && !put_libraries(writer, main_map->l_next, learnt.directory))
        flags |= RECORD_LIBRARIES_PARTIAL;
    struct span program_fields = span_skip(writer_span(writer), sizeof(struct record_header));
    run.key = job_run_key(&job, subject->host, record_hash(program_fields, 0));
    run.started_at = sys_clock(CLOCK_REALTIME);
    if (job.in_container && job.image.size)
        remember_image(&job);

    field_put_number(writer, FIELD_RUN_KEY, run.key);
    field_put_number(writer, FIELD_TIME, run.started_at);
    field_put_number(writer, FIELD_PID, sys_getpid());
    field_put(writer, FIELD_HOST, subject->host);
    field_put(writer, FIELD_DIRECTORY, learnt.directory);
    job_variables_put(&variables, writer);
    flags |= policy_put_details(&learnt.policy, writer, process.arguments, process.environment);
    if (flags)
        field_put_number(writer, FIELD_FLAGS, flags);
}

/* The room for one path at the end of `memory`; or NULL, and then that has overflowed. */
static char *room_for_path(struct writer *memory)
{
    memory->overflowed |= writer_room(memory) < SYS_PATH_MAX;
    return memory->overflowed ? NULL : writer_end(memory);
}

/* Rules go by real paths. Without /proc, an absolute one has to do. */
static struct span real_path(const char *path, struct span directory, struct writer *memory)
{
    char *room = path ? room_for_path(memory) : NULL;
    if (!room)
        return NO_SPAN;
    size_t start = memory->size;
    memory->size += process_real_path(path, room).size;
    if (memory->size == start) {
        if (path[0] != '/' && directory.size) {
            writer_append(memory, directory);
            writer_append(memory, SPAN("/"));
        }
        writer_append(memory, span_of(path));
    }
    return span_skip(writer_span(memory), start);
}

static struct span own_executable(struct span directory, struct writer *memory)
{
    char *room = room_for_path(memory);
    struct span path = room && !process_ran_through_loader() ? sys_own_executable(room) : NO_SPAN;
    memory->size += path.size;
    return path.size ? path : real_path(process_exec_name(), directory, memory);
}

/* `memory` has room for one path at least. False if it is too small. */
static bool learn(struct writer *memory)
{
    learnt.directory = sys_getcwd(writer_end(memory));
    memory->size += learnt.directory.size;
    struct utsname system;
    system.nodename[0] = '\0';
    SYS_CALL(SYS_uname, &system);
    struct policy_subject *subject = &learnt.subject;
    subject->host = writer_keep(memory, span_of(system.nodename));
    subject->executable = own_executable(learnt.directory, memory);
    learnt.script_name = script_find(subject->executable).data;
    subject->script = real_path(learnt.script_name, learnt.directory, memory);
    struct job_variables variables = {0};
    job_variables_scan(&variables, process.environment);
    struct job job = job_interpret(&variables);
    run.in_container = job.in_container;
    struct policy_subject in_job = *subject;
    in_job.job = &job;
    run.uid = (uid_t)process_auxv(AT_EUID);
    learnt.policy = policy_for_self(&in_job, run.uid, (gid_t)process_auxv(AT_EGID),
                                    process.environment, memory);
    return !memory->overflowed;
}

/* Moves the text that is still needed out of the memory that it was read into. */
static void keep(struct writer *kept)
{
    struct policy *policy = &learnt.policy;
    if (policy->level != LEVEL_OFF && !remember_spool(policy->spool, learnt.directory))
        *policy = (struct policy){.level = LEVEL_OFF, .launchers = policy->launchers};
    struct span *texts[] = {
        &learnt.directory,
        &learnt.subject.host,
        &learnt.subject.executable,
        &learnt.subject.script,
        &policy->environment,
        &policy->launchers,
        &policy->libraries,
        &policy->functions,
        &policy->counted_points,
        &policy->summarized_points,
        NULL,
    };
    for (struct span **text = texts; *text; text++)
        **text = writer_keep(kept, **text);
    learnt.is_known = !kept->overflowed;
}

static bool learn_within(struct writer memory)
{
    struct writer kept = {.data = learnt.text, .capacity = sizeof learnt.text};
    if (learn(&memory))
        keep(&kept);
    return learnt.is_known;
}

/* For a large configuration, or long paths. Only the pages that hold what is kept stay. */
RARE static void learn_with_room(void)
{
    struct writer memory = {.data = sys_map(MAPPED_MEMORY_SIZE), .capacity = MAPPED_MEMORY_SIZE};
    if (!memory.data)
        return;
    if (!learn_within(memory) && learn(&memory)) {
        size_t size = memory.size + sizeof LAUNCHERS_DEFAULT;
        struct writer kept = {.data = sys_map(size), .capacity = size};
        if (kept.data)
            keep(&kept);
    }
    sys_unmap(memory.data, MAPPED_MEMORY_SIZE);
}

const struct policy *run_decide(void)
{
    /* The short programs, which start most often and on which our cost shows, fit on the stack. */
    char stack[STACK_MEMORY_SIZE];
    if (!learn_within((struct writer){.data = stack, .capacity = sizeof stack}))
        learn_with_room();
    if (run.in_container)
        container_leave_unfit_loader();
    return learnt.is_known ? &learnt.policy : NULL;
}

/* False, with nothing done, if the record does not fit. */
static bool record_start(char *buffer, size_t size, const struct link_map *main_map, unsigned flags)
{
    struct writer writer = record_begin(buffer, size, RECORD_START);
    write_start(&writer, main_map, flags);
    if (writer.overflowed)
        return false;
    bool needs_time = process.is_counted && learnt.policy.level < LEVEL_EXIT; /* for its rates */
    run.level = needs_time ? LEVEL_EXIT : learnt.policy.level;
    sandbox_remember();
    spool_append((struct span){run.spool, run.spool_size}, run.uid, record_end(&writer));
    return true;
}

RARE static void record_large_start(const struct link_map *main_map, unsigned flags)
{
    for (size_t slot = 0; slot < SEEN_SLOTS; slot++)
        run.seen[slot] = 0;
    char *mapped = sys_map(MAPPED_MEMORY_SIZE);
    if (!mapped)
        return;
    record_start(mapped, MAPPED_MEMORY_SIZE, main_map, flags);
    sys_unmap(mapped, MAPPED_MEMORY_SIZE);
}

RARE static void record_class_path(void)
{
    struct span entries = java_read_arguments().class_path;
    for (unsigned count = 0; entries.size && count < CLASS_PATH_ENTRIES_MAX; count++) {
        struct span entry = span_take_until(&entries, ':');
        if (span_ends_with(entry, SPAN(".jar")) || span_ends_with(entry, SPAN("/*")))
            run_imported(entry);
    }
}

/* In memory of its own, since launcher_prepare rewrites LD_AUDIT. */
RARE static struct span copy_of_own_auditor(void)
{
    struct writer copy = {.data = sys_map(SYS_PATH_MAX), .capacity = SYS_PATH_MAX};
    return copy.data ? writer_keep(&copy, process_own_auditor()) : NO_SPAN;
}

RARE static void enter_apptainer(struct span auditor)
{
    compilers_hide_wrapper();
    apptainer_track_inside(&(struct apptainer_tracking){
        learnt.subject.executable, auditor, {run.spool, run.spool_size}, learnt.started_image});
}

void run_start(const struct link_map *main_map, unsigned flags)
{
    if (!learnt.is_known)
        return;
    char stack[STACK_MEMORY_SIZE];
    struct span program = span_basename(learnt.subject.executable);
    learnt.started_image = container_image(program);
    if (learnt.policy.level != LEVEL_OFF && !record_start(stack, sizeof stack, main_map, flags))
        record_large_start(main_map, flags);
    bool tracks_inside = learnt.policy.tracks_apptainer && learnt.policy.level != LEVEL_OFF &&
                         !run.in_container && span_equals(program, SPAN("apptainer"));
    struct span auditor = tracks_inside ? copy_of_own_auditor() : NO_SPAN;
    launcher_prepare(&learnt.subject, learnt.policy.launchers);
    if (auditor.size)
        enter_apptainer(auditor);
    compilers_prepare(learnt.subject.executable);
    flux_prepare(learnt.subject.executable);
    if (span_ends_with(learnt.subject.executable, SPAN("/java")))
        record_class_path();
}

struct writer run_begin_record(char *buffer, size_t capacity, enum record_kind kind)
{
    struct writer writer = record_begin(buffer, capacity, kind);
    field_put_number(&writer, FIELD_RUN_KEY, run.key);
    field_put_number(&writer, FIELD_TIME, run.started_at);
    field_put_number(&writer, FIELD_PID, sys_getpid());
    if (run.in_container)
        field_put_number(&writer, FIELD_IN_CONTAINER, true);
    return writer;
}

static bool has_relative_name(const struct link_map *map)
{
    while (map && map->l_name[0] == '/')
        map = map->l_next;
    return map != NULL;
}

/* For the sandbox's status, and then a record of these objects or an import. */
static size_t room_for_later(const struct link_map *map)
{
    size_t size = SYS_PATH_MAX + FILE_FIELD_SIZE_MAX + run.image_variable.size;
    for (; map && size <= SANDBOX_STATUS_SIZE; map = map->l_next)
        size +=
            span_of(map->l_name).size + IDS_SIZE_MAX + (map->l_name[0] == '/' ? 0 : SYS_PATH_MAX);
    return size <= SANDBOX_STATUS_SIZE ? SANDBOX_STATUS_SIZE
                                       : SYS_PATH_MAX + LIBRARY_FIELDS_SIZE_MAX;
}

/* Records the objects from `first` on, or else an import. */
static void record_later(const struct link_map *first, struct span import)
{
    if (run.level == LEVEL_OFF)
        return;
    const size_t size = room_for_later(first);
    char *buffer = size == SANDBOX_STATUS_SIZE && run.spare ? run.spare : sys_map(size);
    if (!buffer)
        return;
    if (sandbox_status_if_unchanged(buffer).size) {
        bool is_relative = has_relative_name(first) || (import.size && import.data[0] != '/');
        struct span directory = is_relative ? sys_getcwd(buffer) : NO_SPAN;
        struct writer writer =
            run_begin_record(buffer + directory.size, size - directory.size, RECORD_DLOPEN);
        field_put(&writer, FIELD_JOB_VARIABLE, run.image_variable);
        size_t empty_size = writer.size;
        put_libraries(&writer, first, directory);
        if (import.size)
            field_put_file(&writer, FIELD_IMPORT, &(struct file_identity){.path = import},
                           directory);
        if (writer.size > empty_size)
            run_append_record(&writer);
    }
    if (size == SANDBOX_STATUS_SIZE)
        run.spare = buffer;
    else
        sys_unmap(buffer, size);
}

void run_loaded(const struct link_map *first)
{
    record_later(first, NO_SPAN);
}

void run_imported(struct span path)
{
    record_later(NULL, span_head(path, SYS_PATH_MAX));
}
