#include "schema/libcensus/inspect/recorder/data_objects.h"

#include <search.h>
#include <string.h>

#include "audit/record/timing_events.h"
#include "linkstamp/base/digest.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/inspect/recorder/code_places.h"
#include "schema/libcensus/inspect/recorder/recorder.h"
#include "schema/libcensus/inspect/recorder/variables.h"

enum {
    SMALL_BLOCKS_MAX = 1 << 20, /* with more blocks than these, small ones are not followed */
    SMALL_BLOCK_SIZE = 4096,
    SAMPLE = 0, /* beside the kinds of events */
};

struct change {
    uint64_t ticks;
    uint64_t arrival;
    uint64_t address;
    uint64_t size;
    uint32_t site;
    uint32_t kind;
};

struct tally {
    const char *kind;
    char *name; /* NULL for an allocation's site */
    uint32_t site;
    uint32_t object;
    uint64_t samples;
    uint64_t bytes; /* of its largest block */
};

struct block {
    uint64_t start;
    uint64_t end;
    uint32_t site;
    struct tally *tally; /* NULL until it has a sample */
};

void data_objects_start(struct data_objects *data, pid_t pid)
{
    data->last_round = clock_pair_now(CLOCK_REALTIME);
    sample_queue_open(&data->queue, pid);
}

static void add_change(struct data_objects *data, struct change change)
{
    change.arrival = data->arrivals++;
    *APPEND(data->changes, data->change_count) = change;
}

void data_objects_add_events(struct data_objects *data, struct span events)
{
    for (const struct timing_event *event; (event = timing_event_take(&events));) {
        if ((event->kind != EVENT_ALLOCATE && event->kind != EVENT_FREE) || !event->word_count)
            continue;
        add_change(data, (struct change){.ticks = event->ticks,
                                         .address = event->words[0],
                                         .size = event->word_count > 1 ? event->words[1] : 1,
                                         .site = event->subject,
                                         .kind = event->kind});
    }
}

