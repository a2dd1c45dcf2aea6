#include "schema/libcensus/inspect/stacks/snapshot.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "schema/libcensus/inspect/stacks/proc_files.h"

enum {
    STACK_COPY_SIZE = 128 << 10, /* outer frames seldom change, and are read later */
    RED_ZONE_SIZE = 128,
    STOP_SECONDS_MAX = 3,
    KERNEL_RESTART_WITHOUT_HANDLER = 514, /* ERESTARTNOHAND */
};

/* Its pages are touched now, and not while a thread waits. */
static void make_room(struct snapshot *snapshot)
{
    if (!snapshot->stack)
        snapshot->stack = memset(must(malloc(STACK_COPY_SIZE)), 1, STACK_COPY_SIZE);
}

static void copy_stack(struct snapshot *snapshot, int memory)
{
    snapshot->stack_address = snapshot->registers[REGISTER_SP] - RED_ZONE_SIZE;
    ssize_t size = pread(memory, snapshot->stack, STACK_COPY_SIZE, (off_t)snapshot->stack_address);
    snapshot->stack_size = size > 0 ? (size_t)size : 0;
}

/* Such a call returns what it has done so far, and many programs never look. */
static bool is_transfer(const char *call)
{
    char *rest;
    long number = strtol(call, &rest, 10);
    uint64_t arguments[4];
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = strtoull(rest, &rest, 16);
    if (number == SYS_recvfrom || number == SYS_recvmsg)
        return arguments[number == SYS_recvfrom ? 3 : 2] & MSG_WAITALL;
    return number == SYS_write || number == SYS_writev || number == SYS_sendto ||
           number == SYS_sendmsg || number == SYS_sendmmsg || number == SYS_sendfile ||
           number == SYS_splice || number == SYS_vmsplice;
}

/* The file has the call's number and arguments, the stack pointer and the program counter. */
bool snapshot_take_blocked(struct snapshot *snapshot, pid_t tid, int memory)
{
    size_t size;
    AUTO_FREE char *before = proc_file(tid, "syscall", &size);
    const char *pc = before ? strrchr(before, ' ') : NULL;
    const char *sp = pc ? memrchr(before, ' ', (size_t)(pc - before)) : NULL;
    if (!sp)
        return false;
    make_room(snapshot);
    snapshot->pc = strtoull(pc, NULL, 16);
    snapshot->registers[REGISTER_SP] = strtoull(sp, NULL, 16);
    snapshot->has_all_registers = false;
    snapshot->is_in_transfer = is_transfer(before);
    copy_stack(snapshot, memory);
    AUTO_FREE char *after = proc_file(tid, "syscall", &size);
    return after && strcmp(before, after) == 0;
}

#ifdef __x86_64__

void snapshot_of_context(struct snapshot *snapshot, const mcontext_t *context)
{
    static const int places[REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                               REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                               REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        snapshot->registers[i] = (uint64_t)context->gregs[places[i]];
    snapshot->pc = (uint64_t)context->gregs[REG_RIP];
    snapshot->has_all_registers = true;
}

static void take_registers(struct snapshot *snapshot, pid_t tid, struct user_regs_struct *got)
{
    const uint64_t ordered[REGISTER_COUNT] = {
        got->rax, got->rdx, got->rcx, got->rbx, got->rsi, got->rdi, got->rbp, got->rsp,
        got->r8,  got->r9,  got->r10, got->r11, got->r12, got->r13, got->r14, got->r15};
    memcpy(snapshot->registers, ordered, sizeof ordered);
    snapshot->pc = got->rip;

    /* A stop makes a few calls, such as epoll_wait, fail with EINTR. This has them start again. */
    if ((int64_t)got->orig_rax >= 0 && got->orig_rax != SYS_close && (int64_t)got->rax == -EINTR) {
        got->rax = (uint64_t)-KERNEL_RESTART_WITHOUT_HANDLER;
        ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){got, sizeof *got});
    }
}

