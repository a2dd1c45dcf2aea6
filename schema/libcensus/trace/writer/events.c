#include "schema/libcensus/trace/writer/events.h"

#include <signal.h>
#include <string.h>

#define UNKNOWN_NAME "(name unknown)" /* it was new when its recorder was killed */

enum {
    DEPTH_MAX = 8192,
    IO_MATCH = 1, /* a thread has one operation at a time */
};

struct conversion {
    OTF2_EvtWriter *writer;
    struct definitions *definitions;
    const struct process *process;
    struct node clock; /* it gives the time since the start of the trace */
    uint64_t now;      /* which never goes back */
    size_t depth;
    OTF2_RegionRef stack[DEPTH_MAX];
    uint32_t by_name[TIMING_NAMES_MAX]; /* a region or a file, plus 1; 0 until it is first needed */
    uint32_t by_communicator[TIMING_COMMUNICATORS_MAX];
};

static const json_t *entry_of(const struct conversion *conversion, const char *table,
                              uint64_t number)
{
    AUTO_FREE char *key = format("%u", (uint32_t)number);
    return json_object_get(process_trace(conversion->process, table), key);
}

static uint32_t define_name(struct conversion *conversion, uint32_t number, bool is_file)
{
    const json_t *entry = entry_of(conversion, "names", number);
    const char *name = entry ? json_text_in(entry, "name") : UNKNOWN_NAME;
    if (is_file)
        return define_file(conversion->definitions, name);
    return define_region(conversion->definitions, name, (int)json_number_in(entry, "kind"), entry);
}

static uint32_t reference_of(struct conversion *conversion, uint32_t name, bool is_file)
{
    uint32_t *known = &conversion->by_name[name % TIMING_NAMES_MAX];
    if (!*known)
        *known = define_name(conversion, name, is_file) + 1;
    return *known - 1;
}

static OTF2_CommRef communicator_of(struct conversion *conversion, uint32_t number)
{
    uint32_t *known = &conversion->by_communicator[number % TIMING_COMMUNICATORS_MAX];
    if (!*known)
        *known = 1 + define_communicator(
                         conversion->definitions, conversion->process,
                         json_array_get(process_trace(conversion->process, "communicators"),
                                        number - 1));
    return *known - 1;
}

static void move_to(struct conversion *conversion, uint64_t time)
{
    if ((int64_t)time > (int64_t)conversion->now)
        conversion->now = time;
}

static void enter(struct conversion *conversion, OTF2_RegionRef region)
{
    if (conversion->depth == DEPTH_MAX)
        return;
    conversion->stack[conversion->depth++] = region;
    OTF2_EvtWriter_Enter(conversion->writer, NULL, conversion->now, region);
}

static void leave_down_to(struct conversion *conversion, size_t depth)
{
    while (conversion->depth > depth)
        OTF2_EvtWriter_Leave(conversion->writer, NULL, conversion->now,
                             conversion->stack[--conversion->depth]);
}

/* Regions may overlap, but in OTF2 they must nest. So those inside it end with it, and begin again.
 */
static void leave(struct conversion *conversion, OTF2_RegionRef region)
{
    size_t depth = conversion->depth;
    size_t above = depth;
    while (above && conversion->stack[above - 1] != region)
        above--;
    if (!above)
        return;
    leave_down_to(conversion, above - 1);
    for (; above < depth; above++)
        enter(conversion, conversion->stack[above]);
}

static void mark(struct conversion *conversion, const char *what, const char *detail,
                 const json_t *place)
{
    AUTO_FREE char *name = format("%s: %s", what, detail);
    OTF2_RegionRef region = define_region(conversion->definitions, name, KIND_OF_MARK, place);
    enter(conversion, region);
    leave(conversion, region);
}

