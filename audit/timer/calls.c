/* What happens at the call of a library's function, and at its return. */
#include "audit/timer/allocations.h"
#include "audit/timer/frames.h"
#include "audit/timer/io.h"
#include "audit/timer/mpi.h"
#include "audit/timer/tables.h"
#include "audit/timer/threads.h"

static bool is_call(const struct frame *frame)
{
    return frame->kind <= FRAME_TAIL_CALL;
}

static struct jump_target *jump_target_of(struct thread *thread, uint64_t buffer)
{
    return &thread->jump_targets[buffer / sizeof buffer % JUMP_TARGETS];
}

RARE static void follow_longjmp(struct thread *thread, uint64_t buffer)
{
    const struct jump_target *target = jump_target_of(thread, buffer);
    uint32_t index = thread->depth;
    while (target->buffer == buffer && index && thread->frames[index - 1].serial > target->serial)
        index--;
    frames_unwind_now(thread, index, true);
}

/* The call that returns from here by the stub of this site; or the depth, if that is not open. */
static uint32_t find_returning(const struct thread *thread, uintptr_t stack, uintptr_t address)
{
    for (uint32_t index = thread->depth; index-- > 0;) {
        const struct frame *frame = &thread->frames[index];
        if (frame->kind == FRAME_CALL && frame->stack == stack &&
            timer_returns[frame->site].address == address)
            return index;
    }
    return thread->depth;
}

/* A timed function has ended in a jump to one that must see the true caller, such as dlopen. */
RARE static int give_back(struct thread *thread, struct call *call)
{
    uint32_t site = stub_site(call->return_address);
    if (!site)
        return ACTION_GO_ON;
    call->return_address = timer_returns[site].address;
    if (thread)
        frames_unwind_now(
            thread, find_returning(thread, (uintptr_t)call->stack, call->return_address), false);
    return ACTION_GIVE_BACK;
}

static bool needs_its_caller(enum role role)
{
    return role == ROLE_NEEDS_ITS_CALLER || role == ROLE_SETJMP;
}

RARE static void note_exec(bool begins)
{
    if (sys_getpid() != timer.first_pid)
        return;
    timer.segment->ended = ticks_now();
    STORE(timer.segment->ending, begins ? ENDING_EXEC : ENDING_UNKNOWN);
}

/* Returns whether the role needs the call's return. */
static bool begin_role(struct thread *thread, struct frame *frame, struct call *call,
                       enum timing_mode mode)
{
    switch (frame->role.role) {
    case ROLE_EXEC:
        note_exec(true);
        return true;
    case ROLE_MPI:
        return mpi_begin(thread, frame, call);
    case ROLE_IO:
        return mode == MODE_TRACED && io_begin(thread, frame, call);
    case ROLE_ALLOCATOR:
        return allocation_begin(thread, frame, call);
    default:
        return false;
    }
}

__attribute__((noinline)) static void end_role(struct thread *thread, const struct frame *frame,
                                               uint64_t result, uint64_t now)
{
    switch (frame->role.role) {
    case ROLE_EXEC:
        note_exec(false);
        break;
    case ROLE_MPI:
        mpi_end(thread, frame, (int)result, now);
        break;
    case ROLE_IO:
        io_end(thread, frame, (int64_t)result, now);
        break;
    default:
        allocation_end(thread, frame, result, now);
    }
}

/* A tail call has the function that made it as its place, since no address of the jump is known. */
static uintptr_t place_of_call(const struct thread *thread, const struct call *call, bool is_tail)
{
    if (!is_tail || !thread->depth)
        return call->return_address;
    return timer.segment->names[thread->frames[thread->depth - 1].name].address + 1;
}

/* What MPI calls of itself is part of the program's call, as is the C function below a Fortran one.
 */
static bool is_inside_mpi(const struct thread *thread, uint32_t site)
{
    const struct timing_segment *segment = timer.segment;
    return thread->mpi_depth || segment->objects[segment->sites[site].object].is_mpi;
}

static int enter(struct thread *thread, const struct bound_function *function, enum role role,
                 struct call *call, enum timing_mode mode)
{
    uintptr_t stack = (uintptr_t)call->stack;
    bool is_tail = stub_site(call->return_address);
    frames_close_left(thread, stack + !is_tail, role == ROLE_CATCH);
    struct own_site site = {0};
    if (mode != MODE_OFF || role >= ROLE_EXEC)
        site = *own_site_of(thread, place_of_call(thread, call, is_tail), function->name);
    if (role == ROLE_MPI && is_inside_mpi(thread, site.number))
        mode = MODE_OFF;
    if (mode != MODE_OFF)
        count_call(site.sums, function->name);