#else

void snapshot_of_context(struct snapshot *snapshot, const mcontext_t *context)
{
    memcpy(snapshot->registers, context->regs, sizeof context->regs);
    snapshot->registers[REGISTER_SP] = context->sp;
    snapshot->pc = context->pc;
    snapshot->has_all_registers = true;
}

static void take_registers(struct snapshot *snapshot, pid_t tid, struct user_regs_struct *got)
{
    (void)tid;
    memcpy(snapshot->registers, got->regs, sizeof got->regs);
    snapshot->registers[REGISTER_SP] = got->sp;
    snapshot->pc = got->pc;
}

#endif

struct stop {
    struct snapshot *snapshot;
    pid_t tid;
    int memory;
    int cause; /* an errno; 0 once the snapshot is taken */
    siginfo_t event;
    struct user_regs_struct registers;
    struct iovec place;
};

/*
 * A thread that has not stopped cannot be detached, but is let go when its tracer ends. So the
 * tracer is a thread of its own. With WNOWAIT the kernel keeps a signal that came first, and
 * delivers it even if the tracer is killed.
 */
static void *trace(void *context)
{
    struct stop *stop = context;
    if (ptrace(PTRACE_SEIZE, stop->tid, NULL, NULL) != 0 ||
        ptrace(PTRACE_INTERRUPT, stop->tid, NULL, NULL) != 0 ||
        waitid(P_PID, (id_t)stop->tid, &stop->event, WSTOPPED | WEXITED | WNOWAIT | __WALL) != 0) {
        stop->cause = errno;
        return NULL;
    }
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    stop->place = (struct iovec){&stop->registers, sizeof stop->registers};
    if (ptrace(PTRACE_GETREGSET, stop->tid, NT_PRSTATUS, &stop->place) != 0) {
        stop->cause = errno;
    } else if (stop->place.iov_len != sizeof stop->registers) {
        stop->cause = ENOEXEC;
    } else {
        take_registers(stop->snapshot, stop->tid, &stop->registers);
        copy_stack(stop->snapshot, stop->memory);
        stop->cause = 0;
    }
    bool is_for_signal = stop->event.si_status >> 8 != PTRACE_EVENT_STOP;
    ptrace(PTRACE_DETACH, stop->tid, NULL, (long)(is_for_signal ? stop->event.si_status : 0));
    return NULL;
}

static bool explain(pid_t tid, int cause, struct error *error)
{
    struct proc_status status;
    proc_status_read(tid, &status);
    if (status.has_ended)
        return FAIL(error, "it has ended");
    if (cause == ETIMEDOUT)
        return FAIL(error, "it did not stop within %d s, and is %s", STOP_SECONDS_MAX,
                    status.state);
    if (cause == ENOEXEC)
        return FAIL(error, "it is a 32-bit program");
    if (status.tracer)
        return FAIL(error, "process %d, such as a debugger, is attached to it already",
                    status.tracer);
    return FAIL(error, "cannot attach to it: %s", strerror(cause));
}

bool snapshot_take_stopped(struct snapshot *snapshot, pid_t tid, int memory, struct error *error)
{
    make_room(snapshot);
    struct stop stop = {.snapshot = snapshot, .tid = tid, .memory = memory, .cause = ETIMEDOUT};
    pthread_t tracer;
    int cause = pthread_create(&tracer, NULL, trace, &stop);
    if (cause)
        return FAIL(error, "cannot start a thread: %s", strerror(cause));
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += STOP_SECONDS_MAX;
    if (pthread_timedjoin_np(tracer, NULL, &deadline) != 0) {
        pthread_cancel(tracer);
        pthread_join(tracer, NULL);
    }
    if (stop.cause)
        return explain(tid, stop.cause, error);
    snapshot->has_all_registers = true;
    return true;
}

void snapshot_release(struct snapshot *snapshot)
{
    free(snapshot->stack);
}
