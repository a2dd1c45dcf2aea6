#include "schema/libcensus/collect/watch/ended.h"

#include <sys/wait.h>

#include "audit/base/sys.h"
#include "audit/record/spool.h"
#include "audit/record/writer.h"
#include "linkstamp/base/memory.h"
#include "schema/libcensus/collect/watch/pidfd.h"
#include "schema/libcensus/collect/watch/proc.h"

#define REAPING_TIME_MAX (600 * NANOSECONDS_PER_SECOND)

enum {
    RECORD_SIZE = 256,
    UNREAPED_MAX = 1000, /* each holds a descriptor */
};

static void put_times(struct writer *writer, const struct watched *watched)
{
    if (!watched->has_exit_record)
        field_put_number(writer, FIELD_ELAPSED, watched->ended - watched->began);
    if (watched->cores)
        field_put_number(writer, FIELD_CORE_TIME, watched->core_time);
}

/* A process may still crash after its exit record, in a library's destructor. */
static void put_status(struct writer *writer, const struct watched *watched, int status)
{
    if (WIFSIGNALED(status))
        field_put_number(writer, FIELD_SIGNAL, (uint64_t)WTERMSIG(status));
    else if (!watched->has_exit_record)
        field_put_number(writer, FIELD_EXIT_STATUS, (uint64_t)WEXITSTATUS(status));
}

/* Appends what there is to tell. Returns whether a status is still to come. */
static bool append_record(const char *spool, const struct watched *watched, bool with_times)
{
    char buffer[RECORD_SIZE];
    struct writer writer = record_begin(buffer, sizeof buffer, RECORD_WATCHED);
    field_put_number(&writer, FIELD_RUN_KEY, watched->run_key);
    field_put_number(&writer, FIELD_TIME, watched->time);
    field_put_number(&writer, FIELD_PID, (uint64_t)watched->pid);
    field_put_number(&writer, FIELD_UID, watched->uid);
    size_t bare_size = writer.size;
    if (with_times)
        put_times(&writer, watched);
    int status;
    enum pidfd_end end = pidfd_read_end(watched->fd, &status);
    if (end == PIDFD_END_KNOWN)
        put_status(&writer, watched, status);
    if (writer.size > bare_size)
        spool_append(span_of(spool), geteuid(), record_end(&writer));
    return end == PIDFD_END_NOT_YET;
}

void ended_record(struct unreaped *unreaped, const char *spool, const struct watched *watched)
{
    bool is_awaited = !watched->is_left_out && append_record(spool, watched, true);
    if (is_awaited && unreaped->count < UNREAPED_MAX)
        *APPEND(unreaped->items, unreaped->count) = *watched;
    else
        release_descriptor(&watched->fd);
}

void ended_record_reaped(struct unreaped *unreaped, const char *spool)
{
    uint64_t now = clock_now(CLOCK_BOOTTIME);
    size_t kept = 0;
    for (size_t i = 0; i < unreaped->count; i++) {
        const struct watched *watched = &unreaped->items[i];
        if (append_record(spool, watched, false) && now < watched->ended + REAPING_TIME_MAX)
            unreaped->items[kept++] = *watched;
        else
            release_descriptor(&watched->fd);
    }
    unreaped->count = kept;
}

void unreaped_release(struct unreaped *unreaped)
{
    for (size_t i = 0; i < unreaped->count; i++)
        release_descriptor(&unreaped->items[i].fd);
    free(unreaped->items);
}
