#include "schema/libcensus/inspect/recorder/event_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>

#include "audit/base/atomic.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/inspect/recorder/recorder.h"

enum {
    UNCHECKED_MAX = 64 << 20,
    UNCHECKED_SHARE = 16, /* of the room, since other nodes write too */
};

struct event_file {
    int fd;
    unsigned pieces;
    size_t size;
};

/* The bytes that may be written, up to `wanted`. The plan's margin is left for the program. */
static size_t take_room(const char *directory, size_t wanted)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t unchecked;
    pthread_mutex_lock(&lock);
    struct statvfs disk;
    if (unchecked < wanted && statvfs(directory, &disk) == 0 && disk.f_blocks) {
        uint64_t margin = (uint64_t)json_number_in(recorder.plan, "margin");
        uint64_t available = disk.f_bavail * disk.f_frsize;
        uint64_t room = available > margin ? available - margin : 0;
        unchecked = room / UNCHECKED_SHARE < UNCHECKED_MAX ? room / UNCHECKED_SHARE : UNCHECKED_MAX;
        wanted = wanted < room ? wanted : room;
    }
    unchecked -= wanted < unchecked ? wanted : unchecked;
    pthread_mutex_unlock(&lock);
    return wanted;
}

static const char *explain(int cause)
{
    if (cause == ENOSPC)
        return "the disk is full";
    if (cause == EDQUOT)
        return "the disk quota is used up";
    return cause == EFBIG ? "the limit on a file's size is reached" : strerror(cause);
}

bool event_files_add(struct event_files *files, const char *key, uint32_t thread,
                     struct span events)
{
    if (files->problem)
        return false;
    while (files->count <= thread)
        *APPEND(files->by_thread, files->count) = (struct event_file){.fd = -1};
    const char *directory = json_text_in(recorder.plan, "events");
    struct event_file *file = &files->by_thread[thread];
    if (file->fd < 0 || file->size >= EVENTS_PIECE_SIZE) {
        release_descriptor(&file->fd);
        AUTO_FREE char *path = format(EVENTS_FILE_FORMAT, directory, key, thread, file->pieces++);
        file->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
        file->size = 0;
    }
    file->size += events.size;
    if (file->fd < 0) {
        STORE(files->problem, explain(errno));
        return false;
    }
    size_t room = take_room(directory, events.size);
    if (!write_all(file->fd, span_head(events, room)))
        STORE(files->problem, explain(errno));
    else if (room < events.size)
        STORE(files->problem, explain(ENOSPC));
    return !files->problem;
}

void event_files_release(struct event_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        release_descriptor(&files->by_thread[i].fd);
    free(files->by_thread);
}
