/* Reads records and fields from bytes that cannot be trusted. */
#pragma once

#include "audit/record/record.h"

struct record {
    struct span bytes;
    struct span fields;
    unsigned version;
    unsigned kind;
};

struct field {
    unsigned tag;
    struct span value;
};

enum record_verdict {
    RECORD_WHOLE,
    RECORD_INCOMPLETE, /* more bytes may make it whole */
    RECORD_JUNK,
};

/* Judges what stands at the start of `bytes`, and fills `record` if that is whole. */
enum record_verdict record_read(struct span bytes, struct record *record);

/* The size that a header at the start of `bytes` gives, if that many bytes are there; else 0. */
size_t record_claimed_size(struct span bytes);

/* How many bytes, at least one, to pass over to reach the next place where a record may start. */
size_t record_resynchronize(struct span bytes);

/* Takes the next field off `fields`. False at the end; bytes left then are a broken field. */
bool field_next(struct span *fields, struct field *field);

/* Takes fields off `fields` up to the next one with this tag. */
bool field_next_tagged(struct span *fields, enum field_tag tag, struct span *value);

/* The value of the first field with this tag, or an empty span. */
struct span field_find(struct span fields, enum field_tag tag);

uint64_t field_number(struct span value);

/* False if the field is broken, has no path, or has an id of an impossible size. */
bool field_file(struct span value, struct file_identity *file);
