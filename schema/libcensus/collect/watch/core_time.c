#include "schema/libcensus/collect/watch/core_time.h"

#include <time.h>

#include "audit/base/sys.h"
#include "linkstamp/base/memory.h"
#include "schema/libcensus/collect/watch/proc.h"
#include "schema/libcensus/util/map.h"

#define BUSY_LOAD 0.25  /* of a core */
#define IDLE_LOAD 0.001 /* for each core that it asks, so that idle processes share by those */
#define SHORTEST_READING (NANOSECONDS_PER_SECOND / 10)
#define LONGEST_READING (10 * NANOSECONDS_PER_SECOND)

enum {
    DEPTH_MAX = 64,
    READINGS_PER_AGE = 4,
};

/* One process's part in the time that is being counted. */
struct share {
    uint64_t lived;
    uint64_t waited;
    bool is_launched;
    double weight;
    double core_time;
};

/* The processes of a task, a step or a job. */
struct group {
    uint64_t longest;   /* life */
    uint64_t launching; /* for how long a launcher ran */
    bool has_busy;
    bool was_counted; /* in the last round too */
    unsigned tasks;
    double load;
    double unspent;
    double weight;
    double core_time;
};

struct round {
    struct live_processes *live;
    uint64_t now;
    struct share *shares;
    struct map tasks;
    struct map steps;
    struct map jobs;
};

static void round_release(struct round *round)
{
    free(round->shares);
    map_release(&round->tasks);
    map_release(&round->steps);
    map_release(&round->jobs);
}

static uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

static struct group *group_of(struct map *groups, uint64_t key)
{
    bool is_new;
    return map_get(groups, BYTES_OF(key), sizeof(struct group), &is_new);
}

/* The older a process is, the less often it is read. */
static uint64_t pause_between_readings(const struct watched *watched, uint64_t now)
{
    uint64_t pause = greater((now - watched->began) / READINGS_PER_AGE, SHORTEST_READING);
    return pause < LONGEST_READING ? pause : LONGEST_READING;
}

static void read_load(struct watched *watched, uint64_t now)
{
    struct proc proc;
    uint64_t elapsed = now - watched->cpu_read_at;
    if (watched->ended || elapsed < pause_between_readings(watched, now) ||
        !proc_read(watched->pid, &proc))
        return;
    watched->load = (double)(proc.cpu_time - watched->cpu_time) / (double)elapsed;
    watched->cpu_time = proc.cpu_time;
    watched->cpu_read_at = now;
}

static bool is_busy(const struct watched *watched)
{
    return watched->load > BUSY_LOAD;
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

static void note_waiting(const struct round *round, size_t child)
{
    const struct live_processes *live = round->live;
    const struct watched *above = &live->items[child];
    for (unsigned depth = 0; depth < DEPTH_MAX && (above = parent_of(live, above)); depth++) {
        struct share *share = &round->shares[above - live->items];
        share->waited = greater(share->waited, round->shares[child].lived);
        round->shares[child].is_launched |= above->is_launcher;
    }
}

/* Finds how long a process has lived since the last round, and what it did meanwhile. */
static void observe(struct round *round, size_t number)
{
    struct watched *watched = &round->live->items[number];
    struct share *share = &round->shares[number];
    struct group *task = group_of(&round->tasks, watched->task);
    struct group *step = group_of(&round->steps, watched->step);
    struct group *job = group_of(&round->jobs, watched->job);
    read_load(watched, round->now);
    uint64_t until = greater(watched->ended ? watched->ended : round->now, watched->counted_until);
    share->lived = until - watched->counted_until;
    job->was_counted |= watched->counted_until == round->live->counted_at;
    watched->counted_until = until;

    step->longest = greater(step->longest, share->lived);
    job->longest = greater(job->longest, share->lived);
    if (watched->is_launcher && !is_busy(watched))
        step->launching = greater(step->launching, share->lived);
    job->tasks += is_busy(watched) && !task->has_busy;
    task->has_busy |= is_busy(watched);
    job->load += watched->load;
    job->unspent = watched->unspent > job->unspent ? watched->unspent : job->unspent;
    note_waiting(round, number);
}

/* Finds the core time that a process would hold if there were no bound. */
static void ask(struct round *round, size_t number)
{
    const struct watched *watched = &round->live->items[number];
    struct share *share = &round->shares[number];
    struct group *step = group_of(&round->steps, watched->step);
    double cores = watched->load > watched->cores ? watched->load : watched->cores;
    uint64_t time = share->lived;
    if (!is_busy(watched)) {
        uint64_t waited = greater(share->waited, share->is_launched ? 0 : step->launching);
        time -= waited < time && !watched->is_launcher ? waited : time;
        if (group_of(&round->tasks, watched->task)->has_busy)
            cores = watched->load;
    }
    share->core_time = (double)time * cores;
    share->weight = (double)time * (watched->load + IDLE_LOAD * cores);
    step->core_time += share->core_time;
    step->weight += share->weight;
}

/* Where a step asks for more than it has, each process gets its part by the CPU that it used. */
static void fit_into_step(struct round *round, size_t number)
{
    const struct watched *watched = &round->live->items[number];
    struct share *share = &round->shares[number];
    const struct group *step = group_of(&round->steps, watched->step);
    double available = (double)step->longest * watched->step_cores;
    if (watched->step_cores && step->core_time > available)
        share->core_time = available * share->weight / step->weight;
    struct group *job = group_of(&round->jobs, watched->job);
    job->core_time += share->core_time;
    job->weight += share->weight;
}

static double available_to_job(const struct round *round, const struct group *job, double cores)
{
    double available = (double)job->longest * cores;
    /* A process that was found late has lived in the last round's time too. */
    if (job->was_counted)
        return lesser(available,
                      (double)(round->now - round->live->counted_at) * cores + job->unspent);
    return available;
}

/* The same for all the steps of a job. */
static void fit_into_job(struct round *round, size_t number)
{
    struct watched *watched = &round->live->items[number];
    struct share *share = &round->shares[number];
    const struct group *job = group_of(&round->jobs, watched->job);
    double cores = watched->job_cores;
    if (!watched->job_cores)
        return;
    /* How many tasks OpenPBS has given is not told. Those that really compute are believed. */
    if (watched->is_for_each_rank && job->tasks > 1 && job->load > cores)
        cores = lesser(cores * job->tasks, job->load);
    double available = available_to_job(round, job, cores);
    if (job->core_time > available)
        share->core_time = available * share->weight / job->weight;
    watched->unspent = available - lesser(job->core_time, available);
}

static void for_each_holder(struct round *round, void (*visit)(struct round *round, size_t number))
{
    for (size_t i = 0; i < round->live->count; i++)
        if (round->live->items[i].cores)
            visit(round, i);
}

uint64_t core_time_add(struct live_processes *live)
{
    AUTO(round_release)
    struct round round = {
        .live = live,
        .now = clock_now(CLOCK_BOOTTIME),
        .shares = must(calloc(live->count + 1, sizeof(struct share))),
    };
    for_each_holder(&round, observe);
    for_each_holder(&round, ask);
    for_each_holder(&round, fit_into_step);
    for_each_holder(&round, fit_into_job);
    live->counted_at = round.now;

    uint64_t soonest = UINT64_MAX;
    for (size_t i = 0; i < live->count; i++) {
        struct watched *watched = &live->items[i];
        watched->core_time += (uint64_t)round.shares[i].core_time;
        if (watched->cores && !watched->ended &&
            pause_between_readings(watched, round.now) < soonest)
            soonest = pause_between_readings(watched, round.now);
    }
    return soonest;
}