static const char *float_error(uint32_t code)
{
    static const char *const names[] = {
        [FPE_INTDIV] = "integer division by zero",
        [FPE_INTOVF] = "integer overflow",
        [FPE_FLTDIV] = "division by zero",
        [FPE_FLTOVF] = "overflow",
        [FPE_FLTUND] = "underflow",
        [FPE_FLTRES] = "inexact result",
        [FPE_FLTINV] = "invalid operation",
    };
    return code && code < COUNT_OF(names) ? names[code] : "unknown kind";
}

static void put_counters(struct conversion *conversion, const struct timing_event *event)
{
    OTF2_Type types[TIMING_COUNTERS_MAX];
    OTF2_MetricValue values[TIMING_COUNTERS_MAX];
    uint8_t count = 0;
    for (; count < event->word_count && count < TIMING_COUNTERS_MAX; count++) {
        types[count] = OTF2_TYPE_UINT64;
        values[count].unsigned_int = event->words[count];
    }
    OTF2_EvtWriter_Metric(conversion->writer, NULL, conversion->now, COUNTERS_METRIC, count, types,
                          values);
}

static void put_message(struct conversion *conversion, const struct timing_event *event)
{
    const struct message *message = (const void *)event->words;
    OTF2_CommRef communicator = communicator_of(conversion, event->subject);
    uint32_t peer = (uint32_t)message->peer;
    uint32_t tag = (uint32_t)message->tag;
    bool is_send = event->kind == EVENT_SEND;
    if (communicator == OTF2_UNDEFINED_COMM)
        return;
    if (message->request)
        (is_send ? OTF2_EvtWriter_MpiIsend
                 : OTF2_EvtWriter_MpiIrecv)(conversion->writer, NULL, conversion->now, peer,
                                            communicator, tag, message->bytes, message->request);
    else
        (is_send ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(
            conversion->writer, NULL, conversion->now, peer, communicator, tag, message->bytes);
}

_Static_assert((int)COLLECTIVE_REDUCE_SCATTER_BLOCK == OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK,
               "the kinds are OTF2's");

static void put_collective(struct conversion *conversion, const struct timing_event *event)
{
    const struct collective *collective = (const void *)event->words;
    OTF2_CommRef communicator = communicator_of(conversion, event->subject);
    OTF2_CollectiveOp kind = (OTF2_CollectiveOp)collective->kind;
    uint32_t root = (uint32_t)collective->root;
    if (collective->request)
        OTF2_EvtWriter_NonBlockingCollectiveComplete(conversion->writer, NULL, conversion->now,
                                                     kind, communicator, root, collective->sent,
                                                     collective->received, collective->request);
    else
        OTF2_EvtWriter_MpiCollectiveEnd(conversion->writer, NULL, conversion->now, kind,
                                        communicator, root, collective->sent, collective->received);
}

static void put_event(struct conversion *conversion, const struct timing_event *event)
{
    OTF2_EvtWriter *writer = conversion->writer;
    const uint64_t *words = event->words;
    if (event->kind == EVENT_THREAD) /* the one before it has ended at its last event */
        leave_down_to(conversion, 0);
    move_to(conversion, node_time(&conversion->clock, event->ticks));
    uint64_t now = conversion->now;
    switch (event->kind) {
    case EVENT_ENTER:
        enter(conversion, reference_of(conversion, event->subject, false));
        break;
    case EVENT_LEAVE:
        leave(conversion, reference_of(conversion, event->subject, false));
        break;
    case EVENT_COUNTERS:
        put_counters(conversion, event);
        break;
    case EVENT_RECORDING:
        OTF2_EvtWriter_MeasurementOnOff(
            writer, NULL, now, event->subject ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
        break;
    case EVENT_TRAP:
        mark(conversion, "floating-point trap (SIGFPE)", float_error(event->subject),
             entry_of(conversion, "traps", words[0]));
        break;
    case EVENT_FLOAT_FLAG:
        mark(conversion, "floating-point flag", float_error(event->subject), NULL);
        break;
    case EVENT_IO_BEGIN:
        OTF2_EvtWriter_IoOperationBegin(
            writer, NULL, now, reference_of(conversion, event->subject, true),
            words[0] ? OTF2_IO_OPERATION_MODE_WRITE : OTF2_IO_OPERATION_MODE_READ,
            OTF2_IO_OPERATION_FLAG_NONE, words[1], IO_MATCH);
        break;
    case EVENT_IO_END:
        OTF2_EvtWriter_IoOperationComplete(
            writer, NULL, now, reference_of(conversion, event->subject, true), words[0], IO_MATCH);
        break;
    case EVENT_SEND:
    case EVENT_RECEIVE:
        put_message(conversion, event);
        break;
    case EVENT_RECEIVE_POSTED:
        OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, now, words[0]);
        break;
    case EVENT_SEND_DONE:
        OTF2_EvtWriter_MpiIsendComplete(writer, NULL, now, words[0]);
        break;
    case EVENT_CANCELLED:
        OTF2_EvtWriter_MpiRequestCancelled(writer, NULL, now, words[0]);
        break;
    case EVENT_COLLECTIVE_BEGIN:
        if (words[0])
            OTF2_EvtWriter_NonBlockingCollectiveRequest(writer, NULL, now, words[0]);
        else
            OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, now);
        break;
    case EVENT_COLLECTIVE_END:
        put_collective(conversion, event);
        break;
    default:
        break;
    }
}

