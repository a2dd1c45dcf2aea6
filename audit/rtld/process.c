#include "audit/rtld/process.h"

#include "audit/base/sys.h"
#include "audit/policy/config.h"
#include "audit/record/stack_request.h"

struct process process;

void process_init(char **arguments, char **environment)
{
    size_t count = 0;
    bool is_counted = false;
    bool has_backtraces = false;
    for (; environment[count]; count++) {
        is_counted |= entry_value(environment[count], SPAN(COUNT_VARIABLE)) != NULL;
        has_backtraces |= entry_value(environment[count], SPAN(BACKTRACE_VARIABLE)) != NULL;
    }
    process = (struct process){arguments,  environment,   count, (void *)(environment + count + 1),
                               is_counted, has_backtraces};
}

ElfW(auxv_t) * process_auxv_entry(unsigned long type)
{
    for (ElfW(auxv_t) *entry = process.auxv; entry->a_type != AT_NULL; entry++)
        if (entry->a_type == type)
            return entry;
    return NULL;
}

uintptr_t process_auxv(unsigned long type)
{
    const ElfW(auxv_t) *entry = process_auxv_entry(type);
    return entry ? entry->a_un.a_val : 0;
}

struct span process_real_path(const char *path, char *buffer)
{
    int fd = sys_open(path, O_PATH, 0);
    if (fd < 0)
        return NO_SPAN;
    char link[sizeof "/proc/self/fd/" + DECIMAL_DIGITS_MAX];
    *write_decimal(span_copy(link, SPAN("/proc/self/fd/")), (unsigned long)fd) = '\0';
    long size = SYS_CALL(SYS_readlinkat, AT_FDCWD, link, buffer, SYS_PATH_MAX);
    sys_close(fd);
    return size > 0 && buffer[0] == '/' ? (struct span){buffer, (size_t)size} : NO_SPAN;
}

bool process_is_own_auditor(struct span list, struct span item)
{
    if (span_equals(span_basename(item), SPAN("libcensus-audit.so")))
        return true;
    /* Under another name, it is ours if it is all that the list holds. */
    while (list.size) {
        struct span other = span_take_until(&list, ':');
        if (other.size && !span_equals(other, item))
            return false;
    }
    return item.size > 0;
}

char *process_write_auditor_path(char *to, struct span item)
{
    size_t token = span_search(item, SPAN("$LIB"));
    to = span_copy(to, span_head(item, token));
    if (token == item.size)
        return to;
    /* Whatever this loader puts for $LIB, an installation has these two folders. */
    to = span_copy(to, sizeof(long) == sizeof(uint64_t) ? SPAN("lib64") : SPAN("lib32"));
    return span_copy(to, span_skip(item, token + SPAN("$LIB").size));
}

static struct span own_item(struct span list)
{
    for (struct span rest = list; rest.size;) {
        struct span item = span_take_until(&rest, ':');
        if (process_is_own_auditor(list, item))
            return item;
    }
    return NO_SPAN;
}

/* The entry can only shrink, so it is rewritten in place. */
static void hide_auditor(char *value)
{
    struct span list = span_of(value);
    struct span own = own_item(list);
    bool is_known_by_name = span_equals(span_basename(own), SPAN("libcensus-audit.so"));
    char *end = value;
    for (struct span rest = list; is_known_by_name && rest.size;) {
        struct span item = span_take_until(&rest, ':');
        if (item.size && !span_equals(span_basename(item), SPAN("libcensus-audit.so")))
            end = span_copy(end > value ? span_copy(end, SPAN(":")) : end, item);
    }
    *end = '\0';
}

/* An entry cannot be taken out of the environment, since auxv follows it. This takes its place. */
static char unset_entry[] = "LIBCENSUS_UNSET=";

void process_unset(char **entry)
{
    *entry = unset_entry;
}

struct span process_own_auditor(void)
{
    struct span list = span_of(environment_value(process.environment, SPAN(AUDIT_VARIABLE)));
    return span_head(own_item(list), SYS_PATH_MAX);
}

/* The auditor lies in lib/libcensus, or in a directory below that. */
void process_write_companion_path(char *to, struct span name)
{
    struct span auditor = process_own_auditor();
    while (auditor.size && !span_ends_with(auditor, SPAN("/libcensus/")))
        auditor.size--;
    span_copy(span_copy(to, auditor), auditor.size ? name : NO_SPAN);
}

bool process_hide_auditor(void)
{
    bool was_listed = false;
    for (char **entry = process.environment; *entry; entry++) {
        char *value = (char *)entry_value(*entry, SPAN(AUDIT_VARIABLE));
        if (!own_item(span_of(value)).size)
            continue;
        was_listed = true;
        hide_auditor(value);
        if (!*value) /* before 2.32, glibc runs short of static TLS even with an empty one */
            process_unset(entry);
    }
    return was_listed;
}

bool process_is_script(void)
{
    char start[2] = "";
    sys_read_file(process_exec_name(), start, sizeof start);
    return span_equals((struct span){start, sizeof start}, SPAN("#!"));
}
