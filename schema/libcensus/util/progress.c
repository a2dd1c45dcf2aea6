#include "schema/libcensus/util/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LOG_INTERVAL_SECONDS = 10
};

void progress_step(struct progress *progress)
{
    time_t now = time(NULL);
    if (!progress->done++)
        progress->told_at = now;
    if (now == progress->told_at)
        return;
    bool is_terminal = isatty(STDERR_FILENO);
    if (!is_terminal && now - progress->told_at < LOG_INTERVAL_SECONDS)
        return;
    fprintf(stderr, "%s%" PRIu64 " of %" PRIu64 " %s%s", is_terminal ? "\r" : "", progress->done,
            progress->total, progress->unit, is_terminal ? "" : "\n");
    progress->told_at = now;
    progress->has_open_line = is_terminal;
}

void progress_clear(struct progress *progress)
{
    if (progress->has_open_line)
        fputs("\r\x1b[K", stderr);
    progress->has_open_line = false;
}
