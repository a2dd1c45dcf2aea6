#include "audit/rtld/restart.h"

#include "audit/base/sys.h"
#include "audit/rtld/image.h"
#include "audit/rtld/process.h"

/*
 * A restart appends exactly two entries to the environment: a setting for the loader, then
 *     LIBCENSUS_RESTART=pid,count,added,preloaded,descriptor,size of comm,<comm><AT_EXECFN>
 */
#define MARKER_VARIABLE "LIBCENSUS_RESTART"
#define HIDDEN_AUDIT_VARIABLE "LD_AUDIt"
#define TUNABLE "glibc.rtld.optional_static_tls"

enum {
    RESTARTS_MAX = 16,
    OPTIONAL_TLS_DEFAULT = 512,
    COMM_SIZE = 16,
    ENTRIES_ADDED = 2,
    ENTRY_SIZE_MAX = 160 << 10, /* the kernel's limit for one string, and two paths */
    LOADER_OPTIONS_MAX = 64,
};

struct marker {
    unsigned long count;
    unsigned long added;
    unsigned long preloaded;
    unsigned long descriptor; /* one more than the descriptor that named the preload, or 0 */
};

/* The memory in which a restart is prepared. */
struct plan {
    char setting[ENTRY_SIZE_MAX];
    char marker[2 * SYS_PATH_MAX];
    char loader_line[ENTRY_SIZE_MAX];
    char **arguments;
    size_t size;
    char *pointers[];
};

static struct marker current;

bool restart_is_preloaded(void)
{
    return current.preloaded;
}

size_t restart_added_tls(void)
{
    return current.added;
}

static void rename_variable(struct span from, struct span to)
{
    for (char **entry = process.environment; *entry; entry++)
        if (entry_value(*entry, from))
            span_copy(*entry, to);
}

static unsigned long take_number(struct span *text)
{
    uint64_t number;
    return span_to_number(span_take_until(text, ','), &number) ? (unsigned long)number : 0;
}

RARE static void undo(char **added, struct span text)
{
    if (take_number(&text) != sys_getpid())
        return;
    current.count = take_number(&text);
    current.added = take_number(&text);
    current.preloaded = take_number(&text);
    current.descriptor = take_number(&text);
    size_t comm_size = take_number(&text);

    char comm[COMM_SIZE] = "";
    span_copy(comm, span_head(span_head(text, comm_size), COMM_SIZE - 1));
    SYS_CALL(SYS_prctl, PR_SET_NAME, comm);
    ElfW(auxv_t) *exec_name = process_auxv_entry(AT_EXECFN);
    if (exec_name)
        exec_name->a_un.a_val = (uintptr_t)span_skip(text, comm_size).data;

    /* With the old NULL they become an AT_IGNORE pair, for code that walks on to auxv. */
    added[0] = NULL;
    added[1] = (char *)AT_IGNORE;
    process.environment_count -= ENTRIES_ADDED;
    rename_variable(SPAN(HIDDEN_AUDIT_VARIABLE), SPAN(AUDIT_VARIABLE));
    if (current.descriptor)
        sys_close((int)current.descriptor - 1);
}

void restart_undo(void)
{
    if (process.environment_count < ENTRIES_ADDED)
        return;
    char **added = process.environment + process.environment_count - ENTRIES_ADDED;
    const char *marker = entry_value(added[1], SPAN(MARKER_VARIABLE));
    if (marker)
        undo(added, span_of(marker));
}

/* As strtoul reads it with base 0. */
static size_t parse_tunable(struct span text)
{
    bool is_hexadecimal = text.size > 1 && text.data[0] == '0' && to_lower(text.data[1]) == 'x';
    size_t base = is_hexadecimal ? 16 : span_starts_with(text, SPAN("0")) ? 8 : 10;
    size_t value = 0;
    for (size_t i = is_hexadecimal ? 2 : 0; i < text.size; i++) {
        size_t digit = span_index(SPAN("0123456789abcdef"), to_lower(text.data[i]));
        if (digit >= base)
            break;
        value = value * base + digit;
    }
    return value;
}

