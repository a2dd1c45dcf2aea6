/*
 * Times one command under several environments, in turn, so that drift hits all alike.
 *
 * usage: interleave ROUNDS ENVIRONMENT_FILE... -- COMMAND...
 *
 * A file holds NUL-terminated entries, as `env -0` prints them. Each round prints a line with the
 * nanoseconds from spawn to exit under each environment.
 */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

enum {
    ENVIRONMENTS_MAX = 16,
    ENTRIES_MAX = 4096,
};

static char *environments[ENVIRONMENTS_MAX][ENTRIES_MAX];

static void read_environment(const char *path, char **entries)
{
    FILE *file = fopen(path, "re");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    size_t count = 0;
    for (size_t size = 0; getdelim(&entries[count], &size, '\0', file) > 0; size = 0)
        if (++count == ENTRIES_MAX)
            errx(EXIT_FAILURE, "%s: more than %d entries", path, ENTRIES_MAX - 1);
    free(entries[count]);
    entries[count] = NULL;
    fclose(file);
}

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long time_command(char **command, char **environment)
{
    pid_t child;
    int status;
    long long start = now();
    if (posix_spawn(&child, command[0], NULL, NULL, command, environment) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        errx(EXIT_FAILURE, "%s failed", command[0]);
    return now() - start;
}

int main(int count, char **arguments)
{
    int variants = 0;
    while (variants + 2 < count && strcmp(arguments[variants + 2], "--") != 0)
        variants++;
    if (variants == 0 || variants > ENVIRONMENTS_MAX || variants + 3 >= count)
        errx(EXIT_FAILURE, "usage: interleave ROUNDS ENVIRONMENT_FILE... -- COMMAND...");
    for (int i = 0; i < variants; i++)
        read_environment(arguments[i + 2], environments[i]);

    for (long round = strtol(arguments[1], NULL, 10); round > 0; round--) {
        long long times[ENVIRONMENTS_MAX];
        for (int i = 0; i < variants; i++) {
            int variant = (int)((i + round) % variants); /* each gets its turn to be first */
            times[variant] = time_command(arguments + variants + 3, environments[variant]);
        }
        for (int i = 0; i < variants; i++)
            printf("%lld%c", times[i], i + 1 < variants ? ' ' : '\n');
    }
    return EXIT_SUCCESS;
}
