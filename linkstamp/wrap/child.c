#include "linkstamp/wrap/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linkstamp/base/command.h"

enum {
    WORKER_SECONDS_MAX = 20,
};

int descriptor_set_aside(int fd, bool is_inherited)
{
    if (fd < 0 || (fd > STDERR_FILENO && !is_inherited))
        return fd;
    int moved = fcntl(fd, is_inherited ? F_DUPFD : F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static void signals_take(struct children *children)
{
    static const int awaited[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGPIPE, SIGXCPU, SIGXFSZ};
    sigemptyset(&children->awaited);
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        sigaddset(&children->awaited, awaited[i]);
    sigprocmask(SIG_BLOCK, &children->awaited, &children->old_mask);
    /* Where SIGCHLD is ignored, a child leaves no status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &children->old_child_action);
}

static void signals_give_back(const struct children *children)
{
    sigaction(SIGCHLD, &children->old_child_action, NULL);
    sigprocmask(SIG_SETMASK, &children->old_mask, NULL);
}

bool children_start_linker(struct children *children, const char *path, char *const *arguments,
                           int output)
{
    signals_take(children);
    volatile bool has_failed = false;
    /* Not posix_spawn, which cannot make the linker die with a wrapper that is killed. */
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        // NOLINTBEGIN(clang-analyzer-unix.Vfork): system calls only
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signals_give_back(children);
        if (output < 0 || dup2(output, STDOUT_FILENO) >= 0)
            execv(path, arguments);
        has_failed = true;
        // NOLINTEND(clang-analyzer-unix.Vfork)
        _exit(EXIT_FAILURE);
    }
    children->linker = child;
    if (child > 0 && !has_failed)
        return true;
    if (child > 0)
        waitpid(child, NULL, 0);
    signals_give_back(children);
    return false;
}

void children_start_worker(struct children *children, worker_function *work, void *context)
{
    pid_t wrapper = getpid();
    children->news = descriptor_set_aside(eventfd(0, EFD_CLOEXEC), false);
    children->worker = children->news < 0 ? -1 : fork();
    if (children->worker != 0)
        return;
    /* Its signals stay blocked, so that it can record a link that Ctrl-C has ended. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    forbid_core_dump();
    /* Taken, so that no file opened later receives what a failing libc prints. */
    int nothing = open("/", O_PATH);
    bool is_ready = getppid() == wrapper && dup2(nothing, STDOUT_FILENO) >= 0 &&
                    dup2(nothing, STDERR_FILENO) >= 0;
    _exit(is_ready && work(context, children->news) ? EXIT_SUCCESS : EXIT_FAILURE);
}

int children_await_news(int news)
{
    eventfd_t status_plus_one;
    while (eventfd_read(news, &status_plus_one) != 0)
        if (errno != EINTR)
            _exit(EXIT_FAILURE);
    return (int)(status_plus_one - 1);
}

int children_wait_for_linker(struct children *children)
{
    int status = 0;
    while (waitpid(children->linker, &status, WNOHANG) == 0) {
        int signal = sigwaitinfo(&children->awaited, NULL);
        if (signal > 0 && signal != SIGCHLD)
            kill(children->linker, signal);
    }
    if (children->worker > 0)
        eventfd_write(children->news, (eventfd_t)status + 1);
    return status;
}

static bool is_ignored(int signal)
{
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool children_wait_for_worker(struct children *children)
{
    int status = -1;
    while (children->worker > 0 && waitpid(children->worker, &status, WNOHANG) == 0) {
        int signal =
            sigtimedwait(&children->awaited, NULL, &(struct timespec){WORKER_SECONDS_MAX, 0});
        if (signal < 0 ? errno == EAGAIN : signal != SIGCHLD && !is_ignored(signal)) {
            kill(children->worker, SIGKILL); /* the output is whole at each of its steps */
            if (signal > 0)
                raise(signal); /* it is blocked, and so stays pending */
            break;
        }
    }
    return status == 0;
}

void child_run_contained(worker_function *work, void *context)
{
    struct children children;
    signals_take(&children);
    children_start_worker(&children, work, context);
    children_wait_for_worker(&children);
    signals_give_back(&children);
}

void children_exit_like(const struct children *children, int status)
{
    signals_give_back(children);
    command_exit_like(status);
}
