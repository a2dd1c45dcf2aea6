#include "schema/libcensus/inspect/stacks/print.h"

#include <inttypes.h>
#include <string.h>

#include "linkstamp/base/json.h"
#include "linkstamp/base/text.h"

#define MEBIBYTE (1024.0 * 1024)

enum {
    MEMBERS_SIZE_MAX = 24,
    MEMBERS_WIDTH_MAX = 56,
};

/* A stack from the outside in, with its program first. */
struct path {
    struct frames frames;
    struct merged_stack *merged;
};

/* Paths that agree up to some depth. */
struct branch {
    struct path *paths;
    size_t count;
    bool has_signal;
    bool is_main_thread;
    uint64_t rank_count;
    uint64_t member_count;
    uint32_t first_member;
    char *members;
};

/* The two columns of the tree. */
struct lines {
    struct strings members;
    struct strings texts;
    bool is_full;
};

static char *members_text(struct numbers *ranks, struct numbers *pids, bool is_full)
{
    AUTO_FREE char *of_ranks = numbers_text(ranks, is_full ? SIZE_MAX : MEMBERS_SIZE_MAX);
    AUTO_FREE char *of_pids = numbers_text(pids, is_full ? SIZE_MAX : MEMBERS_SIZE_MAX);
    if (!*of_pids)
        return TAKE(of_ranks);
    return format("%s%spid %s", of_ranks, *of_ranks ? ", " : "", of_pids);
}

static const struct frame *root_of(const struct stack *stack)
{
    AUTO_FREE char *name = format("%s%s%s%s", stack->program, *stack->step ? ", step " : "",
                                  stack->step, stack->is_main_thread ? "" : ", other threads");
    return frame_named(name);
}

/* Where and how the threads of a stack are, as its last line. */
static const struct frame *end_of(const struct merged_stack *merged)
{
    const struct stack *stack = &merged->stack;
    AUTO(buffer_release) struct buffer text = {0};
    FILE *stream = buffer_open(&text);
    fprintf(stream, "[%s%s%s", motion_names[stack->motion], stack->motion ? ", " : "",
            stack->state);
    AUTO_FREE char *least = format("%.1f", (double)merged->least_memory / MEBIBYTE);
    AUTO_FREE char *most = format("%.1f", (double)merged->most_memory / MEBIBYTE);
    if (!stack->is_main_thread && !stack->motion)
        fprintf(stream, ", %" PRIu64 " thread%s", merged->samples, merged->samples == 1 ? "" : "s");
    else if (stack->is_main_thread && strcmp(least, most) != 0)
        fprintf(stream, ", %s to %s MiB", least, most);
    else if (stack->is_main_thread && merged->most_memory)
        fprintf(stream, ", %s MiB", most);
    fputc(']', stream);
    return frame_named(buffer_span(&text).data);
}

static int compare_paths(const void *a, const void *b)
{
    const struct frames *one = a;
    const struct frames *other = b;
    for (size_t i = 0; i < one->count && i < other->count; i++)
        if (one->items[i] != other->items[i])
            return strcmp(one->items[i]->text, other->items[i]->text);
    return (one->count > other->count) - (one->count < other->count);
}

/* Threads that got a signal, then main threads, then ranks, then the fewest. */
static int compare_branches(const void *a, const void *b)
{
    const struct branch *one = a;
    const struct branch *other = b;
    if (one->has_signal != other->has_signal)
        return one->has_signal ? -1 : 1;
    if (one->is_main_thread != other->is_main_thread)
        return one->is_main_thread ? -1 : 1;
    if (!one->rank_count != !other->rank_count)
        return one->rank_count ? -1 : 1;
    if (one->member_count != other->member_count)
        return one->member_count < other->member_count ? -1 : 1;
    if (one->first_member != other->first_member)
        return one->first_member < other->first_member ? -1 : 1;
    return compare_paths(one->paths, other->paths);
}

