#include "schema/site/doubts.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>

#include "audit/policy/config.h"
#include "audit/policy/pattern.h"

static char *doubt_path(const char *pattern)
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

static char *doubt_pattern(enum config_key key, const char *pattern)
{
    bool is_name = !strpbrk(pattern, "*?") && pattern[strspn(pattern, "0123456789")];
    if (strchr(pattern, '['))
        return must(strdup("holds [, which stands for itself; use * and ?, or a list"));
    if (key == CONFIG_USER && is_name && !getpwnam(pattern))
        return must(strdup("is no user on this node; check the spelling"));
    if (key == CONFIG_GROUP && is_name && !getgrnam(pattern))
        return must(strdup("is no group on this node; check the spelling"));
    return key == CONFIG_EXECUTABLE ? doubt_path(pattern) : NULL;
}

void doubts_find(const char *path, struct span text, struct strings *doubts)
{
    struct config_cursor cursor = {.rest = text};
    for (struct config_entry entry; config_next(&cursor, &entry);) {
        if (entry.problem || entry.key < CONFIG_EXECUTABLE || entry.key >= CONFIG_IN_JOB)
            continue;
        for (struct span item; pattern_next(&entry.value, &item);) {
            AUTO_FREE char *pattern = span_to_string(item);
            AUTO_FREE char *doubt = doubt_pattern(entry.key, pattern);
            AUTO_FREE char *message =
                doubt ? format("%s:%u: warning: '%s' %s", path, entry.line, pattern, doubt) : NULL;
            if (message)
                strings_add(doubts, span_of(message));
        }
    }
}
