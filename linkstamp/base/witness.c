#include "linkstamp/base/witness.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "linkstamp/base/path.h"

enum {
    MOMENT_NANOSECONDS = 50000000
};

static _Noreturn void answer_questions(int socket)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    /* Or a `pkill libcensus` would seem to have reached all. */
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    for (siginfo_t asked, own; read(socket, &asked, sizeof asked) == sizeof asked;) {
        sigemptyset(&signals);
        sigaddset(&signals, asked.si_signo);
        const struct timespec moment = {.tv_nsec = MOMENT_NANOSECONDS};
        bool has_seen = sigtimedwait(&signals, &own, &moment) > 0 && own.si_pid == asked.si_pid;
        send(socket, &has_seen, sizeof has_seen, 0);
    }
    _exit(EXIT_SUCCESS);
}

struct witness witness_start(void)
{
    int ends[2] = {-1, -1};
    pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    release_descriptor(&ends[pid == 0 ? 0 : 1]);
    if (pid == 0)
        answer_questions(ends[1]);
    return (struct witness){pid, ends[0]};
}

bool witness_has_seen(const struct witness *witness, const siginfo_t *sent)
{
    bool has_seen = false;
    return send(witness->socket, sent, sizeof *sent, MSG_NOSIGNAL) > 0 &&
           read(witness->socket, &has_seen, sizeof has_seen) > 0 && has_seen;
}

void witness_release(struct witness *witness)
{
    release_descriptor(&witness->socket);
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, NULL, 0);
}
