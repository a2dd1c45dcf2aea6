#include "linkstamp/base/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "linkstamp/base/path.h"
#include "linkstamp/base/witness.h"

enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_STARTED = 127,
    STATUS_SIGNAL_BASE = 128,
    OUTPUT_SIZE_MAX = 256 << 20,
};

static _Noreturn void start(const struct command *command, int output)
{
    const char *program = command->program ? command->program : command->arguments[0];
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0 &&
        (input < 0 || dup2(input, STDIN_FILENO) >= 0) &&
        (!command->prepare || command->prepare(command->context)))
        execvpe(program, (char *const *)command->arguments,
                command->environment ? command->environment : environ);
    dprintf(STDERR_FILENO, "cannot run %s: %m\n", program);
    _exit(STATUS_NOT_STARTED);
}

int command_run(const struct command *command, char **output)
{
    /* Not a pipe: a daemon that the command leaves behind would hold that open. */
    AUTO_CLOSE int capture = memfd_create("output", MFD_CLOEXEC);
    pid_t child = capture < 0 ? -1 : fork();
    if (child == 0)
        start(command, capture);
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    size_t size;
    bool is_readable = child > 0 && lseek(capture, 0, SEEK_SET) == 0;
    *output = is_readable ? read_all(capture, OUTPUT_SIZE_MAX, &size) : NULL;
    if (!*output) {
        *output = format("cannot run %s: %m", command->arguments[0]);
        return STATUS_NOT_STARTED;
    }
    return command_status_number(status);
}

int command_status_number(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL_BASE + WTERMSIG(status);
}

/* What the terminal sends has, and what was sent to all of the job. */
static bool has_reached(pid_t child, const siginfo_t *sent, const struct witness *witness)
{
    return (witness_has_seen(witness, sent) && getpgid(child) == getpgrp()) || sent->si_code > 0;
}

bool command_run_in_foreground(char *const *arguments, int *status, struct error *error)
{
    static const int passed_on[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                    SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE};
    sigset_t awaited;
    sigset_t old_mask;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&awaited, passed_on[i]);
    sigprocmask(SIG_BLOCK, &awaited, &old_mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* where it is ignored, no status is left */
    AUTO(witness_release) struct witness witness = witness_start();
    int failure[2] = {-1, -1};
    pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &old_mask, NULL);
        execvp(arguments[0], arguments);
        int number = errno;
        _exit(write(failure[1], &number, sizeof number) < 0);
    }
    int cause = child < 0 ? errno : 0;
    release_descriptor(&failure[1]);
    if (child > 0 && read(failure[0], &cause, sizeof cause) < 0)
        cause = 0;
    release_descriptor(&failure[0]);
    for (siginfo_t sent; child > 0 && waitpid(child, status, WNOHANG) == 0;)
        if (sigwaitinfo(&awaited, &sent) > 0 && sent.si_signo != SIGCHLD &&
            !has_reached(child, &sent, &witness))
            kill(child, sent.si_signo);
    if (cause)
        *status = W_EXITCODE(cause == ENOENT ? STATUS_NOT_STARTED : STATUS_NOT_EXECUTABLE, 0);
    if (cause)
        return FAIL(error, "cannot run %s: %s", arguments[0], strerror(cause));
    return true;
}

void forbid_core_dump(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void command_exit_like(int status)
{
    if (WIFSIGNALED(status)) {
        forbid_core_dump(); /* ours would replace the child's */
        signal(WTERMSIG(status), SIG_DFL);
        sigset_t own;
        sigemptyset(&own);
        sigaddset(&own, WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &own, NULL);
        raise(WTERMSIG(status));
    }
    _exit(command_status_number(status));
}
