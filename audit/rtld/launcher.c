#include "audit/rtld/launcher.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/rtld/container.h"
#include "audit/rtld/process.h"

#define INSTALL_FOLDER "/lib/libcensus"

/* memcheck reports invalid frees in the loader when any auditor is present. */
#define ALWAYS_HIDDEN_FROM SPAN("valgrind valgrind.bin")

static char contained[] = CONTAINER_VARIABLE "=yes";

static struct span without_final_slash(struct span path)
{
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

/* Whether bwrap binds the prefix, or its lib/libcensus, at the same path inside. */
static bool is_bound_by_bwrap(struct span auditor)
{
    struct span prefix = span_head(auditor, span_search(auditor, SPAN(INSTALL_FOLDER "/")));
    struct span folder = span_head(auditor, prefix.size + SPAN(INSTALL_FOLDER).size);
    bool is_bound = false;
    char **words = process.arguments;
    for (; words[0] && words[1] && !span_equals(span_of(words[0]), SPAN("--")); words++) {
        struct span option = span_of(words[0]);
        bool is_mount = pattern_list_matches(SPAN("--bind* --ro-bind* --dev-bind*"), option);
        if (!(is_mount && words[2]) && !span_equals(option, SPAN("--tmpfs")))
            continue;
        struct span source = without_final_slash(span_of(words[1]));
        struct span target = is_mount ? without_final_slash(span_of(words[2])) : source;
        /* A later mount covers an earlier one. */
        if (span_starts_with(folder, target) &&
            (target.size == 1 || auditor.data[target.size] == '/'))
            is_bound = is_mount && span_equals(source, target) && target.size >= prefix.size;
    }
    return is_bound;
}

static const char *root_of_chroot(void)
{
    char **root = process.arguments + (process.arguments[0] != NULL);
    while (*root && span_starts_with(span_of(*root), SPAN("-")))
        root++;
    return *root;
}

/* unshare and nsenter are launchers only where they change the root. */
RARE static bool finds_option(struct span wanted, struct span letters_with_value,
                              struct span words_with_value, struct option *option)
{
    struct option_reader reader = {process.arguments + (process.arguments[0] != NULL),
                                   letters_with_value, words_with_value, NULL};
    while (option_next(&reader, option))
        if (pattern_list_matches(wanted, option->name))
            return true;
    return false;
}

/* NULL if the root stays. */
RARE static const char *root_of_unshare(void)
{
    const struct span words_with_value =
        SPAN("--r* --wd --set* --prop* --map-user* --map-group* --mono* --boot* --load* --owner");
    struct option root;
    return finds_option(SPAN("R --r*"), SPAN("RwSGl"), words_with_value, &root) ? root.value : NULL;
}

RARE static bool nsenter_changes_root(void)
{
    struct option root;
    return finds_option(SPAN("a m r --a* --m* --r*"), SPAN("tSGWN"),
                        SPAN("--ta* --set* --wdns --net-socket"), &root);
}

static bool is_present_in_root(const char *root, struct span auditor)
{
    if (!root)
        return false;
    const size_t size = 3UL * SYS_PATH_MAX;
    char *path = sys_map(size);
    if (!path)
        return false;
    *process_write_auditor_path(span_copy(path, span_head(span_of(root), SYS_PATH_MAX)), auditor) =
        '\0';
    struct stat64 file = {0};
    bool is_present = sys_stat(path, &file, 0) == 0;
    sys_unmap(path, size);
    return is_present;
}

static bool is_reachable(struct span launcher, struct span auditor)
{
    if (span_equals(launcher, SPAN("bwrap")))
        return is_bound_by_bwrap(auditor);
    if (span_equals(launcher, SPAN("chroot")))
        return is_present_in_root(root_of_chroot(), auditor);
    return span_equals(launcher, SPAN("unshare")) && is_present_in_root(root_of_unshare(), auditor);
}

RARE static void prepare(struct span name, bool is_launcher)
{
    char **marker = environment_slot(process.environment, SPAN(CONTAINER_VARIABLE));
    if (marker && is_launcher)
        *marker = contained;

    struct span auditor = process_own_auditor();
    if (!auditor.size || !is_reachable(name, auditor))
        process_hide_auditor();
}

void launcher_prepare(const struct policy_subject *subject, struct span launchers)
{
    struct span name = span_basename(subject->executable);
    bool is_launcher =
        pattern_list_matches(launchers, name) || container_is_asked_of_slurm(name) ||
        (span_equals(name, SPAN("unshare")) && root_of_unshare()) ||
        (span_equals(name, SPAN("nsenter")) && nsenter_changes_root()) ||
        (subject->script.size && pattern_list_matches(launchers, span_basename(subject->script)));
    if (is_launcher || pattern_list_matches(ALWAYS_HIDDEN_FROM, name))
        prepare(name, is_launcher);
}
