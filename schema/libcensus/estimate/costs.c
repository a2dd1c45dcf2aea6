#include "schema/libcensus/estimate/costs.h"

#include <string.h>

#include "audit/base/sys.h"
#include "audit/record/spool.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"

#define POINTS "count_points = a.counted.point\nsummarize_points = a.summarized.point\n"

enum {
    START_ROUNDS = 101,
    LOOP_ROUNDS = 15,
    UNTRACKED = -1,
};

enum loop {
    BINDING,
    CALL,
    COUNTED_POINT,
    SUMMARIZED_POINT,
    LOOPS
};

struct trial {
    const char *program;
    const char *auditor;
    const char *folder;
};

static bool write_configurations(const char *folder, struct error *error)
{
    for (unsigned level = 0; level <= LEVEL_CALLS; level++) {
        struct config_entry entry = {.key = CONFIG_LEVEL, .choice = level};
        AUTO_FREE char *path = format("%s/%u.conf", folder, level);
        AUTO_FREE char *text =
            format("level = %.*s\n%s", SPAN_ARGUMENTS(config_choice_name(&entry)),
                   level == LEVEL_CALLS ? POINTS : "");
        AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (fd < 0 || !write_all(fd, span_of(text)))
            return FAIL(error, "cannot write %s: %m; name another folder in TMPDIR", path);
    }
    return true;
}

/* Fills `loops` if that is given. Returns the nanoseconds that it took, or 0 for a failure. */
static double run(const struct trial *trial, int level, double *loops)
{
    AUTO_FREE char *audit = format("LD_AUDIT=%s", trial->auditor);
    AUTO_FREE char *spool = format(SPOOL_VARIABLE "=%s", trial->folder);
    AUTO_FREE char *config = format(CONFIG_VARIABLE "=%s/%d.conf", trial->folder, level);
    char *environment[] = {spool, config, level == UNTRACKED ? NULL : audit, NULL};
    const char *arguments[] = {trial->program, loops ? "loops" : NULL, NULL};
    AUTO_FREE char *output = NULL;
    uint64_t start = sys_clock(CLOCK_MONOTONIC);
    int status =
        command_run(&(struct command){.arguments = arguments, .environment = environment}, &output);
    uint64_t took = sys_clock(CLOCK_MONOTONIC) - start;
    char *rest = output;
    for (enum loop loop = 0; loops && loop < LOOPS; loop++)
        loops[loop] = strtod(rest, &rest);
    return status == 0 && !rest[strspn(rest, "\n")] ? (double)took : 0;
}

static int compare(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* No cost is less than none. */
static double median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare);
    return samples[count / 2] > 0 ? samples[count / 2] : 0;
}

static bool measure(const struct trial *trial, struct costs *costs)
{
    for (int level = 0; level <= LEVEL_CALLS; level++) {
        double added[START_ROUNDS];
        for (size_t round = 0; round < START_ROUNDS; round++) {
            double plain = run(trial, UNTRACKED, NULL);
            double tracked = run(trial, level, NULL);
            if (!(plain > 0 && tracked > 0))
                return false;
            added[round] = tracked - plain;
        }
        costs->start[level] = median(added, START_ROUNDS);
    }
    double added[LOOPS][LOOP_ROUNDS];
    for (size_t round = 0; round < LOOP_ROUNDS; round++) {
        double plain[LOOPS];
        double tracked[LOOPS];
        if (!(run(trial, UNTRACKED, plain) > 0 && run(trial, LEVEL_CALLS, tracked) > 0))
            return false;
        for (enum loop loop = 0; loop < LOOPS; loop++)
            added[loop][round] = tracked[loop] - plain[loop];
    }
    costs->binding = median(added[BINDING], LOOP_ROUNDS);
    costs->call = median(added[CALL], LOOP_ROUNDS);
    costs->counted_point = median(added[COUNTED_POINT], LOOP_ROUNDS);
    costs->summarized_point = median(added[SUMMARIZED_POINT], LOOP_ROUNDS);
    return true;
}

bool costs_measure(const struct tracking *tracking, struct costs *costs, struct error *error)
{
    AUTO_FREE char *program = format("%s/estimate/cost", tracking->folder);
    AUTO(scratch_remove) char *folder = scratch_create(error);
    struct trial trial = {program, tracking_auditor(tracking)->value, folder};
    if (!folder)
        return false;
    if (!write_configurations(folder, error))
        return false;
    if (!measure(&trial, costs))
        return FAIL(error, "%s does not run under the auditor; see 'libcensus doctor'", program);
    return true;
}
