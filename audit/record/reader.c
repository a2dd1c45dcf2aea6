#include "audit/record/reader.h"

static bool may_start_record(struct span bytes)
{
    const uint32_t magic = RECORD_MAGIC;
    struct span expected = {(const char *)&magic, sizeof magic};
    return span_starts_with(expected, span_head(bytes, sizeof magic));
}

enum record_verdict record_read(struct span bytes, struct record *record)
{
    if (!may_start_record(bytes))
        return RECORD_JUNK;
    if (bytes.size < sizeof(struct record_header))
        return RECORD_INCOMPLETE;
    const struct record_header *header = (const struct record_header *)bytes.data;
    if (header->size < sizeof *header || header->size > RECORD_SIZE_MAX)
        return RECORD_JUNK;
    if (header->size > bytes.size)
        return RECORD_INCOMPLETE;
    bytes.size = header->size;
    if (header->checksum != record_checksum(bytes))
        return RECORD_JUNK;
    record->bytes = bytes;
    record->fields = span_skip(bytes, sizeof *header);
    record->version = header->version;
    record->kind = header->kind;
    return RECORD_WHOLE;
}

size_t record_claimed_size(struct span bytes)
{
    if (bytes.size < sizeof(struct record_header) || !may_start_record(bytes))
        return 0;
    size_t size = ((const struct record_header *)bytes.data)->size;
    return size <= bytes.size ? size : 0;
}

size_t record_resynchronize(struct span bytes)
{
    size_t skipped = 1;
    while (skipped < bytes.size && !may_start_record(span_skip(bytes, skipped)))
        skipped++;
    return skipped;
}

uint64_t field_number(struct span value)
{
    uint64_t number = 0;
    for (size_t i = span_head(value, sizeof number).size; i > 0; i--)
        number = number << 8 | (unsigned char)value.data[i - 1];
    return number;
}

bool field_next(struct span *fields, struct field *field)
{
    if (fields->size < FIELD_HEADER_SIZE)
        return false;
    size_t size = (size_t)field_number((struct span){fields->data + 1, FIELD_HEADER_SIZE - 1});
    if (size > fields->size - FIELD_HEADER_SIZE)
        return false;
    field->tag = (unsigned char)fields->data[0];
    field->value = (struct span){fields->data + FIELD_HEADER_SIZE, size};
    *fields = span_skip(*fields, FIELD_HEADER_SIZE + size);
    return true;
}

bool field_next_tagged(struct span *fields, enum field_tag tag, struct span *value)
{
    struct field field;
    while (field_next(fields, &field)) {
        if (field.tag == tag) {
            *value = field.value;
            return true;
        }
    }
    return false;
}

struct span field_find(struct span fields, enum field_tag tag)
{
    struct span value = NO_SPAN;
    field_next_tagged(&fields, tag, &value);
    return value;
}

bool field_file(struct span value, struct file_identity *file)
{
    *file = (struct file_identity){NO_SPAN, NO_SPAN, NO_SPAN};
    struct field field;
    while (field_next(&value, &field)) {
        if (field.tag == FIELD_PATH)
            file->path = field.value;
        else if (field.tag == FIELD_BUILD_ID)
            file->build_id = field.value;
        else if (field.tag == FIELD_STAMP_ID)
            file->stamp_id = field.value;
    }
    return value.size == 0 && file->path.size > 0 && file->build_id.size <= BUILD_ID_SIZE_MAX &&
           (file->stamp_id.size == 0 || file->stamp_id.size == STAMP_ID_SIZE);
}