static size_t users_optional_tls(void)
{
    size_t value = OPTIONAL_TLS_DEFAULT;
    for (char **entry = process.environment; *entry; entry++) {
        struct span settings = span_of(entry_value(*entry, SPAN("GLIBC_TUNABLES")));
        while (settings.size) {
            struct span setting = span_take_until(&settings, ':');
            if (span_equals(span_take_until(&setting, '='), SPAN(TUNABLE)))
                value = parse_tunable(setting);
        }
    }
    return value;
}

size_t restart_optional_tls(void)
{
    return users_optional_tls() + current.added;
}

static size_t count_arguments(void)
{
    size_t count = 0;
    while (process.arguments[count])
        count++;
    return count;
}

/*
 * Under `ld.so ./program` the loader has taken its own arguments away. They are what stands in
 * /proc/self/cmdline up to the program's name. Returns how many they are, or 0.
 */
static size_t recover_loader_arguments(struct plan *plan)
{
    long size =
        sys_read_file("/proc/self/cmdline", plan->loader_line, sizeof plan->loader_line - 1);
    struct span line = {plan->loader_line, size > 0 ? (size_t)size : 0};
    bool is_value = true; /* of the option before it; the loader's own name passes as one */
    for (size_t count = 0; line.size && count < LOADER_OPTIONS_MAX;) {
        struct span word = span_take_until(&line, '\0');
        plan->arguments[count++] = (char *)word.data;
        if (!is_value && !span_starts_with(word, SPAN("--")))
            return count;
        is_value = !is_value && !span_equals(word, SPAN("--inhibit-cache")) &&
                   !span_equals(word, SPAN("--list"));
    }
    return 0;
}

static void plan_free(struct plan *plan)
{
    sys_unmap(plan, plan->size);
}

/* Lays out the same arguments, and the same environment with the two entries after it. */
static struct plan *plan_new(void)
{
    size_t argument_count = count_arguments();
    size_t environment_slots = process.environment_count + ENTRIES_ADDED + 1;
    size_t size = sizeof(struct plan) +
                  (environment_slots + LOADER_OPTIONS_MAX + argument_count + 1) * sizeof(char *);
    struct plan *plan = sys_map(size);
    if (!plan)
        return NULL;
    plan->size = size;
    for (size_t i = 0; i < process.environment_count; i++)
        plan->pointers[i] = process.environment[i];
    plan->pointers[process.environment_count] = plan->setting;
    plan->pointers[process.environment_count + 1] = plan->marker;

    plan->arguments = plan->pointers + environment_slots;
    plan->arguments[0] = process.arguments[0];
    size_t count = process_ran_through_loader() ? recover_loader_arguments(plan) : 1;
    if (count == 0) {
        plan_free(plan);
        return NULL;
    }
    for (size_t i = 1; i < argument_count; i++)
        plan->arguments[count++] = process.arguments[i];
    return plan;
}

static void execute(struct plan *plan, struct marker next)
{
    char comm[COMM_SIZE + 1] = "";
    SYS_CALL(SYS_prctl, PR_GET_NAME, comm);
    const unsigned long numbers[] = {
        sys_getpid(),   current.count + 1, next.added,
        next.preloaded, next.descriptor,   span_of(comm).size,
    };
    char *end = span_copy(plan->marker, SPAN(MARKER_VARIABLE "="));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        end = span_copy(write_decimal(end, numbers[i]), SPAN(","));
    span_copy(span_copy(end, span_of(comm)), span_head(span_of(process_exec_name()), SYS_PATH_MAX));

    if (SYS_CALL(SYS_execve, "/proc/self/exe", plan->arguments, plan->pointers) != -ENOENT)
        return;
    /* Without /proc. A script's interpreter has the script among its arguments already. */
    const char *program = process_is_script() ? process.arguments[0] : process_exec_name();
    SYS_CALL(SYS_execve, program, plan->arguments, plan->pointers);
}

