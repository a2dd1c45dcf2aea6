#include "schema/libcensus/inspect/stacks/request.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/inspect/stacks/crash_file.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"
#include "schema/libcensus/inspect/stacks/signal_text.h"
#include "schema/libcensus/inspect/stacks/unwind.h"

enum {
    SECONDS_MAX = 60, /* for which a process may be kept waiting */
    CRASH_RECORD_SIZE_MAX = 16 << 10,
};

struct answer {
    struct stack_request *request;
    struct proc_identity identity;
    struct crash crash;
    struct frames faulting; /* of the first thread, without the frames of any handler */
    uint64_t stack_pointer;
};

static void answer_release(struct answer *answer)
{
    for (size_t i = 0; i < answer->crash.thread_count; i++) {
        numbers_release(&answer->crash.threads[i].tids);
        frames_release(&answer->crash.threads[i].frames);
    }
    free(answer->crash.threads);
    frames_release(&answer->faulting);
    proc_identity_release(&answer->identity);
    free(answer->request);
}

static bool read_memory(uint64_t address, void *to, size_t size)
{
    return address && pread(STACK_REQUEST_MEMORY_FD, to, size, (off_t)address) == (ssize_t)size;
}

/* Those of the auditor and of libcensus.h say nothing of the program. */
static void drop_own_frames(struct frames *frames)
{
    size_t kept = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const struct frame *frame = frames->items[i];
        if (strcmp(frame->library, "libcensus-audit.so") != 0 &&
            !span_starts_with(span_of(frame->function), SPAN("libcensus_")))
            frames->items[kept++] = frame;
    }
    frames->count = kept;
}

static bool have_same_frames(const struct frames *one, const struct frames *other)
{
    return one->count == other->count &&
           (!one->count || memcmp(one->items, other->items, one->count * sizeof(void *)) == 0);
}

/* It takes the frames over. The first thread stands alone. */
static void add_thread(struct crash *crash, uint32_t tid, struct frames frames)
{
    size_t place = 1;
    while (place < crash->thread_count && !have_same_frames(&crash->threads[place].frames, &frames))
        place++;
    if (place < crash->thread_count) {
        frames_release(&frames);
    } else {
        place = crash->thread_count;
        *APPEND(crash->threads, crash->thread_count) = (struct crash_thread){.frames = frames};
    }
    numbers_add(&crash->threads[place].tids, tid, tid);
}

static bool read_threads(struct answer *answer, struct error *error)
{
    const struct stack_request *request = answer->request;
    AUTO(unwinder_release) struct unwinder unwinder = {0};
    if (!unwinder_open(&unwinder, (pid_t)request->threads[0].tid, STACK_REQUEST_MEMORY_FD, error))
        return false;
    for (size_t i = 0; i < request->thread_count && i < STACK_REQUEST_THREADS_MAX; i++) {
        struct frames frames = {0};
        mcontext_t context;
        if (read_memory(request->threads[i].registers, &context, sizeof context)) {
            struct snapshot snapshot = {0};
            AUTO(calls_release) struct calls calls = {0};
            snapshot_of_context(&snapshot, &context);
            unwind(&unwinder, &snapshot, &calls);
            unwinder_name(&unwinder, &calls, 0, &frames);
            drop_own_frames(&frames);
            if (i == 0) {
                unwinder_name(&unwinder, &calls, calls.interrupted, &answer->faulting);
                answer->stack_pointer = snapshot.registers[REGISTER_SP];
            }
        } else {
            struct proc_status status;
            proc_status_read((pid_t)request->threads[i].tid, &status);
            if (status.has_ended)
                continue;
            frames_add(&frames, frame_named("[it did not stop]"));
        }
        add_thread(&answer->crash, (uint32_t)request->threads[i].tid, frames);
    }
    return true;
}

static char *file_path(const struct answer *answer)
{
    const struct crash *crash = &answer->crash;
    AUTO_FREE char *name = format(CRASH_FILE_PREFIX "%s%s%s.%" PRIu32 ".txt", crash->job,
                                  *crash->job ? "." : "", crash->process.host, crash->process.pid);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr(".-", *letter))
            *letter = '_';
    const char *directory = proc_identity_variable(&answer->identity, BACKTRACE_DIRECTORY_VARIABLE);
    if (!directory || !*directory)
        return TAKE(name);
    mkdir(directory, S_IRWXU);
    return format("%s/%s", directory, name);
}

