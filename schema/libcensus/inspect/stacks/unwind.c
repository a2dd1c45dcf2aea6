#include "schema/libcensus/inspect/stacks/unwind.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "schema/libcensus/inspect/stacks/symbols.h"

enum {
    CALLS_MAX = 1 << 20, /* more than a usual stack holds when it overflows */
    REPEATS_SHOWN = 3,
    SHOWN_MAX = 128, /* of a deeper stack, only its two ends are named */
    INNER_SHOWN = 32,
    OUTER_SHOWN = 16,
};

/* The file that the process has, also in a container, or after its program was built again. */
static int open_mapped(pid_t pid, const char *name)
{
    AUTO_FREE char *program = format("/proc/%d/exe", pid);
    char target[PATH_MAX];
    ssize_t size = readlink(program, target, sizeof target);
    if (size > 0 && span_equals((struct span){target, (size_t)size}, span_of(name)))
        return open(program, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *path = format("/proc/%d/root%s", pid, name);
    return name[0] == '/' ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

/* libdw's own way reads the vDSO, and a deleted library, from the process's memory. */
static int find_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                    char **file_name, Elf **elf)
{
    const struct unwinder *unwinder = *context;
    int fd = unwinder ? open_mapped(unwinder->pid, name) : -1;
    if (fd < 0)
        return dwfl_linux_proc_find_elf(module, context, name, base, file_name, elf);
    *file_name = must(strdup(name));
    return fd;
}

static int set_context(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                       void *unwinder)
{
    (void)module;
    (void)name;
    (void)base;
    *context = unwinder;
    return DWARF_CB_OK;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)dwfl;
    struct unwinder *unwinder = context;
    const struct snapshot *snapshot = unwinder->snapshot;
    uint64_t offset = address - snapshot->stack_address;
    if (offset < snapshot->stack_size && snapshot->stack_size - offset >= sizeof *word) {
        memcpy(word, snapshot->stack + offset, sizeof *word);
        return true;
    }
    offset = address % UNWIND_PAGE_SIZE;
    uint64_t page = address - offset;
    if (page != unwinder->page_address) {
        ssize_t size = pread(unwinder->memory, unwinder->page, UNWIND_PAGE_SIZE, (off_t)page);
        unwinder->page_address = size == UNWIND_PAGE_SIZE ? page : 0;
    }
    if (!unwinder->page_address || offset + sizeof *word > UNWIND_PAGE_SIZE)
        return false;
    memcpy(word, unwinder->page + offset, sizeof *word);
    return true;
}

/* Whatever its id, the thread is that of the snapshot. */
static bool get_thread(Dwfl *dwfl, pid_t tid, void *context, void **thread_context)
{
    (void)dwfl;
    (void)tid;
    *thread_context = context;
    return true;
}

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread_context)
{
    (void)dwfl;
    (void)context;
    (void)thread_context;
    return 0;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct snapshot *snapshot = ((const struct unwinder *)context)->snapshot;
    dwfl_thread_state_register_pc(thread, snapshot->pc);
    if (snapshot->has_all_registers)
        return dwfl_thread_state_registers(thread, 0, REGISTER_COUNT, snapshot->registers);
    return dwfl_thread_state_registers(thread, REGISTER_SP, 1, &snapshot->registers[REGISTER_SP]);
}

bool unwinder_open(struct unwinder *unwinder, pid_t pid, int memory, struct error *error)
{
    static const Dwfl_Callbacks files = {.find_elf = find_elf,
                                         .find_debuginfo = dwfl_standard_find_debuginfo};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .get_thread = get_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = set_registers};
    unwinder->dwfl = must(dwfl_begin(&files));
    unwinder->pid = pid;
    unwinder->memory = memory;
    int cause = dwfl_linux_proc_report(unwinder->dwfl, pid);
    if (cause != 0 || dwfl_report_end(unwinder->dwfl, NULL, NULL) != 0)
        return FAIL(error, "cannot read its map: %s",
                    cause > 0 ? strerror(cause) : dwfl_errmsg(-1));
    dwfl_getmodules(unwinder->dwfl, set_context, unwinder, 0);
    if (!dwfl_attach_state(unwinder->dwfl, NULL, pid, &threads, unwinder))
        return FAIL(error, "cannot read its program: %s", dwfl_errmsg(-1));
    return true;
}