    if (role == ROLE_SETJMP)
        *jump_target_of(thread, call->registers[0]) =
            (struct jump_target){call->registers[0], thread->serial};
    if (role == ROLE_LONGJMP)
        follow_longjmp(thread, call->registers[0]);
    if (needs_its_caller(role))
        return give_back(thread, call);
    if (!site.number || !role_can_be_timed(role))
        return ACTION_GO_ON;
    if (role == ROLE_EXEC && sys_getpid() != thread->pid) /* the frames are its vfork parent's */
        return ACTION_GO_ON;

    struct frame *frame = frame_prepare(thread, is_tail ? FRAME_TAIL_CALL : FRAME_CALL,
                                        function->name, site.number, stack);
    if (!frame)
        return ACTION_GO_ON;
    frame->role = function->role;
    frame->has_hook = role != ROLE_NONE && begin_role(thread, frame, call, mode);
    bool hides_c_call = role == ROLE_MPI && function->role.is_fortran && mode == MODE_COUNTED;
    if (mode < MODE_TIMED && !frame->has_hook && !hides_c_call)
        return ACTION_GO_ON;
    thread->mpi_depth += role == ROLE_MPI;
    frame_open(thread, frame, mode, site.sums);
    if (role == ROLE_IO && frame->has_hook)
        io_put_begin(thread, frame);
    return is_tail ? ACTION_GO_ON : call_take_return(call, site.number);
}

__attribute__((noinline, flatten)) static int enter_with_role(struct thread *thread,
                                                              const struct bound_function *function,
                                                              struct call *call,
                                                              enum timing_mode mode)
{
    return enter(thread, function, function->role.role, call, mode);
}

/* In the handler of a signal that has interrupted the timer, or in a thread that found no room. */
RARE static int enter_without_thread(const struct bound_function *function, struct call *call,
                                     enum timing_mode mode)
{
    bool is_own_call = own_thread && own_thread->is_asking_mpi;
    if (mode != MODE_OFF && !is_own_call)
        count_call(NULL, function->name);
    if (function->role.role == ROLE_LONGJMP && own_thread) {
        frames_recount(own_thread); /* what the signal has interrupted will not go on */
        thread_release(own_thread);
    }
    return needs_its_caller(function->role.role) ? give_back(NULL, call) : ACTION_GO_ON;
}

/* A pointer to a redirected function leads to its trampoline, which is in no library. */
RARE static void look_past_trampoline(uint64_t *address)
{
    uint64_t offset = *address - (uintptr_t)timer.trampolines.data;
    if (offset < timer.trampolines.size)
        *address = timer.functions[offset / (timer.trampolines.size / FUNCTIONS_MAX)].address;
}

__attribute__((used, flatten)) int timer_enter(struct call *call)
{
    const struct bound_function *function = &timer.functions[call->target];
    call->target = function->address;
    enum timing_mode mode = mode_of(function->name);
    if (!timer.is_started || (mode == MODE_OFF && !function->role.is_watched))
        return ACTION_GO_ON;
    if (function->role.role == ROLE_DLADDR)
        look_past_trampoline(&call->registers[0]);
    struct thread *thread = thread_take();
    if (!thread)
        return enter_without_thread(function, call, mode);
    /* The common case gets code of its own, with no test of its role. */
    int action = function->role.role == ROLE_NONE ? enter(thread, function, ROLE_NONE, call, mode)
                                                  : enter_with_role(thread, function, call, mode);
    thread_release(thread);
    return action;
}

static void leave(struct thread *thread, const struct call *call)
{
    struct moment now;
    moment_take(&now, thread);
    uintptr_t stack = (uintptr_t)call->stack;
    uint32_t returning = find_returning(thread, stack, call->return_address);
    for (uint32_t above = thread->depth; above > returning; above--) {
        const struct frame *frame = &thread->frames[above - 1];
        if (frame->kind == FRAME_REGION)
            continue;
        bool returns_now = is_call(frame) && frame->stack == stack;
        if (returns_now && frame->has_hook)
            end_role(thread, frame, call_result(call), now.ticks);
        frame_close(thread, above - 1, &now, returns_now);
    }
}

__attribute__((used, flatten)) void timer_leave(const struct call *call)
{
    struct thread *thread = thread_take();
    if (!thread)
        return;
    leave(thread, call);
    thread_release(thread);
}
