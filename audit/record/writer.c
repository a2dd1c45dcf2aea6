#include "audit/record/writer.h"

static char *reserve(struct writer *writer, size_t size)
{
    if (size > writer->capacity - writer->size || writer->size + size > RECORD_SIZE_MAX) {
        writer->overflowed = true;
        return NULL;
    }
    writer->size += size;
    return writer->data + writer->size - size;
}

struct writer record_begin(char *buffer, size_t capacity, enum record_kind kind)
{
    struct writer writer = {.data = buffer, .capacity = capacity};
    struct record_header *header = (struct record_header *)reserve(&writer, sizeof *header);
    if (header) {
        header->magic = RECORD_MAGIC;
        header->version = RECORD_VERSION;
        header->kind = kind;
    }
    return writer;
}

struct span record_end(struct writer *writer)
{
    if (writer->overflowed)
        return NO_SPAN;
    struct record_header *header = (struct record_header *)writer->data;
    header->size = (uint32_t)writer->size;
    header->checksum = record_checksum(writer_span(writer));
    return writer_span(writer);
}

void writer_append(struct writer *writer, struct span bytes)
{
    char *room = reserve(writer, bytes.size);
    if (room)
        span_copy(room, bytes);
}

size_t field_open(struct writer *writer, enum field_tag tag)
{
    size_t opened = writer->size;
    char *header = reserve(writer, FIELD_HEADER_SIZE);
    if (header)
        header[0] = (char)tag;
    return opened;
}

void field_close(struct writer *writer, size_t opened)
{
    if (writer->overflowed)
        return;
    size_t size = writer->size - opened - FIELD_HEADER_SIZE;
    for (size_t i = 1; i < FIELD_HEADER_SIZE; i++, size >>= 8)
        writer->data[opened + i] = (char)size;
}

void field_put(struct writer *writer, enum field_tag tag, struct span value)
{
    if (value.size == 0)
        return;
    size_t field = field_open(writer, tag);
    writer_append(writer, value);
    field_close(writer, field);
}

void field_put_number(struct writer *writer, enum field_tag tag, uint64_t number)
{
    size_t size = 1;
    for (uint64_t rest = number >> 8; rest; rest >>= 8)
        size++;
    field_put(writer, tag, (struct span){(const char *)&number, size});
}

void field_put_path(struct writer *writer, enum field_tag tag, struct span path,
                    struct span directory)
{
    if (path.size == 0)
        return;
    size_t field = field_open(writer, tag);
    if (path.data[0] != '/' && directory.size) {
        writer_append(writer, directory);
        writer_append(writer, SPAN("/"));
    }
    writer_append(writer, path);
    field_close(writer, field);
}

void field_put_file(struct writer *writer, enum field_tag tag, const struct file_identity *file,
                    struct span directory)
{
    size_t field = field_open(writer, tag);
    field_put_path(writer, FIELD_PATH, file->path, directory);
    field_put(writer, FIELD_BUILD_ID, file->build_id);
    field_put(writer, FIELD_STAMP_ID, file->stamp_id);
    field_close(writer, field);
}

void field_put_opened_as(struct writer *writer, const char *given, struct span directory,
                         struct span real)
{
    struct span name = span_of(given);
    bool is_relative = !span_starts_with(name, SPAN("/"));
    if (span_equals(directory, SPAN("/")))
        directory.size = 0;
    while (span_starts_with(name, SPAN("./")) || span_starts_with(name, SPAN("../"))) {
        if (span_take_until(&name, '/').size == 2 && directory.size)
            directory.size -= span_basename(directory).size + 1;
    }
    size_t before = writer->size;
    size_t field = field_open(writer, FIELD_OPENED_AS);
    size_t start = writer->size;
    if (is_relative) {
        writer_append(writer, directory);
        writer_append(writer, SPAN("/"));
    }
    writer_append(writer, name);
    struct span path = span_skip(writer_span(writer), start);
    field_close(writer, field);
    bool is_usual = span_starts_with(real, SPAN("/usr/")) && /* as /bin is /usr/bin */
                    span_equals(path, span_skip(real, SPAN("/usr").size));
    if (!name.size || is_usual || span_equals(path, real))
        writer->size = before;
}