void unwinder_release(struct unwinder *unwinder)
{
    if (unwinder->must_stay)
        dwfl_getmodules(unwinder->dwfl, set_context, NULL, 0);
    else
        dwfl_end(unwinder->dwfl);
}

static int add_call(Dwfl_Frame *frame, void *context)
{
    struct calls *calls = context;
    Dwarf_Addr address;
    bool is_interrupted;
    if (!dwfl_frame_pc(frame, &address, &is_interrupted) || calls->count == CALLS_MAX)
        return DWARF_CB_ABORT;
    if (is_interrupted)
        calls->interrupted = calls->count;
    /* A return address may be that of the next line, or the next function. */
    *APPEND(calls->addresses, calls->count) = is_interrupted ? address : address - 1;
    return DWARF_CB_OK;
}

/* libdw also ends quietly where it lacks a register. A thread's first function says that it is one.
 */
static bool has_no_caller(Dwfl *dwfl, uint64_t address)
{
    Dwfl_Module *module = dwfl_addrmodule(dwfl, address);
    Dwarf_Addr bias;
    Dwarf_CFI *table = module ? dwfl_module_eh_cfi(module, &bias) : NULL;
    AUTO_FREE Dwarf_Frame *frame = NULL;
    if (!table || dwarf_cfi_addrframe(table, address - bias, &frame) != 0)
        return false;
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    int return_address = dwarf_frame_info(frame, NULL, NULL, NULL);
    return dwarf_frame_register(frame, return_address, room, &operations, &count) == 0 &&
           count == 0 && operations == room;
}

/* After a call through a bad pointer there is no code to unwind, but the return address is at hand.
 */
static void undo_call(struct unwinder *unwinder, struct snapshot *snapshot)
{
#ifdef __x86_64__
    read_word(unwinder->dwfl, snapshot->registers[REGISTER_SP], &snapshot->pc, unwinder);
    snapshot->registers[REGISTER_SP] += sizeof snapshot->pc;
#else
    (void)unwinder;
    snapshot->pc = snapshot->registers[REGISTER_LINK];
#endif
    snapshot->pc--;
}

void unwind(struct unwinder *unwinder, const struct snapshot *snapshot, struct calls *calls)
{
    struct snapshot start = *snapshot;
    unwinder->snapshot = &start;
    unwinder->page_address = 0;
    calls->count = 0;
    char code;
    bool is_lost = unwinder->memory >= 0 && pread(unwinder->memory, &code, 1, (off_t)start.pc) != 1;
    if (is_lost) {
        *APPEND(calls->addresses, calls->count) = start.pc;
        undo_call(unwinder, &start);
    }
    dwfl_getthread_frames(unwinder->dwfl, unwinder->pid, add_call, calls);
    calls->is_whole =
        calls->count && has_no_caller(unwinder->dwfl, calls->addresses[calls->count - 1]);
    unwinder->snapshot = NULL;
}

/* Returns the addresses that are to be named, with UINT64_MAX for each gap. */
static struct calls without_repeats(const struct calls *calls, size_t first)
{
    struct calls kept = {0};
    for (size_t i = first, repeats; i < calls->count; i += repeats) {
        repeats = 1;
        while (i + repeats < calls->count && calls->addresses[i + repeats] == calls->addresses[i])
            repeats++;
        for (size_t shown = 0; shown < repeats && shown < REPEATS_SHOWN; shown++)
            *APPEND(kept.addresses, kept.count) = calls->addresses[i];
        if (repeats > REPEATS_SHOWN)
            *APPEND(kept.addresses, kept.count) = UINT64_MAX;
    }
    return kept;
}

void unwinder_name(struct unwinder *unwinder, const struct calls *calls, size_t first,
                   struct frames *frames)
{
    AUTO(calls_release) struct calls kept = without_repeats(calls, first);
    for (size_t i = 0; i < kept.count; i++) {
        bool is_middle = kept.count > SHOWN_MAX && i == INNER_SHOWN;
        if (is_middle || kept.addresses[i] == UINT64_MAX)
            frames_add(frames, frame_named("..."));
        else
            unwinder->must_stay |= symbols_add_frames(unwinder->dwfl, kept.addresses[i], frames);
        if (is_middle)
            i = kept.count - OUTER_SHOWN - 1;
    }
}

void calls_release(struct calls *calls)
{
    free(calls->addresses);
}
