#include "schema/libcensus/trace/writer/source.h"

#include <fcntl.h>

#include "linkstamp/base/path.h"
#include "schema/libcensus/inspect/timing/run_directory.h"

enum {
    PIECE_SIZE_MAX = EVENTS_PIECE_SIZE + RING_WORDS * sizeof(uint64_t),
};

/* It is not mapped, since a mapped file keeps its room on the disk. */
bool source_advance(struct source *source)
{
    static uint64_t buffer[PIECE_SIZE_MAX / sizeof(uint64_t)];
    if (source->next_piece == source->pieces || source->is_cut)
        return false;
    AUTO_FREE char *path = format(EVENTS_FILE_FORMAT, source->directory, source->key, source->place,
                                  source->next_piece++);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    for (ssize_t more; (more = read(fd, (char *)buffer + size, sizeof buffer - size)) > 0;)
        size += (size_t)more;
    if (source->deletes)
        unlink(path);
    source->is_cut = size > source->room;
    source->rest = span_head((struct span){(const char *)buffer, size}, source->room);
    source->room -= source->rest.size;
    return true;
}
