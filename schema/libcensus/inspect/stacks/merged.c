#include "schema/libcensus/inspect/stacks/merged.h"

#include <string.h>

#include "linkstamp/base/json.h"

const char *const motion_names[MOTION_COUNT] = {"", "stuck", "waiting", "polling", "moving"};

/* The names of frames last as long as the program, and are safe to print. */
static const char *lasting(const char *text)
{
    return *text ? frame_named(text)->text : "";
}

struct merged_stack *merged_find(struct merged *merged, const struct stack *stack)
{
    AUTO(buffer_release) struct buffer key = {0};
    fprintf(buffer_open(&key), "%s\n%s\n%s\n%s\n%d%d", stack->program, stack->step, stack->state,
            stack->problem, stack->is_main_thread, stack->motion);
    for (size_t i = 0; i < stack->frames.count; i++)
        fwrite(&stack->frames.items[i], sizeof(void *), 1, key.stream);
    bool is_new;
    struct merged_stack *found =
        map_get(&merged->stacks, buffer_span(&key), sizeof *found, &is_new);
    if (!is_new)
        return found;
    found->stack = (struct stack){
        .program = lasting(stack->program),
        .step = lasting(stack->step),
        .state = lasting(stack->state),
        .problem = lasting(stack->problem),
        .is_main_thread = stack->is_main_thread,
        .motion = stack->motion,
    };
    for (size_t i = 0; i < stack->frames.count; i++)
        frames_add(&found->stack.frames, stack->frames.items[i]);
    return found;
}

void merged_stack_add_memory(struct merged_stack *stack, uint64_t bytes)
{
    if (bytes && (!stack->least_memory || bytes < stack->least_memory))
        stack->least_memory = bytes;
    if (bytes > stack->most_memory)
        stack->most_memory = bytes;
}

void merged_add(struct merged *merged, const struct stack *stack,
                const struct process_facts *process)
{
    struct merged_stack *found = merged_find(merged, stack);
    if (process->rank == NO_RANK)
        numbers_add(&found->pids, process->pid, process->pid);
    else
        numbers_add(&found->ranks, (uint32_t)process->rank, (uint32_t)process->rank);
    found->samples++;
    merged_stack_add_memory(found, process->memory);
}

void merged_add_process(struct merged *merged, const struct process_facts *process)
{
    merged->process_count++;
    bool is_few =
        merged->process_count <= LISTED_PROCESSES_MAX && process->rank < LISTED_PROCESSES_MAX;
    if (!is_few && !merged->lists_all)
        return;
    if (!merged->processes)
        merged->processes = must(json_array());
    json_array_append_new(
        merged->processes,
        json_pack("{s:o, s:o, s:I, s:o, s:o, s:o}", "rank",
                  process->rank == NO_RANK ? json_null() : json_integer(process->rank), "host",
                  json_bytes(span_of(process->host)), "pid", (json_int_t)process->pid, "program",
                  json_bytes(span_of(process->program)), "state",
                  json_bytes(span_of(process->state)), "memory",
                  process->memory ? json_integer((json_int_t)process->memory) : json_null()));
}

void merged_add_silent_node(struct merged *merged, const char *node, struct span cause)
{
    if (!merged->silent_nodes)
        merged->silent_nodes = must(json_object());
    json_object_set_new(merged->silent_nodes, lasting(node), json_bytes(cause));
}

void merged_judge(struct merged *merged)
{
    if (merged->silent_nodes)
        return;
    for (size_t i = 0; i < merged->stacks.count; i++) {
        const struct stack *stack = merged->stacks.values[i];
        if (stack->motion == MOTION_MOVING || *stack->problem ||
            (stack->motion == MOTION_POLLING && stack->is_main_thread))
            return;
    }
    for (size_t i = 0; i < merged->stacks.count; i++) {
        struct stack *stack = merged->stacks.values[i];
        if (stack->motion == MOTION_WAITING)
            stack->motion = MOTION_STUCK;
    }
}

void merged_release(struct merged *merged)
{
    for (size_t i = 0; i < merged->stacks.count; i++) {
        struct merged_stack *stack = merged->stacks.values[i];
        frames_release(&stack->stack.frames);
        numbers_release(&stack->ranks);
        numbers_release(&stack->pids);
    }
    map_release(&merged->stacks);
    json_decref(merged->processes);
    json_decref(merged->silent_nodes);
}