/* Why events are missing from here on, though the process went on; or NULL. */
static const char *cause_of_gap(const struct process *process, const struct location *location,
                                const struct source *source)
{
    if (!process->report)
        return "this rank was not recorded";
    if (source->is_cut)
        return "the limit on a file's size is reached";
    if (json_is_string(process_trace(process, "problem")))
        return json_string_value(process_trace(process, "problem"));
    if (json_is_true(
            json_array_get(process_trace(process, "has_lost_events"), location->place - 1)))
        return "a thread found no room for its events";
    if (json_array_size(process_trace(process, "has_lost_events")) && !location->pieces)
        return "the events were lost";
    return process->is_stale ? "its recorder was killed" : NULL;
}

static const char *put_end(struct conversion *conversion, const struct layout *layout,
                           const struct location *location, const struct source *source)
{
    const struct process *process = conversion->process;
    const char *ending = json_text_in(process->report, "ending");
    const char *cause = cause_of_gap(process, location, source);
    if (!cause && (conversion->depth || location->place == 1))
        move_to(conversion, process->ended - layout->started);
    if (!cause && strcmp(ending, "ended") != 0)
        cause = strcmp(ending, "killed") == 0 ? "the process was killed, or did not call exit"
                                              : "the process still ran";
    if (cause)
        mark(conversion, "trace ends", cause, NULL);
    leave_down_to(conversion, 0);
    if (location->place == 1 && process->report)
        OTF2_EvtWriter_ProgramEnd(conversion->writer, NULL, conversion->now, OTF2_UNDEFINED_INT64);
    return cause;
}

struct outcome events_write(OTF2_EvtWriter *writer, struct source *source,
                            const struct layout *layout, const struct location *location,
                            struct definitions *definitions)
{
    const struct process *process = &layout->processes[location->process];
    AUTO_FREE struct conversion *conversion = must(calloc(1, sizeof *conversion));
    conversion->writer = writer;
    conversion->definitions = definitions;
    conversion->process = process;
    conversion->clock = layout->nodes[process->node];
    conversion->clock.nanoseconds -= layout->started;
    move_to(conversion, process->started - layout->started);
    if (location->place == 1 && process->report)
        OTF2_EvtWriter_ProgramBegin(
            writer, NULL, conversion->now,
            define_string(definitions, json_text_in(process->report, "program")), 0, NULL);
    while (source_advance(source))
        for (const struct timing_event *event; (event = timing_event_take(&source->rest));)
            put_event(conversion, event);
    const char *cause = put_end(conversion, layout, location, source);
    return (struct outcome){conversion->now, cause};
}
