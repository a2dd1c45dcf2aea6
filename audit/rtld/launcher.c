#include "audit/rtld/launcher.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/rtld/process.h"

#define INSTALL_FOLDER "/lib/libcensus"

/* memcheck reports invalid frees in the loader when any auditor is present. */
#define ALWAYS_HIDDEN_FROM SPAN("valgrind valgrind.bin")

static char contained[] = CONTAINER_VARIABLE "=yes";

static struct span own_item(struct span list)
{
    for (struct span rest = list; rest.size;) {
        struct span item = span_take_until(&rest, ':');
        if (process_is_own_auditor(list, item))
            return item;
    }
    return NO_SPAN;
}

/* The entry can only shrink, so it is rewritten in place. The loader ignores an empty one. */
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
    if (own.size)
        *end = '\0';
}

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

/* The options of unshare and nsenter, which are launchers only where they change the root. */
struct namespace_options {
    struct span root_letters;
    struct span root_words;
    struct span letters_with_value;
    struct span words_with_value;
};

/* NULL if the root stays. Else the text after the option, which for unshare is the new root. */
static const char *root_option(struct namespace_options options)
{
    for (char **word = process.arguments + 1; process.arguments[0] && *word; word++) {
        struct span option = span_of(*word);
        if (!span_starts_with(option, SPAN("-")) || span_equals(option, SPAN("--")))
            break;
        bool is_root = false;
        bool takes_value = false;
        size_t end = 1;
        if (option.data[1] == '-') {
            struct span name = entry_name(*word);
            is_root = pattern_list_matches(options.root_words, name);
            takes_value = pattern_list_matches(options.words_with_value, name);
            end = name.size + (name.size < option.size);
        }
        for (; option.data[1] != '-' && end < option.size && !is_root && !takes_value; end++) {
            struct span letter = {option.data + end, 1};
            is_root = span_contains(options.root_letters, letter);
            takes_value = span_contains(options.letters_with_value, letter);
        }
        bool is_value_next = end == option.size && word[1];
        if (is_root)
            return is_value_next ? word[1] : option.data + end;
        word += takes_value && is_value_next;
    }
    return NULL;
}

RARE static const char *root_of_unshare(void)
{
    return root_option((struct namespace_options){
        SPAN("R"), SPAN("--r*"), SPAN("wSGl"),
        SPAN("--wd --set* --prop* --map-user* --map-group* --mono* --boot* --load* --owner")});
}

RARE static bool nsenter_changes_root(void)
{
    return root_option(
               (struct namespace_options){SPAN("amr"), SPAN("--a* --m* --r*"), SPAN("tSGWN"),
                                          SPAN("--ta* --set* --wdns --net-socket")}) != NULL;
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

    for (char **entry = process.environment; *entry; entry++) {
        char *value = (char *)entry_value(*entry, SPAN(AUDIT_VARIABLE));
        struct span auditor = span_head(own_item(span_of(value)), SYS_PATH_MAX);
        if (auditor.size && !is_reachable(name, auditor))
            hide_auditor(value);
    }
}

void launcher_prepare(const struct policy_subject *subject, struct span launchers)
{
    struct span name = span_basename(subject->executable);
    bool is_launcher =
        pattern_list_matches(launchers, name) ||
        (span_equals(name, SPAN("unshare")) && root_of_unshare()) ||
        (span_equals(name, SPAN("nsenter")) && nsenter_changes_root()) ||
        (subject->script.size && pattern_list_matches(launchers, span_basename(subject->script)));
    if (is_launcher || pattern_list_matches(ALWAYS_HIDDEN_FROM, name))
        prepare(name, is_launcher);
}
