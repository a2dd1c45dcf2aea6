#include "schema/libcensus/inspect/stacks/merged_json.h"

#include <string.h>

#include "linkstamp/base/json.h"

enum {
    JSON_VERSION = 1
};

static json_t *text_or_null(const char *text)
{
    return *text ? json_string(text) : json_null();
}

static json_t *number_or_null(uint64_t number)
{
    return number ? json_integer((json_int_t)number) : json_null();
}

static json_t *describe_numbers(struct numbers *numbers)
{
    AUTO_FREE char *text = numbers_text(numbers, SIZE_MAX);
    return text_or_null(text);
}

static json_t *describe_frame(const struct frame *frame)
{
    return must(json_pack("{s:o, s:o, s:o, s:o, s:o}", "function", text_or_null(frame->function),
                          "file", text_or_null(frame->file), "line", number_or_null(frame->line),
                          "library", text_or_null(frame->library), "offset",
                          number_or_null(frame->offset)));
}

static json_t *describe_stack(struct merged_stack *merged)
{
    const struct stack *stack = &merged->stack;
    json_t *frames = must(json_array());
    for (size_t i = 0; i < stack->frames.count; i++)
        json_array_append_new(frames, describe_frame(stack->frames.items[i]));
    json_t *object = must(json_object());
    json_object_set_new(object, "ranks", describe_numbers(&merged->ranks));
    json_object_set_new(object, "pids", describe_numbers(&merged->pids));
    json_object_set_new(object, "program", text_or_null(stack->program));
    json_object_set_new(object, "step", text_or_null(stack->step));
    json_object_set_new(object, "is_main_thread", json_boolean(stack->is_main_thread));
    json_object_set_new(object, "state", text_or_null(stack->state));
    json_object_set_new(object, "motion", text_or_null(motion_names[stack->motion]));
    json_object_set_new(object, "problem", text_or_null(stack->problem));
    json_object_set_new(object, "samples", json_integer((json_int_t)merged->samples));
    json_object_set_new(object, "least_memory", number_or_null(merged->least_memory));
    json_object_set_new(object, "most_memory", number_or_null(merged->most_memory));
    json_object_set_new(object, "frames", frames);
    return object;
}

json_t *merged_to_json(struct merged *merged)
{
    json_t *stacks = must(json_array());
    for (size_t i = 0; i < merged->stacks.count; i++)
        json_array_append_new(stacks, describe_stack(merged->stacks.values[i]));
    bool has_all = json_array_size(merged->processes) == merged->process_count;
    return must(json_pack("{s:i, s:I, s:O?, s:O?, s:o}", "libcensus_stacks", JSON_VERSION,
                          "process_count", (json_int_t)merged->process_count, "processes",
                          has_all ? merged->processes : NULL, "silent_nodes", merged->silent_nodes,
                          "stacks", stacks));
}

static uint64_t number_in(const json_t *object, const char *key)
{
    json_int_t number = json_number_in(object, key);
    return number > 0 ? (uint64_t)number : 0;
}

static bool add_stack(struct merged *merged, const json_t *object)
{
    AUTO(frames_release) struct frames frames = {0};
    const json_t *given = json_object_get(object, "frames");
    for (size_t i = 0; i < json_array_size(given); i++) {
        const json_t *frame = json_array_get(given, i);
        frames_add(&frames, frame_of(json_member(frame, "function"), json_member(frame, "file"),
                                     number_in(frame, "line"), json_member(frame, "library"),
                                     number_in(frame, "offset")));
    }
    struct stack stack = {
        .program = json_text_in(object, "program"),
        .step = json_text_in(object, "step"),
        .state = json_text_in(object, "state"),
        .problem = json_text_in(object, "problem"),
        .is_main_thread = json_true_in(object, "is_main_thread"),
        .frames = frames,
    };
    for (size_t motion = 0; motion < MOTION_COUNT; motion++)
        if (strcmp(json_text_in(object, "motion"), motion_names[motion]) == 0)
            stack.motion = motion;
    struct merged_stack *found = merged_find(merged, &stack);
    found->samples += number_in(object, "samples");
    merged_stack_add_memory(found, number_in(object, "least_memory"));
    merged_stack_add_memory(found, number_in(object, "most_memory"));
    return json_is_array(given) && numbers_add_text(&found->ranks, json_member(object, "ranks")) &&
           numbers_add_text(&found->pids, json_member(object, "pids"));
}

static void add_process(struct merged *merged, const json_t *object)
{
    bool has_rank = json_is_integer(json_object_get(object, "rank"));
    const struct process_facts process = {
        .rank = has_rank ? (int64_t)number_in(object, "rank") : NO_RANK,
        .pid = (uint32_t)number_in(object, "pid"),
        .memory = number_in(object, "memory"),
        .host = json_text_in(object, "host"),
        .program = json_text_in(object, "program"),
        .state = json_text_in(object, "state"),
    };
    merged_add_process(merged, &process);
}

bool merged_add_json(struct merged *merged, struct span text)
{
    json_auto_t *whole = json_loadb(text.data, text.size, 0, NULL);
    const json_t *stacks = json_object_get(whole, "stacks");
    if (number_in(whole, "libcensus_stacks") != JSON_VERSION || !json_is_array(stacks))
        return false;
    for (size_t i = 0; i < json_array_size(stacks); i++)
        if (!add_stack(merged, json_array_get(stacks, i)))
            return false;
    const json_t *processes = json_object_get(whole, "processes");
    for (size_t i = 0; i < json_array_size(processes); i++)
        add_process(merged, json_array_get(processes, i));
    if (!json_is_array(processes))
        merged->process_count += number_in(whole, "process_count");
    const char *node;
    json_t *cause;
    json_object_foreach (json_object_get(whole, "silent_nodes"), node, cause)
        merged_add_silent_node(merged, node, json_span(cause));
    return true;
}
