#include "audit/timer/regions.h"

#include "audit/timer/events.h"
#include "audit/timer/frames.h"
#include "audit/timer/tables.h"
#include "audit/timer/threads.h"

static void begin(enum frame_kind kind, uint32_t name, uintptr_t place, uintptr_t stack)
{
    enum timing_mode mode = mode_of(name);
    if (mode == MODE_OFF && kind == FRAME_ROUTINE && !own_thread)
        return;
    struct thread *thread = thread_take();
    if (thread && kind == FRAME_ROUTINE)
        frames_close_left(thread, stack, false);
    struct own_site site = {0};
    if (thread && mode != MODE_OFF)
        site = *own_site_of(thread, place, name);
    if (mode != MODE_OFF)
        count_call(site.sums, name);
    if (!thread)
        return;
    /* Within a timed one of its own name it needs a frame, or its end would end that one. */
    bool needs_frame = (site.sums && mode >= MODE_TIMED) || thread->open_frames[name];
    struct frame *frame =
        needs_frame ? frame_prepare(thread, kind, name, site.number, stack) : NULL;
    if (frame)
        frame_open(thread, frame, mode, site.sums);
    else if (needs_frame)
        thread->frames_without_room++;
    thread_release(thread);
}

static void close_innermost(struct thread *thread, uint32_t name)
{
    struct moment now;
    moment_take(&now, thread);
    uint32_t index = thread->depth;
    while (index && thread->frames[index - 1].name != name)
        index--;
    if (!index--)
        return;
    if (thread->frames[index].kind == FRAME_ROUTINE)
        frames_unwind(thread, index + 1, &now, false);
    frame_close(thread, index, &now, true);
}

static void end(uint32_t name)
{
    struct thread *thread = name && own_thread ? thread_take() : NULL;
    if (!thread)
        return;
    if (thread->depth < DEPTH_MAX)
        thread->frames_without_room = 0;
    if (thread->frames_without_room)
        thread->frames_without_room--;
    else if (thread->open_frames[name])
        close_innermost(thread, name);
    thread_release(thread);
}

static void reach_point(uint32_t name)
{
    enum timing_mode mode = mode_of(name);
    if (mode == MODE_OFF)
        return;
    struct thread *thread = thread_take();
    count_call(thread ? own_site_of(thread, 0, name)->sums : NULL, name);
    if (!thread)
        return;
    if (mode == MODE_TRACED) {
        uint64_t now = ticks_now();
        event_put(thread, EVENT_ENTER, now, name, NULL, 0);
        event_put(thread, EVENT_LEAVE, now, name, NULL, 0);
    }
    thread_release(thread);
}

static void switch_recording(bool is_on)
{
    bool was_on = !EXCHANGE(timer.segment->is_paused, !is_on);
    struct thread *thread = was_on != is_on && timer.segment->has_trace ? thread_take() : NULL;
    if (!thread)
        return;
    event_put(thread, EVENT_RECORDING, ticks_now(), is_on, NULL, 0);
    thread_release(thread);
}

/* The name 0 is always off. */
__attribute__((flatten)) void regions_reach(struct span name, struct span text)
{
    if (!span_starts_with(name, SPAN(RESERVED_POINTS)))
        reach_point(name_of_text(NAME_POINT, name));
    else if (span_equals(name, SPAN(BEGIN_POINT)) && text.size)
        begin(FRAME_REGION, name_of_text(NAME_REGION, text), 0, 0);
    else if (span_equals(name, SPAN(END_POINT)) && text.size)
        end(name_of_text(NAME_REGION, text));
    else if (span_equals(name, SPAN(OFF_POINT)))
        switch_recording(false);
    else if (span_equals(name, SPAN(ON_POINT)))
        switch_recording(true);
}

/* Only the recorder can learn its name, and then applies the rules to it. */
RARE static uint32_t add_routine(uintptr_t routine)
{
    enum timing_mode mode = timer.segment->has_trace ? MODE_TRACED : MODE_TIMED;
    mode_by_rules(SPAN("*"), &mode); /* as a name, only the widest of patterns match it */
    return name_add(
        (struct timing_name){
            .key = routine, .address = routine, .kind = NAME_ROUTINE, .mode = mode},
        NO_SPAN);
}

__attribute__((flatten)) void routine_enter(uintptr_t routine, uintptr_t return_address)
{
    if (!timer.is_started)
        return;
    uint32_t name = name_find(routine);
    uintptr_t stack = (uintptr_t)__builtin_dwarf_cfa() + 1; /* just above the routine's own */
    uint32_t stub = stub_site(return_address);
    begin(FRAME_ROUTINE, name ? name : add_routine(routine),
          stub ? timer_returns[stub].address : return_address, stack);
}

__attribute__((flatten)) void routine_exit(uintptr_t routine, uintptr_t return_address)
{
    (void)return_address;
    if (timer.is_started)
        end(name_find(routine));
}