static void describe_members(struct branch *branch, bool is_full)
{
    AUTO(numbers_release) struct numbers ranks = {0};
    AUTO(numbers_release) struct numbers pids = {0};
    for (size_t i = 0; i < branch->count; i++) {
        numbers_add_all(&ranks, &branch->paths[i].merged->ranks);
        numbers_add_all(&pids, &branch->paths[i].merged->pids);
        branch->has_signal |=
            span_starts_with(span_of(branch->paths[i].merged->stack.state), SPAN(STATE_OF_SIGNAL));
    }
    branch->is_main_thread = branch->paths->merged->stack.is_main_thread;
    branch->rank_count = numbers_sort(&ranks);
    branch->member_count = branch->rank_count + numbers_sort(&pids);
    if (branch->member_count)
        branch->first_member = (ranks.count ? ranks : pids).ranges->first;
    branch->members = members_text(&ranks, &pids, is_full);
}

/* The frame of a path at this depth; NULL past its end. */
static const struct frame *frame_at(const struct path *path, size_t depth)
{
    return depth < path->frames.count ? path->frames.items[depth] : NULL;
}

static void add_line(struct lines *lines, const char *members, int indent, const char *mark,
                     const char *text)
{
    AUTO_FREE char *line = format("%*s%s%s", indent, "", mark, text);
    strings_add(&lines->members, span_of(members));
    strings_add(&lines->texts, span_of(line));
}

/* The paths are sorted, and agree before `depth`. */
// NOLINTNEXTLINE(misc-no-recursion): one level for each fork of the tree
static void add_branches(struct lines *lines, struct path *paths, size_t count, size_t depth,
                         int indent)
{
    for (; depth > 0 && frame_at(paths, depth) == frame_at(&paths[count - 1], depth); depth++) {
        if (!frame_at(paths, depth))
            return;
        add_line(lines, "", indent, "", frame_at(paths, depth)->text);
    }
    AUTO_FREE struct branch *branches = NULL;
    size_t branch_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!frame_at(&paths[i], depth))
            continue;
        if (!branch_count || frame_at(&paths[i], depth) != frame_at(&paths[i - 1], depth))
            *APPEND(branches, branch_count) = (struct branch){.paths = &paths[i]};
        branches[branch_count - 1].count++;
    }
    for (size_t i = 0; i < branch_count; i++)
        describe_members(&branches[i], lines->is_full);
    if (branch_count)
        qsort(branches, branch_count, sizeof *branches, compare_branches);
    for (size_t i = 0; i < branch_count; i++) {
        const struct branch *branch = &branches[i];
        if (depth == 0)
            add_line(lines, "", 0, "", "");
        add_line(lines, branch->members, indent, depth ? "+ " : "",
                 frame_at(branch->paths, depth)->text);
        add_branches(lines, branch->paths, branch->count, depth + 1, indent + 2);
        free(branch->members);
    }
}

static void print_paths(struct path *paths, size_t count, bool is_full)
{
    qsort(paths, count, sizeof *paths, compare_paths);
    struct lines lines = {.is_full = is_full};
    add_branches(&lines, paths, count, 0, 0);
    size_t width = 0;
    for (size_t i = 0; i < lines.members.count; i++) {
        size_t size = strlen(lines.members.items[i]);
        if (size > width && size <= MEMBERS_WIDTH_MAX)
            width = size;
    }
    for (size_t i = 0; i < lines.members.count; i++) {
        if (*lines.texts.items[i])
            printf("%-*s  %s", (int)width, lines.members.items[i], lines.texts.items[i]);
        putchar('\n');
    }
    strings_release(&lines.members);
    strings_release(&lines.texts);
}

/* Says which processes had a main thread with each kind of motion. */
static void print_motions(const struct merged *merged, bool is_full)
{
    static const char *const headings[MOTION_COUNT] = {NULL, "Stuck", "Waiting in MPI",
                                                       "Polling at one place", "Moving"};
    for (size_t motion = MOTION_STUCK; motion < MOTION_COUNT; motion++) {
        AUTO(numbers_release) struct numbers ranks = {0};
        AUTO(numbers_release) struct numbers pids = {0};
        for (size_t i = 0; i < merged->stacks.count; i++) {
            const struct merged_stack *found = merged->stacks.values[i];
            if (found->stack.is_main_thread && found->stack.motion == motion) {
                numbers_add_all(&ranks, &found->ranks);
                numbers_add_all(&pids, &found->pids);
            }
        }
        AUTO_FREE char *members = members_text(&ranks, &pids, is_full);
        if (*members)
            printf("%s: %s\n", headings[motion], members);
    }
}

