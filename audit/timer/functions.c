#include "audit/timer/functions.h"

#include "audit/base/pattern.h"
#include "audit/timer/allocations.h"
#include "audit/timer/io.h"
#include "audit/timer/mpi.h"
#include "audit/timer/regions.h"
#include "audit/timer/tables.h"

#define SETJMPS "setjmp _setjmp sigsetjmp __sigsetjmp"
#define LONGJMPS "longjmp _longjmp siglongjmp __longjmp_chk"
#define LOADER_FUNCTIONS "dlopen dlmopen dlsym dlvsym"
#define DLADDRS "dladdr dladdr1"
#define EXECS "execl execle execlp execv execve execveat execvp execvpe fexecve"

/* The first of these return twice, or on another stack. The rest look at their return address. */
#define NEEDING_THEIR_CALLER                                                                     \
    "vfork __vfork getcontext swapcontext clone __clone syscall _U*_getcontext* unw_getcontext " \
    "__unw_getcontext jump_fcontext ontop_fcontext _ITM_beginTransaction "                       \
    "__morestack* " LOADER_FUNCTIONS                                                             \
    " dl_iterate_phdr backtrace _Unwind_Backtrace mcount _mcount "                               \
    "__fentry__"

#define NEVER_RETURNING                                                                           \
    "exit _exit _Exit quick_exit abort pthread_exit thrd_exit setcontext __libc_start_main "      \
    "__assert_fail __stack_chk_fail __cxa_throw __cxa_rethrow _Unwind_RaiseException "            \
    "_Unwind_Resume* _Unwind_ForcedUnwind __pthread_unwind_next _ZSt*__throw_* _gfortran_stop_* " \
    "_gfortran_error_stop_*"

/* The calls of the first are seen as routines, and the others are made only for an auditor. */
#define NEVER_BOUND "__cyg_profile_func_* _dl_audit_*"

static enum role fixed_role(struct span symbol)
{
    if (pattern_list_matches(SPAN(SETJMPS), symbol))
        return ROLE_SETJMP;
    if (pattern_list_matches(SPAN(LONGJMPS), symbol))
        return ROLE_LONGJMP;
    if (pattern_list_matches(SPAN(EXECS), symbol))
        return ROLE_EXEC;
    if (pattern_list_matches(SPAN(NEEDING_THEIR_CALLER), symbol))
        return ROLE_NEEDS_ITS_CALLER;
    if (pattern_list_matches(SPAN(NEVER_RETURNING), symbol))
        return ROLE_NEVER_RETURNS;
    if (pattern_list_matches(SPAN(DLADDRS), symbol))
        return ROLE_DLADDR;
    return span_equals(symbol, SPAN("__cxa_begin_catch")) ? ROLE_CATCH : ROLE_NONE;
}

/* A symbol, as the timer sees it. */
struct description {
    struct function_role role;
    struct span name; /* for MPI, that of the C function */
    char buffer[MPI_NAME_SIZE_MAX];
};

/* Programs in Fortran have routines of their own such as mpi_halo. The address is 0 if unknown. */
static bool describe_as_mpi(struct span symbol, uintptr_t address, struct description *description)
{
    description->name = mpi_describe(symbol, description->buffer, &description->role);
    if (!description->name.size)
        return false;
    if (!description->role.is_fortran || !address)
        return true;
    return timer.segment->objects[timing_object_at(timer.segment, address)].is_mpi;
}

static void describe(struct span symbol, uintptr_t address, struct description *description)
{
    struct function_role *role = &description->role;
    if (describe_as_mpi(symbol, address, description))
        return;
    description->name = symbol;
    uint8_t as_io = io_variant(symbol);
    uint8_t as_allocator = timer.segment->has_allocations ? allocation_variant(symbol) : 0;
    if (as_io) {
        *role = (struct function_role){.role = ROLE_IO, .variant = as_io};
    } else if (as_allocator) {
        *role = (struct function_role){ROLE_ALLOCATOR, as_allocator, .is_watched = true};
    } else {
        *role = (struct function_role){.role = fixed_role(symbol)};
        role->is_watched = role->role > ROLE_NEVER_RETURNS;
    }
}

