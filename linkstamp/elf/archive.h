/* A static library, mapped. It is not read with libelf, which cannot read thin ones. */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/elf/object.h"

struct archive_member {
    struct span name;  /* in a thin archive, a path from the archive's folder */
    size_t offset;     /* of its header */
    struct span bytes; /* empty in a thin archive */
};

struct archive {
    const char *path;
    struct span bytes;
    bool is_thin;
    struct span index;
    size_t index_width;
    struct archive_member *members;
    size_t member_count;
};

bool archive_has_magic(struct span bytes, bool *is_thin);

/* It must be closed either way. */
bool archive_open(struct archive *archive, const char *path, struct error *error);
void archive_close(struct archive *archive);

/* Start from all zero. */
struct archive_cursor {
    size_t next;
    struct span names;
    size_t member;
};

/* Steps through the index: each global name, with its member's number in `cursor->member`. */
bool archive_next_symbol(const struct archive *archive, struct archive_cursor *cursor,
                         struct span *name);

/* Where the linker finds a member of a thin archive. It is the caller's to free. */
char *archive_member_path(const struct archive *archive, size_t member);

/* A member as an object, with its own file mapped if it has one. */
struct member_object {
    struct span mapped;
    struct object object;
};

bool archive_open_member(const struct archive *archive, size_t member,
                         struct member_object *opened);
void member_object_close(struct member_object *opened);

/*
 * A hash of the members' names and bytes, without their dates and owners. Of an archive over 2 MiB
 * it takes the index, each member's name and size, and an even sample of the bytes.
 */
uint64_t archive_content_id(const struct archive *archive);
