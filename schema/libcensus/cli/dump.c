#include "linkstamp/base/text.h"
#include "linkstamp/elf/describe.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/config/settings.h"
#include "schema/libcensus/spool/event.h"
#include "schema/libcensus/spool/folder.h"

static void set_number(json_t *object, const char *key, struct span fields, enum field_tag tag)
{
    struct span value = field_find(fields, tag);
    json_object_set_new(object, key,
                        value.size ? json_integer((json_int_t)field_number(value)) : json_null());
}

static json_t *describe_word(struct span word)
{
    return word.size ? json_bytes(word) : json_string("");
}

static void describe_origin(json_t *object, const struct event *event)
{
    json_object_set_new(object, "arguments",
                        describe_all(event->fields, FIELD_ARGUMENT, describe_word));
    json_object_set_new(object, "arguments_cut", json_boolean(event->flags & RECORD_ARGUMENTS_CUT));
    json_object_set_new(object, "host", json_bytes(event->host));
    json_object_set_new(object, "directory", json_bytes(event->directory));
    json_object_set_new(object, "job_id", json_bytes(event->job.id));
#define SET_FIELD(name, ...) json_object_set_new(object, #name, json_bytes(event->job.name));
    JOB_FIELDS(SET_FIELD)
    json_object_set_new(object, "rank", json_bytes(event->job.rank));
    json_object_set_new(object, "in_container", json_boolean(event->job.in_container));
    json_object_set_new(object, "image", json_bytes(event->job.image));
    json_t *modules = must(json_array());
    for (struct span rest = event->job.modules; rest.size;)
        json_array_append_new(modules, describe_word(span_take_until(&rest, ':')));
    json_object_set_new(object, "modules", modules);
    json_object_set_new(object, "variables",
                        describe_all(event->fields, FIELD_VARIABLE, describe_word));
}

static void describe_start(json_t *object, const struct event *event)
{
    json_object_set_new(object, "executable", describe_file(event->executable_field));
    json_object_set_new(object, "script", json_bytes(field_find(event->fields, FIELD_SCRIPT)));
    set_number(object, "ranks", event->fields, FIELD_RANKS);
    json_object_set_new(object, "is_partial",
                        json_boolean(event->flags & RECORD_LIBRARIES_PARTIAL));
    json_object_set_new(object, "opened_as",
                        describe_all(event->fields, FIELD_OPENED_AS, describe_word));
    describe_origin(object, event);
}

static json_t *describe_count(struct span fields)
{
    json_t *object = must(json_pack("{s:o}", "name", json_bytes(field_find(fields, FIELD_NAME))));
    set_number(object, "count", fields, FIELD_COUNT);
    return object;
}

static json_t *describe_function(struct span fields)
{
    json_t *object = describe_count(fields);
    if (!field_find(fields, FIELD_TIMED_CALLS).size)
        return object;
    set_number(object, "timed_calls", fields, FIELD_TIMED_CALLS);
    set_number(object, "nanoseconds", fields, FIELD_TOTAL_TIME);
    set_number(object, "own_nanoseconds", fields, FIELD_OWN_TIME);
    return object;
}

static json_t *describe_bound(struct span fields)
{
    json_t *library = describe_file(fields);
    json_object_set_new(library, "functions",
                        describe_all(fields, FIELD_FUNCTION, describe_function));
    return library;
}

static json_t *describe_samples(struct span fields)
{
    json_t *object = describe_count(fields);
    struct span archive = field_find(fields, FIELD_ARCHIVE);
    struct span file = archive.size ? archive : field_find(fields, FIELD_OBJECT);
    json_object_set_new(object, "library", json_bytes(field_find(file, FIELD_PATH)));
    return object;
}

static json_t *describe_frame(struct span fields)
{
    return must(json_pack("{s:o, s:o}", "function", json_bytes(field_find(fields, FIELD_NAME)),
                          "library", json_bytes(field_find(fields, FIELD_PATH))));
}