/* Blocks that overlap are equal. */
static int compare_blocks(const void *left, const void *right)
{
    const struct block *a = left;
    const struct block *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

static struct block *find_block(struct data_objects *data, uint64_t start, uint64_t size)
{
    struct block **found =
        tfind(&(struct block){.start = start, .end = start + size}, &data->blocks, compare_blocks);
    return found ? *found : NULL;
}

static void remove_blocks(struct data_objects *data, uint64_t start, uint64_t size)
{
    for (struct block *block; (block = find_block(data, start, size)); data->block_count--) {
        tdelete(block, &data->blocks, compare_blocks);
        free(block);
    }
}

static struct block *add_block(struct data_objects *data, uint64_t start, uint64_t size)
{
    remove_blocks(data, start, size);
    struct block *block = must(malloc(sizeof *block));
    *block = (struct block){.start = start, .end = start + size};
    must(tsearch(block, &data->blocks, compare_blocks));
    data->block_count++;
    return block;
}

static struct tally *tally_of(struct data_objects *data, struct tally wanted, const char *name)
{
    struct digest key = DIGEST(BYTES_OF(wanted.site), BYTES_OF(wanted.object), span_of(name));
    bool is_new;
    struct tally *tally = map_get(&data->tallies, BYTES_OF(key), sizeof *tally, &is_new);
    if (is_new) {
        *tally = wanted;
        tally->name = name ? must(strdup(name)) : NULL;
    }
    return tally;
}

static struct block *add_variable(struct data_objects *data, struct timing_segment *segment,
                                  uint64_t address)
{
    uint32_t object = timing_object_at(segment, address);
    if (!object)
        return NULL;
    struct variable variable = variable_at(segment, object, address);
    struct block *block = add_block(data, variable.start, variable.size);
    struct tally tally = {.kind = variable.name ? "variable" : "other", .object = object};
    block->tally = tally_of(data, tally, variable.name ? variable.name : "[code, or unnamed data]");
    free(variable.name);
    return block;
}

static void count_sample(struct data_objects *data, struct timing_segment *segment,
                         uint64_t address)
{
    struct block *block = find_block(data, address, 1);
    if (!block)
        block = add_variable(data, segment, address);
    if (!block) {
        const char *name = address ? "[stack, or other memory]" : "[no address]";
        if (address - segment->address < segment->size)
            name = "[libcensus]";
        tally_of(data, (struct tally){.kind = "other"}, name)->samples++;
        return;
    }
    if (!block->tally)
        block->tally = tally_of(data, (struct tally){"allocation", .site = block->site}, NULL);
    block->tally->samples++;
    if (block->end - block->start > block->tally->bytes)
        block->tally->bytes = block->end - block->start;
}

static void apply(struct data_objects *data, struct timing_segment *segment,
                  const struct change *change)
{
    if (!change->size || change->address + change->size < change->address)
        return;
    bool has_room = change->size >= SMALL_BLOCK_SIZE || data->block_count < SMALL_BLOCKS_MAX;
    if (change->kind == SAMPLE)
        count_sample(data, segment, change->address);
    else if (change->kind == EVENT_ALLOCATE && has_room)
        add_block(data, change->address, change->size)->site = change->site;
    else
        remove_blocks(data, change->address, change->size);
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    if (a->ticks != b->ticks)
        return a->ticks < b->ticks ? -1 : 1;
    return a->arrival < b->arrival ? -1 : 1;
}

static void add_samples(struct data_objects *data, struct clock_pair until)
{
    double per_tick = clock_nanoseconds_per_tick(data->last_round, until);
    struct sample_queue taken = sample_queue_take(&data->queue);
    for (size_t i = 0; i < taken.count; i++) {
        double later = (double)(int64_t)(taken.items[i].time - until.nanoseconds);
        uint64_t ticks = until.ticks + (uint64_t)(per_tick > 0 ? (int64_t)(later / per_tick) : 0);
        add_change(data,
                   (struct change){.ticks = ticks, .address = taken.items[i].address, .size = 1});
    }
    free(taken.items);
    data->last_round = until;
}

void data_objects_settle(struct data_objects *data, struct timing_segment *segment,
                         struct clock_pair until)
{
    add_samples(data, until);
    if (!data->change_count)
        return;
    qsort(data->changes, data->change_count, sizeof *data->changes, compare_changes);
    size_t done = 0;
    pthread_mutex_lock(&recorder.lock);
    while (done < data->change_count && data->changes[done].ticks <= until.ticks)
        apply(data, segment, &data->changes[done++]);
    pthread_mutex_unlock(&recorder.lock);
    data->change_count -= done;
    memmove(data->changes, data->changes + done, data->change_count * sizeof *data->changes);
}

/* An allocation is named by the function that holds it, and not by an allocator that was inlined.
 */
json_t *data_objects_list(const struct data_objects *data, struct timing_segment *segment)
{
    json_t *list = must(json_array());
    for (size_t i = 0; i < data->tallies.count; i++) {
        const struct tally *tally = data->tallies.values[i];
        if (!tally->samples)
            continue;
        const struct frame *frame =
            tally->name ? frame_named(tally->name) : code_place_of_site(segment, tally->site).outer;
        uint32_t object =
            tally->name ? tally->object : segment->sites[tally->site % TIMING_SITES_MAX].object;
        json_array_append_new(
            list,
            json_pack("{s:s, s:o, s:o, s:I, s:o, s:I, s:I}", "kind", tally->kind, "name",
                      json_bytes(span_of(*frame->function ? frame->function : frame->text)), "file",
                      json_bytes(span_of(frame->file)), "line", (json_int_t)frame->line, "library",
                      json_bytes(object_path(segment, object)), "samples",
                      (json_int_t)tally->samples, "bytes",
                      (json_int_t)(strcmp(tally->kind, "other") == 0 ? 0 : tally->bytes)));
    }
    return list;
}

void data_objects_reset(struct data_objects *data)
{
    for (size_t i = 0; i < data->tallies.count; i++)
        ((struct tally *)data->tallies.values[i])->samples = 0;
}

void data_objects_release(struct data_objects *data)
{
    sample_queue_close(&data->queue);
    for (size_t i = 0; i < data->tallies.count; i++)
        free(((struct tally *)data->tallies.values[i])->name);
    map_release(&data->tallies);
    tdestroy(data->blocks, free);
    free(data->changes);
}
