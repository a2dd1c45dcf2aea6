/* The other side of audit/include/libcensus.h. */
#include "audit/base/pattern.h"
#include "audit/record/stack_request.h"
#include "audit/rtld/detail_tables.h"
#include "audit/rtld/process.h"

/* Whether the place holds this text, or has been free and now does. */
static bool claim_text(struct point_text *place, struct span text, uint64_t hash)
{
    uint64_t found = LOAD(place->hash);
    if (found || !REPLACE(place->hash, found, hash))
        return found == hash;
    span_copy(place->bytes, text);
    STORE(place->size, (uint32_t)text.size);
    return true;
}

static struct span text_in(const struct point_text *place)
{
    return (struct span){place->bytes, LOAD(place->size)};
}

static struct point *find_point(struct span name)
{
    struct detail_tables *tables = detail->tables;
    uint64_t hash = record_hash(name, 0);
    for (size_t step = 0; step < POINTS_MAX; step++) {
        struct point *point = &tables->points[(hash + step) % POINTS_MAX];
        if (claim_text(&point->name, name, hash | 1))
            return point;
    }
    STORE(tables->is_partial, true);
    return NULL;
}

/* Inverted, the zero bits of a new point are a NaN, which any number replaces. */
static void add_number(struct point *point, double value)
{
    uint64_t old = LOAD(point->least);
    while (!(DOUBLE_OF_BITS(~old) <= value) && !REPLACE(point->least, old, ~BITS_OF_DOUBLE(value)))
        continue;
    old = LOAD(point->most);
    while (!(DOUBLE_OF_BITS(~old) >= value) && !REPLACE(point->most, old, ~BITS_OF_DOUBLE(value)))
        continue;
    old = LOAD(point->sum);
    while (!REPLACE(point->sum, old, BITS_OF_DOUBLE(DOUBLE_OF_BITS(old) + value)))
        continue;
    FETCH_ADD(point->numbers, 1);
}

static void add_text(struct point *point, struct span text)
{
    uint64_t hash = record_hash(text, 0) | 1;
    for (size_t i = 0; i < POINT_TEXTS_MAX; i++)
        if (claim_text(&point->texts[i], text, hash))
            return;
    STORE(point->has_more_texts, true);
}

/* Up to a NUL, and without the blanks with which Fortran fills a string. */
static struct span text_of(const char *text, size_t size)
{
    size_t end = 0;
    while (text && end < size && end < POINT_TEXT_SIZE_MAX && text[end])
        end++;
    while (end && text[end - 1] == ' ')
        end--;
    return (struct span){text, end};
}

/* The program may trap on an inexact or invalid result, or read the flags that those set. */
struct float_state {
    uint64_t control;
    uint64_t status;
};

static struct float_state swap_float_state(struct float_state next)
{
    struct float_state old = {0, 0};
#ifdef __x86_64__
    __asm__ volatile("stmxcsr %0; ldmxcsr %1" : "+m"(old.control) : "m"(next.control) : "memory");
#else
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr; msr fpcr, %2; msr fpsr, %3"
                     : "=&r"(old.control), "=&r"(old.status)
                     : "r"(next.control), "r"(next.status)
                     : "memory");
#endif
    return old;
}

static void add_number_quietly(struct point *point, const double *number)
{
#ifdef __x86_64__
    const struct float_state traps_off = {0x1f80, 0};
#else
    const struct float_state traps_off = {0, 0};
#endif
    struct float_state programs = swap_float_state(traps_off);
    if (*number >= -POINT_NUMBER_MAX && *number <= POINT_NUMBER_MAX)
        add_number(point, *number);
    swap_float_state(programs);
}

static enum point_binding binding_of(struct span name)
{
    return pattern_list_matches(detail->policy.summarized_points, name) ? POINT_SUMMARIZED
           : pattern_list_matches(detail->policy.counted_points, name)  ? POINT_COUNTED
                                                                        : POINT_UNBOUND;
}

static bool reach_for_site(struct span name, const double *number, struct span value)
{
    struct point *point = find_point(name);
    if (point && LOAD(point->binding) == POINT_UNDECIDED) {
        STORE(point->binding, binding_of(name));
        STORE(detail->tables->has_points, true);
    }
    if (!point || point->binding == POINT_UNBOUND)
        return false;
    FETCH_ADD(point->count, 1);
    if (point->binding == POINT_SUMMARIZED && value.size)
        add_text(point, value);
    else if (point->binding == POINT_SUMMARIZED && number)
        add_number_quietly(point, number);
    return true;
}

/* Programs that were built with the header call this for years, so its type never changes. */
__attribute__((aligned(16))) static int reach(const char *name_bytes, size_t name_size,
                                              const double *number, const char *text,
                                              size_t text_size)
{
    struct span name = text_of(name_bytes, name_size);
    struct span value = text_of(text, text_size);
    if (!name.size || span_equals(name, SPAN(BACKTRACE_POINT)))
        return false;
    const struct timer_interface *timer = detail_timer();
    if (timer)
        timer->reach(name, value);
    const struct policy *policy = &detail->policy;
    bool may_be_sites = (policy->counted_points.size || policy->summarized_points.size) &&
                        !span_starts_with(name, SPAN(RESERVED_POINTS));
    return (may_be_sites && reach_for_site(name, number, value)) || timer;
}

/* The kernel's AT_FLAGS is 0, or 1 under an emulator, and every libc can fetch it. */
void points_offer(void)
{
    ElfW(auxv_t) *entry = process_auxv_entry(AT_FLAGS);
    if (entry && !entry->a_un.a_val)
        entry->a_un.a_val = (uintptr_t)reach;
}

static void put_point(struct writer *writer, struct point *point)
{
    size_t opened = field_open(writer, FIELD_POINT);
    field_put(writer, FIELD_NAME, text_in(&point->name));
    field_put_number(writer, FIELD_COUNT, EXCHANGE(point->count, 0));
    uint64_t numbers = EXCHANGE(point->numbers, 0);
    if (numbers) {
        field_put_number(writer, FIELD_NUMBERS, numbers);
        field_put_number(writer, FIELD_SUM, EXCHANGE(point->sum, 0));
        field_put_number(writer, FIELD_LEAST, ~LOAD(point->least));
        field_put_number(writer, FIELD_MOST, ~LOAD(point->most));
    }
    for (size_t i = 0; i < POINT_TEXTS_MAX; i++)
        field_put(writer, FIELD_TEXT, text_in(&point->texts[i]));
    if (LOAD(point->has_more_texts))
        field_put_number(writer, FIELD_FLAGS, POINT_HAS_MORE_TEXTS);
    field_close(writer, opened);
}

void points_put(struct writer *writer)
{
    struct detail_tables *tables = detail->tables;
    for (size_t i = 0; i < POINTS_MAX && LOAD(tables->has_points); i++)
        if (LOAD(tables->points[i].count))
            put_point(writer, &tables->points[i]);
}
