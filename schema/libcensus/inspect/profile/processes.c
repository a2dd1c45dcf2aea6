#include "schema/libcensus/inspect/profile/processes.h"

#include <search.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"

#define NO_FILES SPAN("//anon* /dev/zero* /memfd:* /SYSV* /anon_hugepage* [*")

enum {
    PROCESSES_MAX = 32768,
    MAPPINGS_MAX = 4096,
    MAPS_SIZE_MAX = 8 << 20,
};

static int compare_pids(const void *a, const void *b)
{
    return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

struct process *processes_find(const struct processes *processes, pid_t pid)
{
    struct process **found = tfind(&(struct process){.pid = pid}, &processes->latest, compare_pids);
    return found ? *found : NULL;
}

struct process *processes_add(struct processes *processes, pid_t pid)
{
    tdelete(&(struct process){.pid = pid}, &processes->latest, compare_pids);
    if (processes->count == PROCESSES_MAX)
        return NULL;
    struct process *process = must(calloc(1, sizeof *process));
    process->pid = pid;
    must(tsearch(process, &processes->latest, compare_pids));
    *APPEND(processes->all, processes->count) = process;
    return process;
}

/* No note tells of an unmapping, so a later mapping of the same addresses goes first. */
static void add_mapping(struct process *process, struct mapping added, struct span path,
                        struct span build_id)
{
    size_t kept = 0;
    for (size_t i = 0; i < process->mapping_count; i++) {
        struct mapping old = process->mappings[i];
        if (old.start >= added.start && old.end <= added.end)
            mapped_file_let_go(old.file);
        else
            process->mappings[kept++] = old;
    }
    process->mapping_count = kept;
    if (kept == MAPPINGS_MAX)
        return;
    struct span deleted = SPAN(" (deleted)");
    if (span_starts_with(path, SPAN("[v"))) /* the vDSO, or vsyscall */
        added.kind = SAMPLES_KERNEL;
    else if (!path.size || pattern_list_matches(NO_FILES, path))
        added.kind = SAMPLES_JIT;
    else if (span_ends_with(path, deleted) && !build_id.size)
        added.kind = SAMPLES_UNKNOWN;
    else
        added.file = mapped_file_hold(
            span_head(path, path.size - (span_ends_with(path, deleted) ? deleted.size : 0)),
            build_id);
    *APPEND(process->mappings, process->mapping_count) = added;
    process->changes += added.file != NULL;
}

static struct process *begin(struct processes *processes, const struct note *note)
{
    struct process *old = processes_find(processes, note->pid);
    if (old && !old->ended)
        old->ended = note->time;
    struct process *process = processes_add(processes, note->pid);
    if (!process)
        return NULL;
    process->began = note->time;
    const struct process *parent =
        note->kind == NOTE_FORK ? processes_find(processes, note->other) : NULL;
    for (size_t i = 0; parent && i < parent->mapping_count; i++) {
        *APPEND(process->mappings, process->mapping_count) = parent->mappings[i];
        if (parent->mappings[i].file)
            parent->mappings[i].file->holders++;
    }
    return process;
}

struct process *processes_follow(struct processes *processes, const struct note *note)
{
    if (note->kind == NOTE_FORK || note->kind == NOTE_EXEC)
        return begin(processes, note);
    struct process *process = processes_find(processes, note->pid);
    if (process && note->kind == NOTE_EXIT && !process->ended)
        process->ended = note->time;
    if (process && note->kind == NOTE_MAP)
        add_mapping(process,
                    (struct mapping){.start = note->address,
                                     .end = note->address + note->size,
                                     .offset = note->offset},
                    span_of(note->data), (struct span){note->build_id, note->build_id_size});
    return process;
}

/* Each line has the addresses, rights, offset, device, inode and path. */
void process_read_maps(struct process *process)
{
    AUTO_FREE char *name = format("/proc/%d/maps", process->pid);
    size_t size;
    AUTO_FREE char *text = read_file(name, MAPS_SIZE_MAX, &size);
    for (struct span rest = span_of(text); rest.size;) {
        struct span line = span_take_until(&rest, '\n');
        struct mapping mapping = {0};
        mapping.start = strtoull(span_take_until(&line, '-').data, NULL, 16);
        mapping.end = strtoull(span_take_until(&line, ' ').data, NULL, 16);
        bool is_code = span_contains(span_take_until(&line, ' '), SPAN("x"));
        mapping.offset = strtoull(span_take_until(&line, ' ').data, NULL, 16);
        span_take_until(&line, ' ');
        span_take_until(&line, ' ');
        if (is_code && !process_locate(process, mapping.start).end)
            add_mapping(process, mapping, pattern_trim(line), NO_SPAN);
    }
}

struct mapping process_locate(const struct process *process, uint64_t address)
{
    for (size_t i = process->mapping_count; i-- > 0;) {
        struct mapping mapping = process->mappings[i];
        if (address >= mapping.start && address < mapping.end) {
            mapping.offset += address - mapping.start;
            return mapping;
        }
    }
    return (struct mapping){.kind = SAMPLES_UNKNOWN};
}

void processes_sweep(struct processes *processes, bool (*keep)(void *, struct process *),
                     void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < processes->count; i++) {
        struct process *process = processes->all[i];
        if (keep(context, process)) {
            processes->all[kept++] = process;
            continue;
        }
        if (processes_find(processes, process->pid) == process)
            tdelete(process, &processes->latest, compare_pids);
        for (size_t mapping = 0; mapping < process->mapping_count; mapping++)
            mapped_file_let_go(process->mappings[mapping].file);
        free(process->mappings);
        free(process);
    }
    processes->count = kept;
    if (!kept) {
        free(processes->all);
        processes->all = NULL;
    }
}
