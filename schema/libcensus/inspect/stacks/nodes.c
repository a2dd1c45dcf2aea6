#include "schema/libcensus/inspect/stacks/nodes.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/installation.h"
#include "schema/libcensus/inspect/stacks/launch.h"

#define SLURM_SETTINGS SPAN("SLURM_CONF SLURM_CONF_SERVER SLURM_CLUSTERS SLURM_JWT")

enum {
    GROUPS_MAX = 32 /* of nodes, that are asked side by side */
};

static void add_words(struct strings *words, const struct strings *more)
{
    for (size_t i = 0; i < more->count; i++)
        strings_add(words, span_of(more->items[i]));
}

/* Some nodes may have started, and not finished. Others are unknown. */
static void ask_by_site(const struct asking *asking, struct answers *answers)
{
    AUTO(launch_release) struct launch launch = {0};
    strings_add(&launch.words, span_of(asking->launcher));
    strings_add(&launch.words, span_of(asking->job));
    add_words(&launch.words, &asking->command);
    launch_all(&launch, 1, asking->seconds, answers);
    struct span cause = span_of(launch.complaint ? launch.complaint : "its answer broke off");
    bool is_named = false;
    for (size_t i = 0; i < answers->nodes.count; i++) {
        const struct node_answer *node = answers->nodes.values[i];
        if (!node->is_merged)
            merged_add_silent_node(answers->merged, node->name, cause);
        is_named |= !node->is_merged;
    }
    if (!is_named && launch.has_failed)
        merged_add_silent_node(answers->merged, "some nodes", cause);
}

/* Inside a job, its variables would set the size and place of our own step. */
static void forget_own_job(void)
{
    AUTO(strings_release) struct strings names = {0};
    for (char **entry = environ; *entry; entry++) {
        struct span name = entry_name(*entry);
        if (pattern_list_matches(SPAN("SLURM_* SLURMD_* SRUN_* SQUEUE_*"), name) &&
            !pattern_list_matches(SLURM_SETTINGS, name))
            strings_add(&names, name);
    }
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.items[i]);
}

static char *ask_slurm(const char *const *arguments, struct error *error)
{
    AUTO_FREE char *output = NULL;
    int status = command_run(&(struct command){.arguments = arguments}, &output);
    if (status == 0)
        return TAKE(output);
    if (status == STATUS_NOT_FOUND)
        error_set(error, false,
                  "%s is not on PATH, and the site has set no stacks_launcher; on a node of the "
                  "job, add --local",
                  arguments[0]);
    else
        error_set(error, false, "%s says: %.*s", arguments[0], (int)strcspn(output, "\n"), output);
    return NULL;
}

/* Returns the id that srun takes, for the caller to free. Each task of an array has its own. */
static char *find_job(const char *typed, struct strings *nodes, struct error *error)
{
    AUTO_FREE char *wanted = format("--jobs=%.*s", (int)strcspn(typed, "."), typed);
    const char *squeue[] = {"squeue", "--noheader", "--states=all", "--format=%A|%T|%U|%N",
                            wanted,   NULL};
    AUTO_FREE char *output = ask_slurm(squeue, error);
    if (!output)
        return NULL;
    struct span lines = pattern_trim(span_of(output));
    /* An array's id is also that of one of its tasks. */
    AUTO_FREE char *own = format("\n%.*s|", (int)strcspn(typed, "."), typed);
    bool has_own = span_starts_with(lines, span_of(own + 1)) || span_contains(lines, span_of(own));
    while (has_own && !span_starts_with(lines, span_of(own + 1)))
        span_take_until(&lines, '\n');
    struct span line = span_take_until(&lines, '\n');
    struct span id = span_take_until(&line, '|');
    struct span state = span_take_until(&line, '|');
    uint64_t owner;
    if (!span_to_number(span_take_until(&line, '|'), &owner))
        error_set(error, false, "squeue knows no job %s", typed);
    else if (lines.size && !has_own)
        error_set(error, false, "%s is several jobs; name one, as squeue shows it", typed);
    else if (!span_equals(state, SPAN("RUNNING")))
        error_set(error, false, "job %s is not running, but %.*s", typed, SPAN_ARGUMENTS(state));
    else if (owner != getuid())
        error_set(error, false, "job %s is another user's; run this as that user", typed);
    else {
        AUTO_FREE char *list = span_to_string(line);
        AUTO_FREE char *names =
            ask_slurm((const char *[]){"scontrol", "show", "hostnames", list, NULL}, error);
        for (struct span rest = pattern_trim(span_of(names)); rest.size;)
            strings_add(nodes, span_take_until(&rest, '\n'));
        return names ? span_to_string(id) : NULL;
    }
    return NULL;
}