void restart_with_more_tls(const struct link_map *main_map, size_t added)
{
    struct image loader = image_of(main_map->l_next); /* it is second until start-up ends */
    if (current.count >= RESTARTS_MAX || !image_contains(&loader, SPAN(TUNABLE)))
        return;
    struct plan *plan = plan_new();
    if (!plan)
        return;
    /* The loader reads every GLIBC_TUNABLES entry, so the user's own still counts. */
    write_decimal(span_copy(plan->setting, SPAN("GLIBC_TUNABLES=" TUNABLE "=")),
                  users_optional_tls() + added);
    execute(plan, (struct marker){.added = added});
    plan_free(plan);
}

/* This library's path; empty if another auditor is listed, since hiding ours would not help. */
static struct span sole_auditor(void)
{
    struct span list = span_of(environment_value(process.environment, SPAN(AUDIT_VARIABLE)));
    struct span own = NO_SPAN;
    for (struct span rest = list; rest.size;) {
        struct span item = span_take_until(&rest, ':');
        if (item.size && !process_is_own_auditor(list, item))
            return NO_SPAN;
        own = own.size ? own : item;
    }
    return span_head(own, SYS_PATH_MAX);
}

/* `ldd` would list the preload, and runs nothing that needs it. */
static bool only_lists_libraries(const struct plan *plan)
{
    for (size_t i = 1; process_ran_through_loader() && plan->arguments[i]; i++) {
        if (plan->arguments[i] == process.arguments[1])
            break;
        if (span_equals(span_of(plan->arguments[i]), SPAN("--list")))
            return true;
    }
    return environment_slot(process.environment, SPAN("LD_TRACE_LOADED_OBJECTS"));
}

/* LD_PRELOAD splits at blanks, so a path that holds one is passed as a descriptor. */
static char *write_own_path(char *to, struct span path, struct marker *next)
{
    if (span_index(path, ' ') == path.size)
        return span_copy(to, path);
    *process_write_auditor_path(to, path) = '\0';
    long fd = SYS_CALL(SYS_openat, AT_FDCWD, to, O_RDONLY);
    if (fd < 0)
        return to;
    next->descriptor = (unsigned long)fd + 1;
    return write_decimal(span_copy(to, SPAN("/proc/self/fd/")), (unsigned long)fd);
}

static void write_preload(char *to, const struct link_map *main_map, struct span own,
                          struct marker *next)
{
    const char *users = NULL; /* the loader takes the last such entry */
    for (char **entry = process.environment; *entry; entry++)
        users = entry_value(*entry, SPAN("LD_PRELOAD")) ?: users;
    to = span_copy(to, SPAN("LD_PRELOAD="));
    to = span_copy(span_copy(to, span_head(span_of(users), ENTRY_SIZE_MAX - 4 * SYS_PATH_MAX)),
                   SPAN(":"));
    /* AddressSanitizer refuses to run unless its library is the first. */
    struct image program = image_of(main_map);
    struct span first = span_of(image_string(&program, image_dynamic(&program, DT_NEEDED)));
    if (span_contains(first, SPAN("asan")))
        to = span_copy(span_copy(to, span_head(first, SYS_PATH_MAX)), SPAN(":"));
    *write_own_path(to, own, next) = '\0';
}

void restart_without_auditor(const struct link_map *main_map)
{
    struct span own = sole_auditor();
    struct plan *plan = own.size && current.count <= RESTARTS_MAX ? plan_new() : NULL;
    if (!plan)
        return;
    if (!only_lists_libraries(plan)) {
        struct marker next = {.preloaded = true};
        write_preload(plan->setting, main_map, own, &next);
        rename_variable(SPAN(AUDIT_VARIABLE), SPAN(HIDDEN_AUDIT_VARIABLE));
        execute(plan, next);
        rename_variable(SPAN(HIDDEN_AUDIT_VARIABLE), SPAN(AUDIT_VARIABLE));
        if (next.descriptor)
            sys_close((int)next.descriptor - 1);
    }
    plan_free(plan);
}
