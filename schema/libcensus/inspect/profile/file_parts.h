/* Which archive, and which API family, each part of a file's code is of. */
#pragma once

#include "linkstamp/elf/binary.h"

struct held_archive {
    char *path;
    char *content_id;
    size_t content_id_size;
    char *family; /* NULL if it has none */
};

struct code_part {
    uint64_t address;
    uint64_t size;
    const void *owner; /* a struct held_archive; for a function, its family's name */
};

/* Sorted by address. */
struct code_parts {
    struct code_part *items;
    size_t count;
};

/* Start from all zero. */
struct file_parts {
    struct code_parts of_archives;
    struct code_parts of_families;
    struct held_archive **archives;
    size_t archive_count;
    char *family;    /* of the whole of a shared library; or NULL */
    bool is_unsplit; /* it holds archives, and its stamp does not say where */
};

/* Without `with_families`, no symbol is read. */
void file_parts_read(struct file_parts *parts, const struct binary *binary, bool with_families);

/* NULL for the file's own code. */
const struct held_archive *file_parts_archive(const struct file_parts *parts, uint64_t address);

/* That of the function there, else of its archive or library; such as "BLAS or LAPACK". Or NULL. */
const char *file_parts_family(const struct file_parts *parts, uint64_t address);

void file_parts_release(struct file_parts *parts);
