#include "audit/policy/identity.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"

enum {
    CHUNK_SIZE_MIN = 1024,
    CHUNK_SIZE_MAX = 32 << 10,
};

static bool contains(const id_t *ids, size_t count, uint64_t id)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

static void keep_name_if_wanted(struct writer *names, struct span line, const id_t *ids,
                                size_t count)
{
    size_t name_size = span_index(line, ':');
    size_t at = name_size + 1;
    while (at < line.size && line.data[at] != ':')
        at++;
    id_t id = 0;
    size_t digits_at = ++at;
    for (; at < line.size && is_digit(line.data[at]); at++)
        id = id * 10 + (id_t)(line.data[at] - '0');
    if (at > digits_at && contains(ids, count, id))
        writer_append(names, span_head(line, name_size + 1));
}

/* The names that a passwd or group file gives to these ids, each followed by a colon. */
static struct span read_names(struct identity *identity, const char *path, const id_t *ids,
                              size_t count)
{
    /* The file is read into the end of the workspace, and names gather before that. */
    size_t room = writer_room(&identity->workspace);
    size_t chunk_size = room - room / 4 < CHUNK_SIZE_MAX ? room - room / 4 : CHUNK_SIZE_MAX;
    identity->workspace.overflowed |= chunk_size < CHUNK_SIZE_MIN;
    int fd = identity->workspace.overflowed ? -1 : sys_open(path, O_RDONLY, 0);
    if (fd < 0)
        return NO_SPAN;
    struct writer names = {writer_end(&identity->workspace), 0, room - chunk_size, false};
    char *chunk = names.data + names.capacity;
    size_t kept = 0;           /* the start of a line that the last read cut */
    bool in_long_line = false; /* whose start was dealt with already */
    for (bool at_end = false; !at_end && !(count == 1 && names.size);) {
        long got = sys_read(fd, chunk + kept, chunk_size - kept);
        at_end = got < (long)(chunk_size - kept);
        struct span text = {chunk, kept + (got > 0 ? (size_t)got : 0)};
        while (text.size && !(count == 1 && names.size)) {
            size_t size = span_index(text, '\n');
            if (size == text.size && size < chunk_size && !at_end)
                break;
            if (!in_long_line)
                keep_name_if_wanted(&names, span_head(text, size), ids, count);
            in_long_line = size == text.size;
            text = span_skip(text, size + 1);
        }
        kept = (size_t)(span_copy(chunk, text) - chunk);
    }
    sys_close(fd);
    identity->workspace.size += names.size;
    identity->workspace.overflowed |= names.overflowed;
    return writer_span(&names);
}

static struct span user_name(struct identity *identity)
{
    if (!identity->has_user_name) {
        struct span names = read_names(identity, USER_FILE, &identity->uid, 1);
        if (names.size)
            identity->user_name = span_take_until(&names, ':');
        identity->has_user_name = true;
    }
    return identity->user_name;
}

bool identity_is_user(struct identity *identity, struct span list)
{
    for (struct span item; pattern_next(&list, &item);) {
        uint64_t uid;
        if (span_to_number(item, &uid) ? uid == identity->uid
                                       : pattern_matches(item, user_name(identity)))
            return true;
    }
    return false;
}

static bool has_group_named(struct identity *identity, struct span pattern)
{
    if (!identity->has_group_names)
        identity->group_names =
            read_names(identity, GROUP_FILE, identity->groups, identity->group_count);
    identity->has_group_names = true;
    for (struct span names = identity->group_names; names.size;)
        if (pattern_matches(pattern, span_take_until(&names, ':')))
            return true;
    return false;
}

static void read_own_groups(struct identity *identity)
{
    struct writer *workspace = &identity->workspace;
    size_t padding = -(uintptr_t)writer_end(workspace) % sizeof(gid_t);
    size_t room = writer_room(workspace) / sizeof(gid_t); /* with the padding's, and the first */
    gid_t *groups = (gid_t *)(writer_end(workspace) + padding);
    long others = room > 2 ? SYS_CALL(SYS_NUMBER_GETGROUPS, room - 2, groups + 1) : -EINVAL;
    identity->has_groups = true;
    workspace->overflowed |= others == -EINVAL;
    if (others < 0)
        return;
    groups[0] = identity->gid;
    identity->groups = groups;
    identity->group_count = (size_t)others + 1;
    workspace->size += padding + identity->group_count * sizeof(gid_t);
}

bool identity_in_group(struct identity *identity, struct span list)
{
    if (!identity->has_groups)
        read_own_groups(identity);
    for (struct span item; pattern_next(&list, &item);) {
        uint64_t gid;
        if (span_to_number(item, &gid) ? contains(identity->groups, identity->group_count, gid)
                                       : has_group_named(identity, item))
            return true;
    }
    return false;
}
