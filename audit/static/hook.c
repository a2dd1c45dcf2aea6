/*
 * The start hook of static executables. It stays in users' binaries for years, so it knows no
 * configuration and no policy: it appends one record, and the collector decides what to keep.
 */
#include "audit/static/hook.h"

#include <elf.h>

#include "audit/base/sys.h"
#include "audit/record/notes.h"
#include "audit/record/spool.h"
#include "audit/record/writer.h"

enum {
    AUXV_ENTRIES_MAX = 128,
    VALUE_SIZE_MAX = 32 << 10,
    HOOK_RECORD_SIZE_MAX = 256 << 10,
};

/* Mapped, so that the hook leaves neither a large bss nor its traces on the program's stack. */
struct scratch {
    Elf64_auxv_t auxv[AUXV_ENTRIES_MAX];
    struct utsname system;
    char directory[SYS_PATH_MAX];
    char executable[SYS_PATH_MAX];
    char record[HOOK_RECORD_SIZE_MAX];
};

/* glibc and musl both link it in, and musl passes no arguments to constructors. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern char **__environ __attribute__((weak, visibility("hidden")));
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern const char __ehdr_start[] __attribute__((weak, visibility("hidden")));

/* The wrapper fills `flags` in after the link. */
static const struct {
    uint32_t owner_size;
    uint32_t content_size;
    uint32_t type;
    char owner[(sizeof STAMP_NOTE_OWNER + 3) / 4 * 4];
    uint32_t flags;
} flags_note __attribute__((section(".note.libcensus.id"), used, aligned(4))) = {
    sizeof STAMP_NOTE_OWNER, sizeof(uint32_t), STAMP_NOTE_HOOK_FLAGS, STAMP_NOTE_OWNER, 0,
};

static const Elf64_auxv_t *auxv_entry(const Elf64_auxv_t *auxv, uint64_t type)
{
    for (; auxv->a_type != AT_NULL; auxv++)
        if (auxv->a_type == type)
            return auxv;
    return NULL;
}

static bool auxv_is_zero(const Elf64_auxv_t *auxv, uint64_t type)
{
    const Elf64_auxv_t *entry = auxv_entry(auxv, type);
    return entry && entry->a_un.a_val == 0;
}

/* Reads the notes through the ELF header, if the linker has mapped that. */
static void identify_self(struct file_identity *file)
{
    const Elf64_Ehdr *header = (const void *)__ehdr_start;
    if (!header)
        return;
    const Elf64_Phdr *segments = (const void *)(__ehdr_start + header->e_phoff);
    uintptr_t base = 0;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0)
            base = (uintptr_t)header - segments[i].p_vaddr;
    for (size_t i = 0; i < header->e_phnum; i++) {
        struct span notes = {(const char *)(base + segments[i].p_vaddr), segments[i].p_memsz};
        if (segments[i].p_type == PT_NOTE && segments[i].p_vaddr)
            notes_identify(notes, segments[i].p_align, file);
    }
}

static void put_variables(struct writer *writer, char **environment)
{
    struct span names = span_of(environment_value(environment, SPAN(HOOK_NAMES_VARIABLE)));
    while (names.size) {
        char **slot = environment_slot(environment, span_take_until(&names, ','));
        if (slot)
            field_put(writer, FIELD_JOB_VARIABLE, span_head(span_of(*slot), VALUE_SIZE_MAX));
    }
}

static void record_start(struct scratch *scratch, struct span spool, char **environment)
{
    /*
     * Not from the stack, where libc may have moved things. A setuid program would create files
     * where its caller says, and a dynamic one has the auditor.
     */
    sys_read_file("/proc/self/auxv", scratch->auxv, sizeof scratch->auxv - sizeof *scratch->auxv);
    if (!auxv_is_zero(scratch->auxv, AT_SECURE) || !auxv_is_zero(scratch->auxv, AT_BASE))
        return;

    struct file_identity self = {sys_own_executable(scratch->executable), NO_SPAN, NO_SPAN};
    identify_self(&self);
    SYS_CALL(SYS_uname, &scratch->system);
    struct writer writer = record_begin(scratch->record, sizeof scratch->record, RECORD_STATIC);
    field_put_file(&writer, FIELD_EXECUTABLE, &self, NO_SPAN);
    const Elf64_auxv_t *name = auxv_entry(scratch->auxv, AT_EXECFN);
    struct span directory = sys_getcwd(scratch->directory);
    if (name)
        field_put_opened_as(&writer, (const char *)name->a_un.a_val, directory, self.path);
    field_put_number(&writer, FIELD_TIME, sys_clock(CLOCK_REALTIME));
    field_put_number(&writer, FIELD_PID, sys_getpid());
    field_put(&writer, FIELD_HOST, span_of(scratch->system.nodename));
    field_put(&writer, FIELD_DIRECTORY, directory);
    uint32_t flags = *(const volatile uint32_t *)&flags_note.flags;
    if (flags)
        field_put_number(&writer, FIELD_FLAGS, flags);
    put_variables(&writer, environment);
    spool_append(spool, sys_geteuid(), record_end(&writer));
}

static void start_hook(void)
{
    char **environment = &__environ ? __environ : NULL;
    if (!environment)
        return;
    struct span spool = span_of(environment_value(environment, SPAN(HOOK_VARIABLE)));
    struct scratch *scratch = spool.size ? sys_map(sizeof *scratch) : NULL;
    if (!scratch)
        return;
    struct span other_spool = span_of(environment_value(environment, SPAN(SPOOL_VARIABLE)));
    record_start(scratch, other_spool.size ? other_spool : spool, environment);
    sys_unmap(scratch, sizeof *scratch);
}

/* The first of the constructors, before one of the program's can install a seccomp filter. */
static void (*constructor)(void) __attribute__((section(".init_array.00000"), used)) = start_hook;