static void add_option(struct strings *words, char *option)
{
    strings_add(words, span_of(option));
    free(option);
}

/* `nodes` is NULL for all of the job's. */
static void prepare_srun(struct launch *launch, const struct asking *asking, const char *id,
                         char *const *nodes, size_t count)
{
    struct span fixed = SPAN("srun --overlap --job-name=libcensus-stacks --cpus-per-task=1 "
                             "--cpu-bind=none --gres=none --mpi=none --input=none --wait=0 "
                             "--kill-on-bad-exit=0 --no-kill --chdir=/ --ntasks-per-node=1");
    for (struct span word; pattern_next(&fixed, &word);)
        strings_add(&launch->words, word);
    add_option(&launch->words, format("--jobid=%s", id));
    add_option(&launch->words, format("--nodes=%zu", count));
    add_option(&launch->words, format("--ntasks=%zu", count));
    if (nodes) {
        struct buffer list = {0};
        fputs("--nodelist=", buffer_open(&list));
        for (size_t i = 0; i < count; i++)
            fprintf(list.stream, "%s%s", i ? "," : "", nodes[i]);
        add_option(&launch->words, buffer_take(&list));
        buffer_release(&list);
    }
    add_words(&launch->words, &asking->command);
}

static bool has_answered(const struct answers *answers, const char *name)
{
    const struct node_answer *node = map_find(&answers->nodes, span_of(name));
    return node && node->is_merged;
}

/*
 * Asks the nodes in groups of this size, and leaves those that are to be asked again. One bad node
 * fails a whole step, so each round has smaller groups, until a node fails alone.
 */
static void ask_round(const struct asking *asking, const char *id, struct strings *nodes,
                      size_t size, bool is_whole_job, struct answers *answers)
{
    if (size == 0)
        return;
    struct launch launches[GROUPS_MAX] = {0};
    size_t count = 0;
    for (size_t first = 0; first < nodes->count && count < GROUPS_MAX; first += size) {
        size_t left = nodes->count - first;
        prepare_srun(&launches[count++], asking, id, is_whole_job ? NULL : nodes->items + first,
                     left < size ? left : size);
    }
    launch_all(launches, count, asking->seconds, answers);

    struct strings silent = {0};
    for (size_t i = 0; i < nodes->count; i++) {
        const char *complaint = launches[i / size].complaint;
        if (has_answered(answers, nodes->items[i]))
            continue;
        if (size > 1 && (is_whole_job || answers->nodes.count))
            strings_add(&silent, span_of(nodes->items[i]));
        else
            merged_add_silent_node(answers->merged, nodes->items[i],
                                   span_of(complaint ? complaint : "its answer broke off"));
    }
    for (size_t i = 0; i < count; i++)
        launch_release(&launches[i]);
    strings_release(nodes);
    *nodes = silent;
}

static bool ask_by_srun(const struct asking *asking, struct answers *answers, struct error *error)
{
    forget_own_job();
    AUTO(strings_release) struct strings nodes = {0};
    AUTO_FREE char *id = find_job(asking->job, &nodes, error);
    if (!id)
        return false;
    size_t size = nodes.count;
    for (bool is_whole_job = true; size > 0; is_whole_job = false) {
        ask_round(asking, id, &nodes, size, is_whole_job, answers);
        size_t smaller = (nodes.count + GROUPS_MAX - 1) / GROUPS_MAX;
        if (smaller >= size)
            break;
        size = smaller;
    }
    for (size_t i = 0; i < nodes.count; i++)
        merged_add_silent_node(answers->merged, nodes.items[i],
                               SPAN("srun has failed on its group"));
    return true;
}

bool nodes_ask(const struct asking *asking, struct merged *merged, struct error *error)
{
    AUTO(answers_release) struct answers answers = {.merged = merged};
    if (!asking->launcher)
        return ask_by_srun(asking, &answers, error);
    ask_by_site(asking, &answers);
    return true;
}
