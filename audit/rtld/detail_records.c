/* The record of a detailed process. */
#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/record/spool.h"
#include "audit/rtld/detail_tables.h"
#include "audit/rtld/run.h"
#include "audit/rtld/sandbox.h"
#include "audit/rtld/trampoline.h"

enum {
    ANNOUNCEMENT_SIZE_MAX = 128
};

/* The calls that no process has reported yet, of all so far. */
static uint64_t take_new_calls(struct function *function, uint64_t calls)
{
    uint64_t reported = LOAD(function->reported);
    while (reported < calls && !REPLACE(function->reported, reported, calls))
        continue;
    return reported < calls ? calls - reported : 0;
}

RARE static void put_times(struct writer *writer, struct call_times times)
{
    if (!times.calls)
        return;
    field_put_number(writer, FIELD_TIMED_CALLS, times.calls);
    field_put_number(writer, FIELD_TOTAL_TIME, times.total);
    field_put_number(writer, FIELD_OWN_TIME, times.own);
}

static void put_function(struct writer *writer, uint32_t number, bool is_first_process)
{
    struct function *function = &detail->tables->functions[number];
    unsigned marks = __atomic_fetch_or(&function->marks, FUNCTION_REPORTED, __ATOMIC_RELAXED);
    uint64_t calls = marks & FUNCTION_COUNTED ? trampoline_calls(number) : 0;
    uint64_t new_calls = take_new_calls(function, calls);
    if (!is_first_process && !new_calls && marks & FUNCTION_REPORTED)
        return;
    if (!(marks & FUNCTION_WANTED) || (marks & FUNCTION_BOUND_IN_ADVANCE && !calls))
        return;
    size_t opened = field_open(writer, FIELD_FUNCTION);
    field_put(writer, FIELD_NAME, function->name);
    field_put_number(writer, FIELD_FLAGS, marks & FUNCTION_STORED_FLAGS);
    if (calls) {
        field_put_number(writer, FIELD_COUNT, new_calls);
        field_put_number(writer, FIELD_TOTAL, calls);
    }
    if (is_first_process && detail_timer())
        put_times(writer, detail_timer()->take_times(number));
    field_close(writer, opened);
}

static void put_library(struct writer *writer, const struct library *library, bool is_first_process)
{
    size_t before = writer->size;
    size_t opened = field_open(writer, FIELD_OBJECT);
    writer_append(writer, library->fields);
    size_t without_functions = writer->size;
    for (uint32_t number = LOAD(library->last_function); number;
         number = detail->tables->functions[number].earlier)
        put_function(writer, number, is_first_process);
    field_close(writer, opened);
    if (writer->size == without_functions)
        writer->size = before;
}

static bool counts_all_calls(void)
{
    const struct policy *policy = &detail->policy;
    struct span any = SPAN("*"); /* as a name, only the widest of patterns match it */
    return detail->can_count &&
           (pattern_list_matches(detail->users_functions, any) ||
            (detail_timer() && detail_timer()->interest_in(any, 0) == TIMER_MEASURES) ||
            (policy->level == LEVEL_CALLS && policy_names_library(policy, any) &&
             policy_names_function(policy, any)));
}

void tables_announce(void)
{
    char buffer[ANNOUNCEMENT_SIZE_MAX];
    struct writer writer = run_begin_record(buffer, sizeof buffer, RECORD_DETAIL);
    field_put_number(&writer, FIELD_FLAGS, RECORD_BEGINS);
    if (detail->users_spool.size)
        spool_append(detail->users_spool, sys_geteuid(), record_end(&writer));
}

static void write_record(char *buffer, bool is_first_process)
{
    const struct detail_tables *tables = detail->tables;
    struct writer writer = run_begin_record(buffer, RECORD_SIZE_MAX, RECORD_DETAIL);
    field_put_number(&writer, FIELD_FLAGS,
                     (is_first_process ? RECORD_OF_FIRST_PROCESS : 0) |
                         (counts_all_calls() ? RECORD_OF_ALL_CALLS : 0) |
                         (LOAD(tables->is_partial) ? RECORD_LIBRARIES_PARTIAL : 0));
    size_t empty_size = writer.size;
    for (uint32_t number = 1; number <= LOAD(tables->library_count) && number < LIBRARIES_MAX;
         number++)
        if (LOAD(tables->libraries[number].last_function))
            put_library(&writer, &tables->libraries[number], is_first_process);
    points_put(&writer);
    if (writer.size == empty_size && !is_first_process)
        return;
    if (run_level() != LEVEL_OFF)
        run_append_record(&writer);
    spool_append(detail->users_spool, sys_geteuid(), record_end(&writer));
}

void tables_report(bool also_in_child)
{
    if (detail_timer())
        detail_timer()->finish();
    char *buffer = sys_map(RECORD_SIZE_MAX);
    if (!buffer)
        return;
    if (sandbox_status_if_unchanged(buffer).size) {
        bool is_first_process = sys_getpid() == detail->first_pid;
        if (is_first_process ? !EXCHANGE(detail->has_reported, true) : also_in_child)
            write_record(buffer, is_first_process);
    }
    sys_unmap(buffer, RECORD_SIZE_MAX);
}
