#include "audit/timer/allocations.h"

#include "audit/base/pattern.h"
#include "audit/timer/events.h"

enum variant {
    NO_ALLOCATOR,
    LIKE_MALLOC,
    LIKE_CALLOC,
    LIKE_REALLOC,
    LIKE_MEMALIGN,
    LIKE_POSIX_MEMALIGN,
    LIKE_MMAP,
    LIKE_FREE,
};

enum kept {
    KEPT_SIZE,
    KEPT_RESULT_PLACE,
};

/* The operators new of C++ are here so that the site is their caller. They free with free. */
uint8_t allocation_variant(struct span symbol)
{
    static const char patterns[][sizeof "malloc valloc _Znwm* _Znam*"] = {
        [LIKE_MALLOC] = "malloc valloc _Znwm* _Znam*",
        [LIKE_CALLOC] = "calloc",
        [LIKE_REALLOC] = "realloc",
        [LIKE_MEMALIGN] = "memalign aligned_alloc",
        [LIKE_POSIX_MEMALIGN] = "posix_memalign",
        [LIKE_MMAP] = "mmap mmap64",
        [LIKE_FREE] = "free munmap",
    };
    for (enum variant variant = LIKE_MALLOC; variant <= LIKE_FREE; variant++)
        if (pattern_list_matches(span_of(patterns[variant]), symbol))
            return variant;
    return NO_ALLOCATOR;
}

static bool is_inside_allocator(const struct thread *thread)
{
    return thread->depth && thread->frames[thread->depth - 1].role.role == ROLE_ALLOCATOR;
}

/* A forked child's memory is not its parent's, so it is left out. */
bool allocation_begin(struct thread *thread, struct frame *frame, struct call *call)
{
    const uint64_t *arguments = call->registers;
    enum variant variant = frame->role.variant;
    if (thread->pid != timer.first_pid || is_inside_allocator(thread))
        return false;
    if ((variant == LIKE_FREE || variant == LIKE_REALLOC) && arguments[0])
        event_put(thread, EVENT_FREE, ticks_now(), 0, arguments, 1);
    frame->kept[KEPT_RESULT_PLACE] = arguments[0];
    if (variant == LIKE_MALLOC)
        frame->kept[KEPT_SIZE] = arguments[0];
    else if (variant == LIKE_CALLOC)
        frame->kept[KEPT_SIZE] = arguments[0] * arguments[1];
    else if (variant == LIKE_POSIX_MEMALIGN)
        frame->kept[KEPT_SIZE] = arguments[2];
    else
        frame->kept[KEPT_SIZE] = arguments[1];
    return variant != LIKE_FREE;
}

void allocation_end(struct thread *thread, const struct frame *frame, uint64_t result, uint64_t now)
{
    if (frame->role.variant == LIKE_POSIX_MEMALIGN)
        result = (int)result == 0 ? *(const uint64_t *)frame->kept[KEPT_RESULT_PLACE] : 0;
    uint64_t words[] = {result, frame->kept[KEPT_SIZE]};
    if (result && result != (uintptr_t)MAP_FAILED)
        event_put(thread, EVENT_ALLOCATE, now, frame->site, WORDS_OF(words));
}
