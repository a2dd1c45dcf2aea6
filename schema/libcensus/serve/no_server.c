#include "schema/libcensus/serve/server.h"

bool server_run(const struct server *server, struct error *error)
{
    (void)server;
    return FAIL(error,
                "this libcensus was built without libmicrohttpd; build it with -Dserve=enabled, "
                "or use 'libcensus report --html FILE'");
}
