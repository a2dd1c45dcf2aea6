#include "schema/libcensus/report/job_account.h"

#include <string.h>

#include "linkstamp/base/json.h"
#include "linkstamp/base/memory.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/util/render.h"
#include "schema/libcensus/util/terminal.h"

enum {
    LABEL_WIDTH = 14
};

static void print_wrapped(FILE *stream, struct span text, int indent)
{
    const struct terminal terminal = terminal_find();
    AUTO(buffer_release) struct buffer visible = {0};
    text_print_visible(buffer_open(&visible), text);
    terminal_wrap(stream, &terminal, buffer_span(&visible), indent);
}

static void print_line(FILE *stream, const char *label, struct span text)
{
    if (!text.size)
        return;
    fprintf(stream, "  %-*s", LABEL_WIDTH - 2, label);
    print_wrapped(stream, text, LABEL_WIDTH);
}

static void print_lines(FILE *stream, const char *label, struct span lines)
{
    for (; lines.size; label = "")
        print_line(stream, label, span_take_until(&lines, '\n'));
}

/* Adds the member's value between two texts, unless it is null. */
static void put(FILE *line, const json_t *row, const char *before, const char *name,
                const char *after)
{
    const json_t *value = json_object_get(row, name);
    AUTO_FREE char *number =
        json_is_number(value) ? terminal_number(json_number_value(value)) : NULL;
    if (number || json_is_string(value))
        fprintf(line, "%s%s%s", before, number ? number : json_string_value(value), after);
}

static void print_heading(FILE *stream, const json_t *program)
{
    AUTO(buffer_release) struct buffer line = {0};
    put(buffer_open(&line), program, "Job ", "job_id", "");
    put(line.stream, program, " of ", "username", "");
    put(line.stream, program, " on ", "cluster", "");
    put(line.stream, program, ", account ", "account", "");
    put(line.stream, program, ", queue ", "queue", "");
    put(line.stream, program, ", cores: ", "cores", "");
    put(line.stream, program, ", state: ", "state", "");
    print_wrapped(stream, buffer_span(&line), 0);
}

static void describe_package(FILE *line, const json_t *program)
{
    put(line, program, "", "package", "");
    put(line, program, "/", "version", "");
}

static void describe_start(FILE *line, const json_t *program)
{
    put(line, program, "", "started_at", "");
    put(line, program, ", in step ", "step", "");
}

static void describe_size(FILE *line, const json_t *program)
{
    put(line, program, "", "processes", "");
    put(line, program, "; launches: ", "launches", "");
    put(line, program, "; nodes: ", "nodes", "");
}

static void describe_time(FILE *line, const json_t *program)
{
    if (json_is_null(json_object_get(program, "seconds")))
        fputs("not measured", line);
    put(line, program, "", "seconds", " s over all processes");
    put(line, program, ", ", "cpu_seconds", " s of CPU");
    put(line, program, ", ", "core_hours", " core-hours");
}

static void describe_memory(FILE *line, const json_t *program)
{
    double bytes = json_number_value(json_object_get(program, "peak_memory"));
    if (bytes > 0)
        fprintf(line, "%.1f MiB in the largest process", bytes / (1 << 20));
}

static void describe_exit(FILE *line, const json_t *program)
{
    if (!json_is_null(json_object_get(program, "signal")))
        put(line, program, "(", "outcome", ")");
    else if (json_is_null(json_object_get(program, "exit_status")))
        fputs("not recorded", line);
    else
        put(line, program, "", "exit_status", "");
    put(line, program, "; processes that crashed: ", "crashes", "");
    if (json_number_value(json_object_get(program, "failures")) > 0)
        put(line, program, "; processes that failed: ", "failures", "");
}

static void describe_link(FILE *line, const json_t *program)
{
    put(line, program, "", "linked_at", "");
    put(line, program, " by ", "linked_by", "");
    put(line, program, " on ", "linked_on", "");
}

static void print_program(FILE *stream, const json_t *program)
{
    static const struct {
        const char *label;
        const char *column;
        void (*describe)(FILE *line, const json_t *program);
    } lines[] = {
        {"script", .column = "script"},
        {"command", .column = "command"},
        {"directory", .column = "directory"},
        {"image", .column = "image"},
        {"package", .describe = describe_package},
        {"started", .describe = describe_start},
        {"processes", .describe = describe_size},
        {"time", .describe = describe_time},
        {"spent in", .column = "time_by_package"},
        {"memory", .describe = describe_memory},
        {"exit status", .describe = describe_exit},
        {"linked", .describe = describe_link},
        {"linked as", .column = "linked_as"},
    };
    fputc('\n', stream);
    print_wrapped(stream, json_member(program, "executable"), 0);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        AUTO(buffer_release) struct buffer line = {0};
        if (lines[i].column)
            put(buffer_open(&line), program, "", lines[i].column, "");
        else
            lines[i].describe(buffer_open(&line), program);
        print_line(stream, lines[i].label, buffer_span(&line));
        if (lines[i].describe == describe_exit)
            print_lines(stream, "crashed in", json_member(program, "frames"));
    }
    print_line(stream, "compilers", json_member(program, "compiler"));
    print_line(stream, "modules", json_member(program, "modules"));
    print_lines(stream, "variables", json_member(program, "variables"));
    print_line(stream, "packages", json_member(program, "contents"));
}

static bool agree_on(const json_t *one, const json_t *other, const char *column)
{
    return span_equals(json_member(one, column), json_member(other, column));
}

/* They come first, since the program that crashed may stand far down. */
static void print_crashes(FILE *stream, const json_t *rows, const json_t *first)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *program = json_array_get(rows, i);
        if (!agree_on(program, first, "cluster") || !agree_on(program, first, "username") ||
            !span_starts_with(json_member(program, "outcome"), SPAN("crashed")))
            continue;
        AUTO(buffer_release) struct buffer line = {0};
        put(buffer_open(&line), program, "", "executable", "");
        put(line.stream, program, " ", "outcome", "");
        put(line.stream, program, ", in step ", "step", "");
        print_wrapped(stream, buffer_span(&line), 0);
    }
}

void job_account_print(FILE *stream, const PGresult *programs)
{
    json_auto_t *rows = render_rows(programs);
    const json_t *previous = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *program = json_array_get(rows, i);
        if (!agree_on(program, previous, "cluster") || !agree_on(program, previous, "username")) {
            fputs(previous ? "\n" : "", stream);
            print_heading(stream, program);
            print_crashes(stream, rows, program);
        }
        print_program(stream, program);
        previous = program;
    }
}