static void describe_event(json_t *object, const struct event *event)
{
    AUTO_FREE char *time = text_time(event->time);
    json_object_set_new(object, "time", json_string(time));
    set_number(object, "pid", event->fields, FIELD_PID);
    if (event->kind == RECORD_LINK) {
        json_object_set_new(object, "output", describe_file(event->executable_field));
        set_number(object, "exit_status", event->fields, FIELD_EXIT_STATUS);
        json_object_set_new(object, "driver", json_bytes(field_find(event->fields, FIELD_DRIVER)));
        describe_origin(object, event);
        describe_provenance(object, field_find(event->fields, FIELD_PROVENANCE));
        return;
    }
    json_object_set_new(object, "run_key", json_hexadecimal(BYTES_OF(event->run_key)));
    if (event->kind == RECORD_START || event->kind == RECORD_STATIC)
        describe_start(object, event);
    if (event->kind == RECORD_WATCHED) {
        set_number(object, "of_uid", event->fields, FIELD_UID);
        set_number(object, "elapsed_ns", event->fields, FIELD_ELAPSED);
        set_number(object, "core_ns", event->fields, FIELD_CORE_TIME);
        set_number(object, "exit_status", event->fields, FIELD_EXIT_STATUS);
        set_number(object, "signal", event->fields, FIELD_SIGNAL);
    } else if (event->kind == RECORD_SAMPLES) {
        set_number(object, "of_uid", event->fields, FIELD_UID);
        set_number(object, "elapsed_ns", event->fields, FIELD_ELAPSED);
        set_number(object, "period_ns", event->fields, FIELD_PERIOD);
        json_object_set_new(object, "samples",
                            describe_all(event->fields, FIELD_SAMPLES, describe_samples));
    } else if (event->kind == RECORD_CRASH) {
        set_number(object, "signal", event->fields, FIELD_SIGNAL);
        json_object_set_new(object, "frames",
                            describe_all(event->fields, FIELD_FRAME, describe_frame));
    } else if (event->kind == RECORD_EXIT) {
        set_number(object, "exit_status", event->fields, FIELD_EXIT_STATUS);
        set_number(object, "elapsed_ns", event->fields, FIELD_ELAPSED);
        set_number(object, "cpu_ns", event->fields, FIELD_CPU_TIME);
        set_number(object, "peak_memory", event->fields, FIELD_PEAK_MEMORY);
    } else if (event->kind == RECORD_DETAIL) {
        json_object_set_new(object, "libraries",
                            describe_all(event->fields, FIELD_OBJECT, describe_bound));
        json_object_set_new(object, "points",
                            describe_all(event->fields, FIELD_POINT, describe_count));
    } else {
        json_object_set_new(object, "libraries",
                            describe_all(event->fields, FIELD_OBJECT, describe_file));
    }
    if (field_find(event->fields, FIELD_IMPORT).size)
        json_object_set_new(object, "imports",
                            describe_all(event->fields, FIELD_IMPORT, describe_file));
}

static void print_piece(void *as_json, const struct piece *piece, uid_t uid)
{
    static const char *const kinds[] = {
        [RECORD_START] = "start",   [RECORD_DLOPEN] = "dlopen", [RECORD_STATIC] = "static",
        [RECORD_LINK] = "link",     [RECORD_EXIT] = "exit",     [RECORD_WATCHED] = "watched",
        [RECORD_DETAIL] = "detail", [RECORD_CRASH] = "crash",   [RECORD_SAMPLES] = "samples",
    };
    struct event event;
    const char *reason = event_decode(piece, &event);
    json_auto_t *object = must(json_pack(
        "{s:s, s:I}", "record", reason ? "unreadable" : kinds[event.kind], "uid", (json_int_t)uid));
    if (reason) {
        json_object_set_new(object, "reason", json_string(reason));
        json_object_set_new(object, "size", json_integer((json_int_t)piece->size));
    } else {
        describe_event(object, &event);
    }
    if (*(const bool *)as_json)
        json_dumpf(object, stdout, 0);
    else
        json_print_outline(stdout, object, 0);
    putchar('\n');
}

static bool run(char **words, struct error *error)
{
    bool as_json = false;
    const char *format_name = "text";
    const struct cli_option options[] = {
        OPTION_FLAG("--json", &as_json), OPTION_VALUE("--format", &format_name), {0}};
    size_t chosen;
    if (!cli_parse(&(struct cli_syntax){"dump", options, NULL, 0}, words, error) ||
        !cli_choose("format", format_name, CHOICES("text", "json"), &chosen, error))
        return false;
    AUTO(settings_release) struct settings settings;
    as_json |= chosen == 1;
    return settings_load(&settings, error) &&
           folder_visit(settings.spool, print_piece, &as_json, error);
}

const struct subcommand command_dump = {
    "dump",
    "print the spool's records, and leave them there",
    "usage: libcensus dump [--format text|json]\n"
    "\n"
    "Prints the records that wait in the spool, and changes nothing. It needs no database.\n"
    "Run it as the spool's owner.\n"
    "\n"
    "  --format FORMAT   text (the default), or json: one object a line\n"
    "  --json            the same as --format json\n",
    run,
};
