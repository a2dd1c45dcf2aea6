#include "schema/libcensus/spool/event.h"

#include "audit/record/samples.h"
#include "linkstamp/base/memory.h"
#include "linkstamp/base/text.h"
#include "linkstamp/elf/stamp.h"

enum {
    TEXT_SIZE_MAX = 32 << 10
};

static bool files_are_sound(struct span fields, enum field_tag tag)
{
    struct file_identity file;
    for (struct span value; field_next_tagged(&fields, tag, &value);)
        if (!field_file(value, &file) || file.path.size > TEXT_SIZE_MAX)
            return false;
    return fields.size == 0;
}

/* Counts the fields with this tag against `room`. */
static bool are_named(struct span fields, enum field_tag tag, size_t size_max, size_t *room)
{
    for (struct span value; field_next_tagged(&fields, tag, &value); --*room) {
        struct span name = field_find(value, FIELD_NAME);
        if (!*room || !name.size || !name.data[0] || name.size > size_max)
            return false;
    }
    return true;
}

static bool details_are_sound(struct span fields)
{
    size_t functions = FUNCTIONS_MAX;
    for (struct span rest = fields, library; field_next_tagged(&rest, FIELD_OBJECT, &library);)
        if (!are_named(library, FIELD_FUNCTION, FUNCTION_NAME_SIZE_MAX, &functions))
            return false;
    return are_named(fields, FIELD_POINT, POINT_TEXT_SIZE_MAX, &(size_t){POINTS_MAX});
}

static bool frames_are_sound(struct span fields)
{
    return fields.size <= TEXT_SIZE_MAX &&
           are_named(fields, FIELD_FRAME, FUNCTION_NAME_SIZE_MAX, &(size_t){FRAMES_MAX});
}

static bool samples_are_sound(struct span fields)
{
    size_t count = 0;
    for (struct span samples; field_next_tagged(&fields, FIELD_SAMPLES, &samples);)
        if (++count > SAMPLED_PLACES_MAX || !files_are_sound(samples, FIELD_OBJECT) ||
            !files_are_sound(samples, FIELD_ARCHIVE) ||
            field_find(samples, FIELD_NAME).size > FUNCTION_NAME_SIZE_MAX)
            return false;
    return true;
}

/* Returns the tags that were there, as bits. */
static uint64_t read_fields(struct span *fields, struct event *event)
{
    struct job_variables variables = {0};
    uint64_t tags = 0;
    for (struct field field; field_next(fields, &field);) {
        tags |= field.tag < FIELD_PATH ? UINT64_C(1) << field.tag : 0;
        if (field.tag == FIELD_TIME)
            event->time = field_number(field.value);
        else if (field.tag == FIELD_RUN_KEY)
            event->run_key = field_number(field.value);
        else if (field.tag == FIELD_FLAGS)
            event->flags = (unsigned)field_number(field.value);
        else if (field.tag == FIELD_RANKS)
            event->processes = field_number(field.value);
        else if (field.tag == FIELD_HOST)
            event->host = field.value;
        else if (field.tag == FIELD_DIRECTORY)
            event->directory = field.value;
        else if (field.tag == FIELD_SCRIPT)
            event->script = field.value;
        else if (field.tag == FIELD_EXECUTABLE)
            event->executable_field = field.value;
        else if (field.tag == FIELD_JOB_VARIABLE)
            job_variables_add(&variables, field.value);
    }
    job_variables_finish(&variables);
    event->job = job_interpret(&variables);
    event->job.in_container |= tags >> FIELD_IN_CONTAINER & 1;
    event->cores = job_interpret_cores(&variables);
    return tags;
}

static bool has_known_kind(const struct record *record)
{
    return record->kind >= RECORD_START && record->kind <= RECORD_SAMPLES;
}

bool event_is_too_new(const struct piece *piece)
{
    return piece->kind == PIECE_RECORD &&
           (piece->record.version != RECORD_VERSION || !has_known_kind(&piece->record));
}

const char *event_decode(const struct piece *piece, struct event *event)
{
    const struct record *record = &piece->record;
    if (piece->kind != PIECE_RECORD)
        return "the bytes are torn or damaged";
    if (record->version != RECORD_VERSION)
        return "the record's version is unknown to this collector";
    if (!has_known_kind(record))
        return "the record's kind is unknown to this collector";
    *event = (struct event){.kind = record->kind, .fields = record->fields, .processes = 1};
    struct span rest = record->fields;
    uint64_t tags = read_fields(&rest, event);
    if (rest.size)
        return "a field runs past the record's end";
    if (!(tags >> FIELD_TIME & 1))
        return "the record has no time";

    if (event->processes < 1 || event->processes > RANKS_MAX)
        return "the record has an impossible count of ranks";

    bool is_later = event->kind == RECORD_DLOPEN || event->kind >= RECORD_EXIT;
    if (!is_later && !field_file(event->executable_field, &event->executable))
        return "the record names no executable";
    if (event->host.size + event->directory.size + event->executable.path.size +
            event->script.size >
        TEXT_SIZE_MAX)
        return "its host, folder, program and script are past the limit of 32 KiB";
    if ((is_later || event->kind == RECORD_START) && !(tags >> FIELD_RUN_KEY & 1))
        return "the record has no run key";
    struct span provenance =
        event->kind == RECORD_LINK ? field_find(record->fields, FIELD_PROVENANCE) : NO_SPAN;
    if (!files_are_sound(record->fields, FIELD_OBJECT) || !provenance_is_sound(provenance))
        return "a library's field is malformed";
    if (event->kind == RECORD_DETAIL && !details_are_sound(record->fields))
        return "its functions or points lack a name, or are past their limits";
    if (event->kind == RECORD_CRASH && !frames_are_sound(record->fields))
        return "its frames lack a name, or are past their limits";
    if (event->kind == RECORD_SAMPLES && !samples_are_sound(record->fields))
        return "its samples are malformed, or past their limits";
    if (event->kind == RECORD_STATIC) {
        struct span opened_as = field_find(record->fields, FIELD_OPENED_AS);
        uint64_t program = record_hash(event->executable_field, 0);
        program = opened_as.size ? record_hash(opened_as, program) : program;
        event->run_key = job_run_key(&event->job, event->host, program);
    }
    return NULL;
}

bool event_is_own_start(const struct event *event)
{
    return event->kind == RECORD_START ||
           (event->kind == RECORD_STATIC && !field_find(event->fields, FIELD_RANKS).size);
}

char *event_command(const struct event *event)
{
    AUTO(buffer_release) struct buffer command = {0};
    FILE *stream = buffer_open(&command);
    const char *separator = "";
    for (struct span rest = event->fields, word; field_next_tagged(&rest, FIELD_ARGUMENT, &word);) {
        fputs(separator, stream);
        text_print_shell_word(stream, word);
        separator = " ";
    }
    if (event->flags & RECORD_ARGUMENTS_CUT)
        fputs(" [cut]", stream);
    return text_from_bytes(buffer_span(&command));
}
