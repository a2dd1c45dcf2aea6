/* Builds a record, bare fields or other bytes in the caller's buffer. */
#pragma once

#include "audit/record/record.h"

/* What does not fit sets `overflowed` and is left out, so callers check once, at the end. */
struct writer {
    char *data;
    size_t size;
    size_t capacity;
    bool overflowed;
};

static inline struct span writer_span(const struct writer *writer)
{
    return (struct span){writer->data, writer->size};
}

/* The free part, for a caller that fills it and then adds to `size` itself. */
static inline char *writer_end(const struct writer *writer)
{
    return writer->data + writer->size;
}

static inline size_t writer_room(const struct writer *writer)
{
    return writer->capacity - writer->size;
}

/* Starts a record in `buffer`. */
struct writer record_begin(char *buffer, size_t capacity, enum record_kind kind);

/* Seals the record and returns it; empty if it overflowed. */
struct span record_end(struct writer *writer);

/* Adds bytes to the field that is open. */
void writer_append(struct writer *writer, struct span bytes);

/* The same, and returns the copy. */
static inline struct span writer_keep(struct writer *writer, struct span bytes)
{
    size_t start = writer->size;
    writer_append(writer, bytes);
    return span_skip(writer_span(writer), start);
}

/* Opens a field for bytes or for other fields. Pass the result to field_close. */
size_t field_open(struct writer *writer, enum field_tag tag);
void field_close(struct writer *writer, size_t opened);

/* Adds a whole field, unless `value` is empty. */
void field_put(struct writer *writer, enum field_tag tag, struct span value);
void field_put_number(struct writer *writer, enum field_tag tag, uint64_t number);

/* Adds `path`, with `directory` in front if it is relative. */
void field_put_path(struct writer *writer, enum field_tag tag, struct span path,
                    struct span directory);

void field_put_file(struct writer *writer, enum field_tag tag, const struct file_identity *file,
                    struct span directory);

/*
 * Adds the name by which a file was opened, unless that is its real path. Leading dots are worked
 * out, so that the same name from other directories makes no other run.
 */
void field_put_opened_as(struct writer *writer, const char *given, struct span directory,
                         struct span real);