static void print_cell(const json_t *process, const char *key, int width)
{
    AUTO(buffer_release) struct buffer cell = {0};
    const json_t *value = json_object_get(process, key);
    if (json_is_integer(value))
        fprintf(buffer_open(&cell), "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else
        text_print_visible(buffer_open(&cell), json_span(value));
    printf("%*s  ", width, buffer_span(&cell).data);
}

static int compare_processes(const void *a, const void *b)
{
    static const char *const keys[] = {"rank", "pid"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_int_t one = json_integer_value(json_object_get(*(json_t *const *)a, keys[i]));
        json_int_t other = json_integer_value(json_object_get(*(json_t *const *)b, keys[i]));
        if (one != other)
            return one < other ? -1 : 1;
    }
    return 0;
}

static void print_processes(const struct merged *merged)
{
    size_t count = json_array_size(merged->processes);
    if (count != merged->process_count) {
        printf("\n--processes lists the state and memory of each of the %" PRIu64 " processes.\n",
               merged->process_count);
        return;
    }
    AUTO_FREE json_t **sorted = must(calloc(count + 1, sizeof(void *)));
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_array_get(merged->processes, i);
    qsort(sorted, count, sizeof(void *), compare_processes);
    printf("\n%6s  %8s  %-14s  %-16s  %-16s  %9s\n", "rank", "pid", "host", "program", "state",
           "MiB");
    for (size_t i = 0; i < count; i++) {
        print_cell(sorted[i], "rank", 6);
        print_cell(sorted[i], "pid", 8);
        print_cell(sorted[i], "host", -14);
        print_cell(sorted[i], "program", -16);
        print_cell(sorted[i], "state", -16);
        printf("%9.1f\n", json_number_value(json_object_get(sorted[i], "memory")) / MEBIBYTE);
    }
}

void print_problems(FILE *stream, struct merged *merged, bool is_full)
{
    for (size_t i = 0; i < merged->stacks.count; i++) {
        struct merged_stack *found = merged->stacks.values[i];
        if (!*found->stack.problem)
            continue;
        AUTO_FREE char *members = members_text(&found->ranks, &found->pids, is_full);
        fprintf(stream, "No stack of %s%s (%s): %s\n", found->ranks.count ? "rank " : "", members,
                root_of(&found->stack)->text, found->stack.problem);
    }
    const char *node;
    json_t *cause;
    json_object_foreach (merged->silent_nodes, node, cause) {
        fprintf(stream, "No answer from %s: ", node);
        text_print_visible(stream, json_span(cause));
        fputc('\n', stream);
    }
}

void print_tree(struct merged *merged, bool is_full)
{
    AUTO_FREE struct path *paths = NULL;
    size_t count = 0;
    for (size_t i = 0; i < merged->stacks.count; i++) {
        struct merged_stack *found = merged->stacks.values[i];
        if (*found->stack.problem)
            continue;
        struct path *path = APPEND(paths, count);
        *path = (struct path){.merged = found};
        frames_add(&path->frames, root_of(&found->stack));
        for (size_t depth = found->stack.frames.count; depth > 0; depth--)
            frames_add(&path->frames, found->stack.frames.items[depth - 1]);
        frames_add(&path->frames, end_of(found));
    }
    printf("Processes: %" PRIu64 "\n", merged->process_count);
    print_motions(merged, is_full);
    print_problems(stdout, merged, is_full);
    if (count)
        print_paths(paths, count, is_full);
    print_processes(merged);
    for (size_t i = 0; i < count; i++)
        frames_release(&paths[i].frames);
}

struct folded {
    char *line;
    uint64_t samples;
};

void print_folded(const struct merged *merged)
{
    AUTO(map_release) struct map lines = {0};
    for (size_t i = 0; i < merged->stacks.count; i++) {
        const struct merged_stack *found = merged->stacks.values[i];
        if (*found->stack.problem)
            continue;
        AUTO_FREE char *line = frames_fold(frame_named(found->stack.program), &found->stack.frames);
        bool is_new;
        struct folded *folded = map_get(&lines, span_of(line), sizeof *folded, &is_new);
        if (is_new)
            folded->line = TAKE(line);
        folded->samples += found->samples;
    }
    for (size_t i = 0; i < lines.count; i++) {
        const struct folded *folded = lines.values[i];
        printf("%s %" PRIu64 "\n", folded->line, folded->samples);
        free(folded->line);
    }
}
