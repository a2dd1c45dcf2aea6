#include "linkstamp/elf/effort.h"

#include <poll.h>
#include <time.h>

static uint64_t microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

void effort_start(struct effort *effort)
{
    if (!effort->deadline)
        effort->deadline = microseconds() + UINT64_C(1000) * effort->budget;
}

bool effort_is_free(const struct effort *effort)
{
    return !effort->deadline && effort->budget &&
           poll(&(struct pollfd){effort->start, POLLIN, 0}, 1, 0) == 0;
}

bool effort_is_spent(struct effort *effort, const char *part)
{
    if (!effort->is_limited || effort_is_free(effort))
        return false;
    effort_start(effort);
    if (microseconds() < effort->deadline)
        return false;
    effort_note_unread(effort, part, "the time budget ran out");
    return true;
}

void effort_note_unread(struct effort *effort, const char *part, const char *cause)
{
    AUTO_FREE char *note = format("%s: %s", part, cause);
    if (!strings_contain(&effort->unread, note))
        strings_add(&effort->unread, span_of(note));
}

void effort_put_unread(struct effort *effort, struct writer *writer)
{
    strings_sort_unique(&effort->unread);
    for (size_t i = 0; i < effort->unread.count; i++)
        field_put(writer, FIELD_UNREAD, span_of(effort->unread.items[i]));
}

void effort_release(struct effort *effort)
{
    strings_release(&effort->unread);
}
