/* Notes each process and library of the rehearsal, in which libcensus has no part. */
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

static char process[64];
static bool has_started;
static char line[1 << 16];
static size_t size;

static void add(const char *word)
{
    if (size < sizeof line / 2)
        size += (size_t)snprintf(line + size, sizeof line / 2, "%.4096s\x1f", word ? word : "");
}

static void add_real(const char *path)
{
    char real[PATH_MAX];
    add(realpath(path, real));
}

static void end_line(void)
{
    line[size++] = '\x1e';
    int fd = open("/srv/witness", O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0 || write(fd, line, size) < 0)
        abort();
    close(fd);
    size = 0;
}

__attribute__((constructor)) static void note_start(int count, char **arguments)
{
    static const char *const variables[] = {
        "SITE_DAY",          "SLURM_JOB_ID",  "SLURM_STEP_ID",
        "SLURM_JOB_ACCOUNT", "LOADEDMODULES", "OMPI_COMM_WORLD_RANK",
        "PMI_RANK",          "SLURM_PROCID",  "LD_TRACE_LOADED_OBJECTS",
    };
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(process, sizeof process, "%d %ld %ld", getpid(), now.tv_sec, now.tv_nsec);
    char uid[16];
    snprintf(uid, sizeof uid, "%u", getuid());
    add(process);
    add("start");
    add(uid);
    add_real("/proc/self/exe");
    add((const char *)getauxval(AT_EXECFN));
    add_real(".");
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        add(getenv(variables[i]));
    for (int i = 0; i < count; i++)
        add(arguments[i]);
    end_line();
}

unsigned la_version(unsigned version)
{
    return version;
}

void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    has_started |= flag == LA_ACT_CONSISTENT;
}

unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
    (void)namespace;
    (void)cookie;
    if (access(map->l_name, F_OK) != 0)
        return 0;
    add(process);
    add(has_started ? "dlopen" : "shared");
    add(map->l_name);
    add_real(map->l_name);
    end_line();
    return 0;
}
