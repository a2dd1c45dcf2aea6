#include "schema/libcensus/config/config_warnings.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "audit/policy/config.h"

static char *warning_on_path(const char *pattern)
{
    if (!strchr(pattern, '/'))
        return NULL;
    if (!strchr("/*?", pattern[0]))
        return must(strdup("never matches, since paths are absolute; start it with / or *"));
    if (span_ends_with(span_of(pattern), SPAN("/")))
        return must(strdup("never matches a file; add * for all that is in the folder"));
    /* The part that holds no wildcard: all of it, or else whole folders. */
    struct span fixed = {pattern, strcspn(pattern, "*?")};
    if (pattern[fixed.size] && fixed.size)
        fixed.size -= span_basename(fixed).size + 1;
    AUTO_FREE char *start = span_to_string(fixed);
    AUTO_FREE char *real = realpath(start, NULL);
    if (!real || strcmp(real, start) == 0)
        return NULL;
    return format("never matches here, since rules go by real paths; write %s%s", real,
                  pattern + fixed.size);
}

static char *warning_on_pattern(enum config_key key, const char *pattern)
{
    bool is_name = !strpbrk(pattern, "*?") && pattern[strspn(pattern, "0123456789")];
    if (strchr(pattern, '['))
        return must(strdup("holds [, which stands for itself; use * and ?, or a list"));
    if (key == CONFIG_USER && is_name && !getpwnam(pattern))
        return must(strdup("is no user on this node; check the spelling"));
    if (key == CONFIG_GROUP && is_name && !getgrnam(pattern))
        return must(strdup("is no group on this node; check the spelling"));
    return key == CONFIG_EXECUTABLE ? warning_on_path(pattern) : NULL;
}

static void add_warning(struct strings *warnings, const char *path, unsigned line, struct span word,
                        const char *warning)
{
    AUTO_FREE char *message =
        format("%s:%u: warning: '%.*s' %s", path, line, SPAN_ARGUMENTS(word), warning);
    strings_add(warnings, span_of(message));
}

static void check_patterns(const char *path, struct config_entry entry, struct strings *warnings)
{
    for (struct span item; pattern_next(&entry.value, &item);) {
        AUTO_FREE char *pattern = span_to_string(item);
        AUTO_FREE char *warning = warning_on_pattern(entry.key, pattern);
        if (warning)
            add_warning(warnings, path, entry.line, item, warning);
    }
}

static bool takes_patterns(enum config_key key)
{
    return config_key_place(key) != PLACE_SITE && config_key_value(key) >= VALUE_WORDS;
}

void config_warnings_find(const char *path, struct span text, struct strings *warnings)
{
    struct config_cursor cursor = {.rest = text};
    struct config_entry scope = {0}; /* this section's libraries or functions */
    bool binds = false;
    struct config_entry entry;
    for (bool has_entry = true; has_entry;) {
        has_entry = config_next(&cursor, &entry);
        if (!has_entry || entry.key == CONFIG_SECTION) {
            if (scope.line && !binds)
                add_warning(warnings, path, scope.line, scope.name,
                            "has no effect without the level bindings or calls beside it");
            scope.line = binds = false;
        } else if (entry.key == CONFIG_LEVEL) {
            binds = entry.choice >= LEVEL_BINDINGS;
        } else if (!entry.problem && takes_patterns(entry.key)) {
            if (config_key_place(entry.key) == PLACE_WITH_LEVEL)
                scope = entry;
            check_patterns(path, entry, warnings);
        }
    }
}
