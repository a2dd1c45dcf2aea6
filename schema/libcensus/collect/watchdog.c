#include "schema/libcensus/collect/watchdog.h"

#include <math.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "linkstamp/base/memory.h"

#define MICROSECONDS_PER_SECOND 1e6

double watchdog_seconds(void)
{
    uint64_t limit;
    if (!span_to_number(span_of(getenv("WATCHDOG_USEC")), &limit) || limit == 0)
        return INFINITY;
    return (double)limit / MICROSECONDS_PER_SECOND / 2;
}

void watchdog_feed(void)
{
    struct span path = span_of(getenv("NOTIFY_SOCKET"));
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (isinf(watchdog_seconds()) || !path.size || path.size >= sizeof address.sun_path)
        return;
    span_copy(address.sun_path, path);
    if (address.sun_path[0] == '@') /* an abstract name */
        address.sun_path[0] = '\0';
    const struct span sign = SPAN("WATCHDOG=1");
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    sendto(fd, sign.data, sign.size, MSG_NOSIGNAL, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + path.size));
}
