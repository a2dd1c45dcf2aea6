#include "schema/libcensus/collect/watch/watch_state.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "linkstamp/base/digest.h"
#include "linkstamp/base/path.h"

#define STATE_NAME "watched"

enum {
    LAYOUT = 2, /* of struct watched */
    STATE_SIZE_MAX = 16 << 20,
};

static struct digest mark(size_t layout, size_t item_size)
{
    size_t size;
    AUTO_FREE char *boot = read_file("/proc/sys/kernel/random/boot_id", BUFSIZ, &size);
    const size_t form[] = {layout, item_size};
    return DIGEST(span_of(boot), BYTES_OF(form));
}

/* NULL if the state has another layout, or is from before the boot. */
static struct watched *unpack(struct span state, size_t layout, size_t item_size, size_t *count)
{
    struct digest own = mark(layout, item_size);
    if (!span_starts_with(state, BYTES_OF(own)))
        return NULL;
    *count = (state.size - sizeof own) / item_size;
    struct watched *items = must(calloc(*count + 1, sizeof *items));
    for (size_t i = 0; i < *count; i++)
        memcpy(&items[i], state.data + sizeof own + i * item_size, item_size);
    return items;
}

void watch_state_write(const char *spool, const struct watched *items, size_t count)
{
    AUTO_FREE char *path = format("%s/" STATE_NAME, spool);
    AUTO_FREE char *hidden = format("%s/." STATE_NAME "-XXXXXX", spool);
    AUTO_CLOSE int fd = count ? mkostemp(hidden, O_CLOEXEC) : -1;
    struct digest own = mark(LAYOUT, sizeof *items);
    if (fd >= 0 && write_all(fd, BYTES_OF(own)) &&
        write_all(fd, (struct span){(const char *)items, count * sizeof *items}) &&
        rename(hidden, path) == 0)
        return;
    if (fd >= 0)
        unlink(hidden);
    unlink(path);
}

struct watched *watch_state_read(const char *spool, size_t *count)
{
    *count = 0;
    AUTO_FREE char *path = format("%s/" STATE_NAME, spool);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat file;
    size_t size;
    bool is_ours = fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
                   file.st_uid == geteuid() && file.st_nlink == 1;
    AUTO_FREE char *bytes = is_ours ? read_all(fd, STATE_SIZE_MAX, &size) : NULL;
    if (!bytes)
        return NULL;
    struct span state = {bytes, size};
    struct watched *items = unpack(state, LAYOUT, sizeof *items, count);
    return items ? items : unpack(state, 1, offsetof(struct watched, job), count);
}
