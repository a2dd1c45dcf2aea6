#include "schema/libcensus/collect/watch/core_time.h"

#include <time.h>

#include "audit/base/sys.h"
#include "linkstamp/base/memory.h"
#include "schema/libcensus/collect/watch/proc.h"
#include "schema/libcensus/util/map.h"

enum {
    BUSY_PERCENT = 25, /* of a core */
    DEPTH_MAX = 64,
};

/* Of the time that is being counted. */
struct share {
    uint64_t lived;
    uint64_t waited;
    bool is_launched;
};

struct step {
    uint64_t launching; /* for how long a launcher ran */
    uint64_t longest;
    double asked; /* core time */
};

static uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static struct watched *parent_of(const struct live_processes *live, const struct watched *child)
{
    for (size_t i = 0; i < ANCESTORS_MAX && child->ancestors[i]; i++) {
        struct watched *parent = live_processes_find(live, child->ancestors[i]);
        if (parent)
            return parent->uid == child->uid && parent->born <= child->born ? parent : NULL;
    }
    return NULL;
}

static struct step *step_of(struct map *steps, const struct watched *watched)
{
    bool is_new;
    return map_get(steps, BYTES_OF(watched->step), sizeof(struct step), &is_new);
}

/* One that has ended can no longer tell. */
static bool is_busy(struct watched *watched, uint64_t now)
{
    struct proc proc;
    if (watched->ended || !proc_read(watched->pid, &proc))
        return watched->was_busy;
    if (now - watched->cpu_read_at > NANOSECONDS_PER_SECOND / 10) {
        watched->was_busy =
            (proc.cpu_time - watched->cpu_time) / BUSY_PERCENT > (now - watched->cpu_read_at) / 100;
        watched->cpu_time = proc.cpu_time;
        watched->cpu_read_at = now;
    }
    return watched->was_busy;
}

static void note_waiting(const struct live_processes *live, size_t child, struct share *shares)
{
    const struct watched *above = &live->items[child];
    for (unsigned depth = 0; depth < DEPTH_MAX && (above = parent_of(live, above)); depth++) {
        struct share *share = &shares[above - live->items];
        share->waited = greater(share->waited, shares[child].lived);
        shares[child].is_launched |= above->is_launcher;
    }
}

void core_time_add(struct live_processes *live)
{
    uint64_t now = clock_now(CLOCK_BOOTTIME);
    AUTO_FREE struct share *shares = must(calloc(live->count + 1, sizeof *shares));
    AUTO(map_release) struct map steps = {0};
    for (size_t i = 0; i < live->count; i++) {
        struct watched *watched = &live->items[i];
        uint64_t until = greater(watched->ended ? watched->ended : now, watched->counted_until);
        shares[i].lived = watched->cores ? until - watched->counted_until : 0;
        watched->counted_until = until;
        struct step *step = step_of(&steps, watched);
        step->longest = greater(step->longest, shares[i].lived);
        step->launching = greater(step->launching, watched->is_launcher ? shares[i].lived : 0);
        note_waiting(live, i, shares);
    }
    for (size_t i = 0; i < live->count; i++) {
        struct watched *watched = &live->items[i];
        struct share *share = &shares[i];
        struct step *step = step_of(&steps, watched);
        if (!share->is_launched)
            share->waited = greater(share->waited, step->launching);
        if (watched->is_launcher || (share->waited && !is_busy(watched, now)))
            share->lived -= share->waited < share->lived && !watched->is_launcher ? share->waited
                                                                                  : share->lived;
        step->asked += (double)share->lived * watched->cores;
    }
    for (size_t i = 0; i < live->count; i++) {
        struct watched *watched = &live->items[i];
        const struct step *step = step_of(&steps, watched);
        double available = (double)step->longest * watched->step_cores;
        double scale = watched->step_cores && step->asked > available ? available / step->asked : 1;
        watched->core_time += (uint64_t)((double)shares[i].lived * watched->cores * scale);
    }
}
