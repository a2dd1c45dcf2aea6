#include "linkstamp/base/command.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "linkstamp/base/path.h"

enum {
    STATUS_NOT_STARTED = 127,
    STATUS_SIGNAL_BASE = 128,
    OUTPUT_SIZE_MAX = 16 << 20,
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