static bool is_named(struct span name)
{
    struct span rules = {timer.segment->rules, timer.segment->first_rules_size};
    enum timing_mode mode;
    return timing_rules_find(rules, name, &mode);
}

static bool is_chosen(struct span symbol, const struct description *description)
{
    return is_named(symbol) || (description->role.role == ROLE_MPI && is_named(description->name));
}

enum timer_interest functions_interest_in(struct span symbol, uintptr_t address)
{
    struct description description;
    describe(symbol, address, &description);
    if (is_chosen(symbol, &description) && !pattern_list_matches(SPAN(NEVER_BOUND), symbol))
        return TIMER_MEASURES;
    return description.role.is_watched ? TIMER_WATCHES : TIMER_IGNORES;
}

static bool is_always_bound(struct span symbol, uintptr_t address)
{
    struct description description;
    bool is_mpi = describe_as_mpi(symbol, address, &description);
    bool is_allocator = timer.segment->has_allocations && allocation_variant(symbol);
    bool is_io = timer.segment->has_trace && io_variant(symbol);
    bool is_loaders = pattern_list_matches(SPAN(LOADER_FUNCTIONS " " DLADDRS), symbol);
    return is_mpi || is_allocator || is_io || is_loaders;
}

struct symbol_wish functions_note_symbol(struct span symbol, uintptr_t address)
{
    if (span_equals(symbol, SPAN("__cyg_profile_func_enter")))
        return (struct symbol_wish){.replacement = (uintptr_t)routine_enter};
    if (span_equals(symbol, SPAN("__cyg_profile_func_exit")))
        return (struct symbol_wish){.replacement = (uintptr_t)routine_exit};
    mpi_note_symbol(symbol, address);
    struct symbol_wish wish = {.is_always_bound = is_always_bound(symbol, address)};
    if (wish.is_always_bound && functions_may_miss(symbol))
        timer.segment->names[name_of_text(NAME_POINTER, symbol)].is_redirected = true;
    return wish;
}

/* The names of MPI in C are its own, so it is known in advance that they will be redirected. */
bool functions_may_miss(struct span symbol)
{
    if (!is_named(symbol) || pattern_list_matches(SPAN(NEVER_BOUND), symbol))
        return false;
    struct description description;
    return !describe_as_mpi(symbol, 0, &description) || description.role.is_fortran;
}

void functions_note_pointer(struct span symbol)
{
    uint32_t *count = &timer.segment->pointer_count;
    bool is_new =
        LOAD(*count) <= TIMING_POINTERS_MAX && !name_find(record_hash(symbol, NAME_POINTER));
    if (is_new && FETCH_ADD(*count, 1) < TIMING_POINTERS_MAX)
        name_of_text(NAME_POINTER, symbol);
}

static uint32_t add_name(uint64_t key, struct span symbol, const struct description *description,
                         uintptr_t address)
{
    enum role role = description->role.role;
    struct timing_name name = {
        .key = key,
        .address = address,
        .kind = NAME_FUNCTION,
        .cannot_be_timed = !role_can_be_timed(role),
    };
    if (role == ROLE_MPI)
        name.kind = NAME_MPI;
    if (role == ROLE_IO)
        name.kind = NAME_IO;
    enum timing_mode mode = MODE_OFF;
    if (!mode_by_rules(description->name, &mode))
        mode_by_rules(symbol, &mode);
    name.is_chosen = is_chosen(symbol, description);
    name.mode = name.is_chosen ? mode : MODE_OFF;
    return name_add(name, description->name);
}

bool functions_bind(uint32_t number, struct span symbol, uintptr_t address)
{
    struct description description;
    describe(symbol, address, &description);
    uint64_t key = record_hash(symbol, address);
    uint32_t name = name_find(key);
    if (!name)
        name = add_name(key, symbol, &description, address);
    if (name)
        timer.functions[number] = (struct bound_function){address, name, description.role};
    return name != 0;
}
