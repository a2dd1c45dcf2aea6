#include "schema/libcensus/inspect/stacks/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "linkstamp/base/installation.h"

enum {
    READ_SIZE = 64 << 10,
    COMPLAINT_SIZE_MAX = 250,
    GRACE_SECONDS = 2, /* in which a launcher can end what it has started */
    MILLISECONDS_PER_SECOND = 1000,
};

static double now(void)
{
    return (double)sys_clock(CLOCK_MONOTONIC) / NANOSECONDS_PER_SECOND;
}

static void start(struct launch *launch)
{
    int ends[2];
    launch->output = -1;
    launch->pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (launch->pid < 0) {
        launch->complaint = format("cannot run %s: %m", launch->words.items[0]);
        return;
    }
    if (launch->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execvp(launch->words.items[0], launch->words.items);
        dprintf(STDERR_FILENO, "cannot run %s: %m\n", launch->words.items[0]);
        _exit(STATUS_NOT_FOUND);
    }
    close(ends[1]);
    launch->output = ends[0];
}

static void add_complaint(struct launch *launch, struct span line)
{
    AUTO_FREE char *before = launch->complaint;
    if (before && strlen(before) > COMPLAINT_SIZE_MAX)
        launch->complaint = TAKE(before);
    else
        launch->complaint = format("%s%s%.*s", before ? before : "", before ? "; " : "",
                                   SPAN_ARGUMENTS(span_head(line, COMPLAINT_SIZE_MAX)));
}

static void read_output(struct launch *launch, struct answers *answers)
{
    char buffer[READ_SIZE];
    ssize_t size = read(launch->output, buffer, sizeof buffer);
    if (size <= 0) {
        close(launch->output);
        launch->output = -1;
        buffer[0] = '\n';
        size = 1;
    }
    AUTO_FREE char *before = launch->partial_line;
    AUTO_FREE char *text = format("%s%.*s", before ? before : "", (int)size, buffer);
    struct span rest = span_of(text);
    while (span_index(rest, '\n') < rest.size) {
        struct span line = pattern_trim(span_take_until(&rest, '\n'));
        if (line.size && !answers_take_line(answers, line))
            add_complaint(launch, line);
    }
    launch->partial_line = span_to_string(span_head(rest, READ_SIZE));
}

static void read_until(struct launch *launches, size_t count, double deadline,
                       struct answers *answers)
{
    AUTO_FREE struct pollfd *polled = must(calloc(count + 1, sizeof *polled));
    for (;;) {
        bool is_any_open = false;
        for (size_t i = 0; i < count; i++) {
            polled[i] = (struct pollfd){launches[i].output, POLLIN, 0};
            is_any_open |= launches[i].output >= 0;
        }
        double left = deadline - now();
        if (!is_any_open || left <= 0)
            return;
        poll(polled, count, (int)(left * MILLISECONDS_PER_SECOND) + 1);
        for (size_t i = 0; i < count; i++)
            if (polled[i].revents)
                read_output(&launches[i], answers);
    }
}

static void finish(struct launch *launch)
{
    int status = 0;
    if (launch->output >= 0) {
        kill(launch->pid, SIGKILL);
        close(launch->output);
    }
    launch->has_failed |= launch->pid < 0 || waitpid(launch->pid, &status, 0) < 0 || status != 0;
    if (launch->has_failed && !launch->complaint)
        launch->complaint = format("%s has failed, and said nothing", launch->words.items[0]);
}

void launch_all(struct launch *launches, size_t count, double seconds, struct answers *answers)
{
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < count; i++)
        start(&launches[i]);
    read_until(launches, count, now() + seconds, answers);
    for (size_t i = 0; i < count; i++) {
        struct launch *launch = &launches[i];
        if (launch->output < 0)
            continue;
        AUTO_FREE char *late = format("nothing came within %.0f s", seconds);
        add_complaint(launch, span_of(late));
        launch->has_failed = true;
        kill(launch->pid, SIGTERM);
    }
    read_until(launches, count, now() + GRACE_SECONDS, answers);
    for (size_t i = 0; i < count; i++)
        finish(&launches[i]);
}

void launch_release(struct launch *launch)
{
    strings_release(&launch->words);
    free(launch->partial_line);
    free(launch->complaint);
}
