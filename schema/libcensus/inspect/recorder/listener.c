#include "schema/libcensus/inspect/recorder/listener.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "audit/base/pattern.h"
#include "schema/libcensus/inspect/recorder/follow.h"
#include "schema/libcensus/inspect/recorder/recorder.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"
#include "schema/libcensus/util/launchers.h"

enum {
    RETRY_MICROSECONDS = 10000
};

static int listening;

/* The command has started by now, so it keeps its own limits and environment. */
static void change_own_settings(void)
{
    unsetenv("DEBUGINFOD_URLS"); /* or each rank would wait for a server */
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void serve(int connection)
{
    struct ucred peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        peer.uid != geteuid())
        return;
    AUTO(proc_identity_release) struct proc_identity identity;
    proc_identity_read(peer.pid, &identity);
    struct span program = span_of(proc_identity_program(&identity));
    pthread_mutex_lock(&recorder.lock);
    recorder.has_run_srun |= span_equals(program, SPAN("srun"));
    int id = -1;
    if (!pattern_list_matches(LAUNCHERS, program)) {
        id = recording_start(peer.pid, identity.rank);
        recorder.unserved += id < 0;
    }
    pthread_mutex_unlock(&recorder.lock);
    if (id >= 0)
        send(connection, &id, sizeof id, MSG_NOSIGNAL);
}

static void *listen_for_processes(void *unused)
{
    for (;;) {
        AUTO_CLOSE int connection = accept4(listening, NULL, NULL, SOCK_CLOEXEC);
        change_own_settings();
        if (connection >= 0)
            serve(connection);
        else
            usleep(RETRY_MICROSECONDS);
    }
    return unused;
}

/* The kernel picks an abstract name. */
bool listener_start(struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    listening = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listening < 0 ||
        bind(listening, (struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        getsockname(listening, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0 ||
        listen(listening, SOMAXCONN) != 0)
        return FAIL(error, "nothing is measured, since no Unix socket can be made: %m");
    if (!recorder_start_thread(listen_for_processes, NULL))
        return FAIL(error, "nothing is measured, since no thread can be started");
    setenv(RECORDER_VARIABLE, address.sun_path + 1, true);
    return true;
}