/* Says on `told` where the file is. Like a core, it is for its owner alone. */
static void write_file(struct answer *answer, FILE *told)
{
    AUTO(buffer_release) struct buffer text = {0};
    crash_file_write(buffer_open(&text), &answer->crash);
    AUTO_FREE char *path = file_path(answer);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd >= 0 && write_all(fd, buffer_span(&text)))
        fprintf(told, "these stacks are also in %s\n", path);
    else
        fprintf(told, "cannot write %s: %m\n", path);
}

static void put_frame(struct writer *writer, const struct frame *frame, bool is_blamed)
{
    AUTO_FREE char *offset = format("+0x%" PRIx64, frame->offset);
    size_t opened = field_open(writer, FIELD_FRAME);
    struct span name = span_of(*frame->function ? frame->function : offset);
    field_put(writer, FIELD_NAME, span_head(name, FUNCTION_NAME_SIZE_MAX));
    field_put(writer, FIELD_PATH, span_of(frame->library));
    if (is_blamed)
        field_put_number(writer, FIELD_FLAGS, FRAME_IS_BLAMED);
    field_close(writer, opened);
}

/* An abort passes through many frames of the runtimes. Only the last two of those are kept. */
static void record_crash(const struct answer *answer)
{
    const struct stack_request *request = answer->request;
    const struct frames *frames = &answer->faulting;
    if (!request->spool_size || request->spool_size > sizeof request->spool ||
        request->record_size > sizeof request->record)
        return;
    size_t blamed = 0;
    while (blamed < frames->count &&
           (frame_is_of_runtime(frames->items[blamed]) || !*frames->items[blamed]->library))
        blamed++;
    blamed = blamed < frames->count ? blamed : 0;

    char buffer[CRASH_RECORD_SIZE_MAX];
    struct writer writer = {.data = buffer, .capacity = sizeof buffer};
    writer_append(&writer, (struct span){request->record, request->record_size});
    field_put_number(&writer, FIELD_SIGNAL, (uint64_t)request->signal);
    size_t count = 0;
    for (size_t i = blamed > 2 ? blamed - 2 : 0; i < frames->count && count < FRAMES_MAX; i++) {
        if (*frames->items[i]->library) {
            put_frame(&writer, frames->items[i], i == blamed);
            count++;
        }
    }
    spool_append((struct span){request->spool, request->spool_size}, geteuid(),
                 record_end(&writer));
}

/* Each line says whose it is, since the lines of many ranks may mix. */
static void print_marked(const struct process_facts *process, struct span lines)
{
    AUTO(buffer_release) struct buffer text = {0};
    FILE *stream = buffer_open(&text);
    while (lines.size) {
        if (process->rank == NO_RANK)
            fprintf(stream, "[pid %" PRIu32 "] ", process->pid);
        else
            fprintf(stream, "[rank %" PRId64 "] ", process->rank);
        text_print_visible(stream, span_take_until(&lines, '\n'));
        fputc('\n', stream);
    }
    write_all(STDERR_FILENO, buffer_span(&text));
}

static void tell(struct answer *answer)
{
    const struct stack_request *request = answer->request;
    const struct proc_identity *identity = &answer->identity;
    struct proc_status status;
    proc_status_read((pid_t)request->threads[0].tid, &status);
    AUTO_FREE char *signal = signal_text(request, answer->stack_pointer);
    AUTO_FREE char *job = span_to_string(identity->job.id);
    struct crash *crash = &answer->crash;
    crash->process = (struct process_facts){
        identity->rank, request->pid, status.memory, proc_host(), proc_identity_program(identity),
        signal};
    crash->path = identity->path;
    crash->job = job;
    crash->step = identity->step;

    AUTO(buffer_release) struct buffer text = {0};
    FILE *stream = buffer_open(&text);
    fprintf(stream, "libcensus: %s, pid %" PRIu32 " on %s, %s%s\n", crash->process.program,
            request->pid, crash->process.host, request->signal ? "got " : "shows its stack",
            request->signal ? signal : "");
    crash_print_threads(stream, crash);
    if (request->signal) {
        record_crash(answer);
        write_file(answer, stream);
    }
    print_marked(&crash->process, buffer_span(&text));
}

/* The process has left all signals blocked, and may ignore some. */
static void limit_time(void)
{
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm(SECONDS_MAX);
}

bool request_answer(const char *address, struct error *error)
{
    limit_time();
    AUTO(answer_release) struct answer answer = {.request = must(malloc(sizeof *answer.request))};
    if (!read_memory(strtoull(address, NULL, 10), answer.request, sizeof *answer.request) ||
        answer.request->version != STACK_REQUEST_VERSION)
        return FAIL(error, "cannot read the process's memory");
    proc_identity_read((pid_t)answer.request->pid, &answer.identity);
    if (!read_threads(&answer, error))
        return false;
    tell(&answer);
    return true;
}
