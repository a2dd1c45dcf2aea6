#include "audit/rtld/exit.h"

#include "audit/base/sys.h"
#include "audit/rtld/image.h"
#include "audit/rtld/run.h"
#include "audit/rtld/sandbox.h"

typedef int on_exit_function(void (*handler)(int status, void *argument), void *argument);

enum {
    EXIT_RECORD_SIZE_MAX = 256,
    EXIT_STATUS_MASK = 0xff,
    KIBIBYTE = 1024,
};

static struct {
    unsigned long pid;
    uint64_t clock;
    uint64_t cpu_time; /* the clock runs on across exec */
} at_start;

RARE static void record_exit(int status, void *unused)
{
    (void)unused;
    char *buffer = sys_map(SANDBOX_STATUS_SIZE);
    if (!buffer)
        return;
    struct span own_status = sandbox_status_if_unchanged(buffer);
    /* A forked child inherits the handler, but is no run of its own. */
    if (own_status.size && sys_getpid() == at_start.pid) {
        char record[EXIT_RECORD_SIZE_MAX];
        struct writer writer = run_begin_record(record, sizeof record, RECORD_EXIT);
        field_put_number(&writer, FIELD_EXIT_STATUS, (unsigned)status & EXIT_STATUS_MASK);
        field_put_number(&writer, FIELD_ELAPSED, sys_clock(CLOCK_BOOTTIME) - at_start.clock);
        field_put_number(&writer, FIELD_CPU_TIME,
                         sys_clock(CLOCK_PROCESS_CPUTIME_ID) - at_start.cpu_time);
        /* Not getrusage, whose peak includes the parent's memory between fork and exec. */
        uint64_t peak;
        if (sandbox_status_number(own_status, SPAN("\nVmHWM:"), &peak))
            field_put_number(&writer, FIELD_PEAK_MEMORY, peak * KIBIBYTE);
        run_append_record(&writer);
    }
    sys_unmap(buffer, SANDBOX_STATUS_SIZE);
}

void exit_note_start(void)
{
    at_start.pid = sys_getpid();
    at_start.clock = sys_clock(CLOCK_BOOTTIME);
    at_start.cpu_time = sys_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void exit_watch(const struct link_map *main_map)
{
    for (const struct link_map *map = main_map; map; map = map->l_next) {
        struct image image = image_of(map);
        const ElfW(Sym) *symbol =
            image_symbol(&image, "gnu_get_libc_version") ? image_symbol(&image, "on_exit") : NULL;
        if (symbol) {
            ((on_exit_function *)(map->l_addr + symbol->st_value))(record_exit, NULL);
            return;
        }
    }
}
