#include "linkstamp/wrap/child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linkstamp/base/command.h"

enum {
    CONTAINED_SECONDS_MAX = 20,
};

/* How signals stood before the wrapper took them over. */
struct signals {
    sigset_t awaited;
    sigset_t old_mask;
    struct sigaction old_child_action;
};

static void signals_take(struct signals *signals)
{
    static const int awaited[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGPIPE, SIGXCPU, SIGXFSZ};
    sigemptyset(&signals->awaited);
    for (size_t i = 0; i < sizeof awaited / sizeof *awaited; i++)
        sigaddset(&signals->awaited, awaited[i]);
    sigprocmask(SIG_BLOCK, &signals->awaited, &signals->old_mask);
    /* Where SIGCHLD is ignored, a child leaves no status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->old_child_action);
}

static void signals_give_back(const struct signals *signals)
{
    sigaction(SIGCHLD, &signals->old_child_action, NULL);
    sigprocmask(SIG_SETMASK, &signals->old_mask, NULL);
}

/* Passes each signal on to the child; `last_signal` gets the last one, if any. */
static int wait_forwarding(pid_t child, const struct signals *signals, int *last_signal)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int signal = sigwaitinfo(&signals->awaited, NULL);
        if (signal > 0 && signal != SIGCHLD) {
            kill(child, signal);
            *last_signal = signal;
        }
    }
    return status;
}

bool child_run_program(const char *path, char *const *arguments, int output, int *status)
{
    struct signals signals;
    signals_take(&signals);
    volatile bool has_failed = false;
    /* Not posix_spawn, which cannot make the linker die with a wrapper that is killed. */
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        // NOLINTBEGIN(clang-analyzer-unix.Vfork): system calls only
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signals_give_back(&signals);
        if (output < 0 || dup2(output, STDOUT_FILENO) >= 0)
            execv(path, arguments);
        has_failed = true;
        // NOLINTEND(clang-analyzer-unix.Vfork)
        _exit(EXIT_FAILURE);
    }
    int last_signal = 0;
    if (child > 0)
        *status = wait_forwarding(child, &signals, &last_signal);
    signals_give_back(&signals);
    return child > 0 && !has_failed;
}

static void forbid_core_dump(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void child_run_contained(void (*work)(const void *), const void *context)
{
    struct signals signals;
    signals_take(&signals);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        forbid_core_dump();
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        /* Taken, so that no file opened later receives what a failing libc prints. */
        int placeholders[2];
        if (pipe(placeholders) != 0)
            _exit(EXIT_FAILURE);
        signal(SIGXFSZ, SIG_IGN);
        signal(SIGALRM, SIG_DFL);
        sigdelset(&signals.old_mask, SIGALRM);
        signals_give_back(&signals);
        alarm(CONTAINED_SECONDS_MAX);
        work(context);
        _exit(EXIT_SUCCESS);
    }
    int last_signal = 0;
    if (child > 0)
        wait_forwarding(child, &signals, &last_signal);
    signals_give_back(&signals);
    if (last_signal)
        raise(last_signal);
}

void child_exit_like(int status)
{
    if (WIFSIGNALED(status)) {
        forbid_core_dump(); /* ours would replace the linker's */
        signal(WTERMSIG(status), SIG_DFL);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        raise(WTERMSIG(status));
    }
    _exit(command_status_number(status));
}
