#include "schema/libcensus/inspect/profile/rings.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "linkstamp/base/path.h"

#define MISC_HAS_BUILD_ID (1 << 14) /* PERF_RECORD_MISC_MMAP_BUILD_ID */

/* By the kernel's numbers. For each DWARF number and then the program counter, its place in a
 * sample. */
#ifdef __x86_64__
#define REGISTER_MASK UINT64_C(0xff01ff)
static const uint8_t register_places[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
#else
#define REGISTER_MASK ((UINT64_C(1) << 33) - 1)
static const uint8_t register_places[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                          11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                          22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
#endif

enum {
    SAMPLES_SIZE = 64 << 10, /* minutes of the service's samples */
    MAPS_SIZE = 128 << 10,
    STACKS_SIZE = 256 << 10, /* with the maps, within the default of perf_event_mlock_kb */
    STACK_COPY_SIZE = 16 << 10,
    RECORD_SIZE_LIMIT = 1 << 16,
};

struct ring {
    int fd;
    struct perf_event_mmap_page *control;
    size_t size; /* of its data, which follows the page of `control` */
    bool is_of_samples;
    pid_t last_pid;
};

struct kernel_sample {
    struct perf_event_header header;
    uint64_t address;
    uint32_t pid;
    uint32_t tid;
    uint64_t time;
    uint64_t more[]; /* the kind of registers, those, the stack's room, the stack, and its size */
};

struct kernel_map {
    struct perf_event_header header;
    uint32_t pid;
    uint32_t tid;
    uint64_t address;
    uint64_t size;
    uint64_t offset;
    uint8_t build_id_size;
    uint8_t unused[3];
    char build_id[KERNEL_BUILD_ID_SIZE_MAX];
    uint32_t protection;
    uint32_t flags;
    char path[];
};

/* Of a fork or an exit. That of an exec has only the first. */
struct kernel_task {
    struct perf_event_header header;
    uint32_t pid;
    uint32_t parent;
    uint32_t tid;
};

struct kernel_loss {
    struct perf_event_header header;
    uint64_t id;
    uint64_t count;
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* Maps have their own ring, so that the count of lost samples is exact. */
static struct perf_event_attr describe(const struct sampling_request *request, bool is_of_samples,
                                       size_t size)
{
    bool is_of_command = !request->is_of_node;
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = is_of_samples ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
        .sample_period = request->period,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_REALTIME,
        .watermark = true,
        .wakeup_watermark = (uint32_t)(size / 2),
        .exclude_idle = true,
        .exclude_hv = true,
        .exclude_kernel = is_of_command,
        .inherit = is_of_command,
        .disabled = is_of_command,
        .enable_on_exec = is_of_command,
        .mmap = !is_of_samples,
        .mmap2 = !is_of_samples,
        .comm = !is_of_samples,
        .comm_exec = !is_of_samples,
        .task = !is_of_samples,
    };
    if (is_of_samples && request->has_stacks) {
        event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        event.sample_regs_user = REGISTER_MASK;
        event.sample_stack_user = STACK_COPY_SIZE;
    }
    if (request->data_event) {
        event.type = request->data_event->type;
        event.config = request->data_event->config;
        event.sample_type |= PERF_SAMPLE_ADDR;
        event.precise_ip = event.type != PERF_TYPE_SOFTWARE; /* only then is there an address */
    }
    return event;
}

/* Before Linux 5.12, maps have no build-ids. */
static int open_event(struct perf_event_attr event, pid_t pid, int cpu)
{
#ifdef PERF_RECORD_MISC_MMAP_BUILD_ID
    event.build_id = event.mmap2;
    int fd = (int)syscall(SYS_perf_event_open, &event, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 || errno != EINVAL)
        return fd;
    event.build_id = false;
#endif
    return (int)syscall(SYS_perf_event_open, &event, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool explain(const struct sampling_request *request, int cause, struct error *error)
{
    size_t size;
    AUTO_FREE char *text = read_file("/proc/sys/kernel/perf_event_paranoid", BUFSIZ, &size);
    long level = text ? strtol(text, NULL, 10) : 0;
    if (cause != EACCES && cause != EPERM)
        return FAIL(error, "cannot sample here: perf_event_open says: %s", strerror(cause));
    if (request->is_of_node)
        return FAIL(
            error, "cannot sample the CPUs; grant CAP_PERFMON, as libcensus-profile.service does%s",
            level > 2 ? ", and set kernel.perf_event_paranoid to 2" : "");
    return FAIL(error,
                "cannot sample here: that needs kernel.perf_event_paranoid at 2 or less, which is "
                "%ld, and no filter on perf_event_open",
                level);
}

static bool open_ring(struct rings *rings, const struct sampling_request *request, int cpu,
                      bool is_of_samples, int poller, struct error *error)
{
    size_t size = is_of_samples ? SAMPLES_SIZE : MAPS_SIZE;
    if (is_of_samples && (request->has_stacks || request->data_event))
        size = STACKS_SIZE;
    int fd = open_event(describe(request, is_of_samples, size), request->is_of_node ? -1 : 0, cpu);
    if (fd < 0)
        return errno == ENODEV || explain(request, errno, error); /* the first for an offline CPU */
    void *memory = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        error_set(error, false,
                  "no room for samples (%m); raise ulimit -l, or kernel.perf_event_mlock_kb");
        close(fd);
        return false;
    }
    *APPEND(rings->items, rings->count) = (struct ring){fd, memory, size, is_of_samples, 0};
    epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    return true;
}

bool rings_open(struct rings *rings, const struct sampling_request *request, int poller,
                struct error *error)
{
    rings->has_stacks = request->has_stacks;
    rings->is_of_data = request->data_event != NULL;
    cpu_set_t allowed;
    bool takes_all = request->is_of_node || sched_getaffinity(0, sizeof allowed, &allowed) != 0;
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        if (!takes_all && !CPU_ISSET(cpu, &allowed))
            continue;
        if (!rings->is_of_data && !open_ring(rings, request, cpu, false, poller, error))
            return false;
        if (!open_ring(rings, request, cpu, true, poller, error))
            return false;
    }
    return true;
}

/* In one piece of memory with its stack; NULL for a 32-bit process. */
static struct snapshot *snapshot_of(const struct kernel_sample *sample)
{
    if (sample->more[0] != PERF_SAMPLE_REGS_ABI_64)
        return NULL;
    const uint64_t *registers = &sample->more[1];
    const uint64_t *room = &registers[REGISTER_COUNT + 1];
    uint64_t size = *room ? room[1 + *room / sizeof *room] : 0;
    struct snapshot *snapshot = must(malloc(sizeof *snapshot + size));
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        snapshot->registers[i] = registers[register_places[i]];
    snapshot->pc = registers[register_places[REGISTER_COUNT]];
    snapshot->has_all_registers = true;
    snapshot->stack_address = snapshot->registers[REGISTER_SP];
    snapshot->stack_size = size;
    snapshot->stack = memcpy(snapshot + 1, room + 1, size);
    return snapshot;
}

static struct note note_of_sample(const struct kernel_sample *sample, const struct rings *rings)
{
    return (struct note){
        .kind = NOTE_SAMPLE,
        .time = sample->time,
        .pid = (pid_t)sample->pid,
        .other = (pid_t)sample->tid,
        .is_in_kernel =
            (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER,
        .address = rings->is_of_data ? sample->more[0] : sample->address,
        .data = rings->has_stacks ? snapshot_of(sample) : NULL,
    };
}

static struct note note_of_map(const struct kernel_map *map, uint64_t time)
{
    struct note note = {
        .kind = NOTE_MAP,
        .time = time,
        .pid = (pid_t)map->pid,
        .address = map->address,
        .size = map->size,
        .offset = map->offset,
        .data = must(strdup(map->path)),
    };
    if (map->header.misc & MISC_HAS_BUILD_ID && map->build_id_size <= sizeof note.build_id) {
        note.build_id_size = map->build_id_size;
        memcpy(note.build_id, map->build_id, sizeof note.build_id);
    }
    return note;
}

/* All but samples end in their time. The starts and ends of further threads are of no interest. */
static void add_note(struct ring *ring, const void *record, const struct rings *rings,
                     struct notes *notes)
{
    const struct perf_event_header *header = record;
    const struct kernel_task *task = record;
    uint64_t time = ((const uint64_t *)record)[header->size / sizeof time - 1];
    struct note note = {.time = time, .pid = (pid_t)task->pid};
    if (header->type == PERF_RECORD_SAMPLE) {
        note = note_of_sample(record, rings);
        ring->last_pid = note.pid;
    } else if (header->type == PERF_RECORD_LOST && ring->is_of_samples) {
        note = (struct note){.kind = NOTE_LOST,
                             .time = time,
                             .pid = ring->last_pid,
                             .size = ((const struct kernel_loss *)record)->count};
    } else if (header->type == PERF_RECORD_MMAP2) {
        note = note_of_map(record, time);
    } else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC) {
        note.kind = NOTE_EXEC;
    } else if (header->type == PERF_RECORD_FORK && task->pid == task->tid) {
        note.kind = NOTE_FORK;
        note.other = (pid_t)task->parent;
    } else if (header->type == PERF_RECORD_EXIT && task->pid == task->tid) {
        note.kind = NOTE_EXIT;
    } else {
        return;
    }
    notes_add(notes, note);
}

static void read_ring(struct ring *ring, const struct rings *rings, struct notes *notes)
{
    static uint64_t joined[RECORD_SIZE_LIMIT / sizeof(uint64_t)]; /* a record that wraps round */
    const char *data = (const char *)ring->control + page_size();
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = ring->control->data_tail; tail < head;) {
        size_t at = tail % ring->size;
        const void *record = data + at;
        size_t size = ((const struct perf_event_header *)record)->size;
        if (at + size > ring->size) {
            memcpy(joined, record, ring->size - at);
            memcpy((char *)joined + (ring->size - at), data, size - (ring->size - at));
            record = joined;
        }
        add_note(ring, record, rings, notes);
        tail += size;
    }
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

void rings_read(struct rings *rings, struct notes *notes)
{
    for (size_t i = 0; i < rings->count; i++)
        read_ring(&rings->items[i], rings, notes);
}

void rings_release(struct rings *rings)
{
    for (size_t i = 0; i < rings->count; i++) {
        munmap(rings->items[i].control, page_size() + rings->items[i].size);
        close(rings->items[i].fd);
    }
    free(rings->items);
}
