/* An ELF file on disk, read with libelf. What the functions return lives until it is closed. */
#pragma once

#include <gelf.h>

#include "audit/record/record.h"
#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

struct binary {
    const char *path;
    int fd;
    Elf *elf;
};

#define BINARY_CLOSED ((struct binary){NULL, -1, NULL})

/* `command` is ELF_C_READ_MMAP, or ELF_C_READ for a file that someone may truncate meanwhile. */
bool binary_open(struct binary *binary, const char *path, Elf_Cmd command, struct error *error);
void binary_close(struct binary *binary);

/* The ids that the auditor would find in memory. */
struct file_identity binary_identity(const struct binary *binary);

/* The content of a note, and its place in the file. Empty if there is none. */
struct span binary_note(const struct binary *binary, struct span owner, uint32_t type,
                        off_t *offset);

/* The first section of this name that has bytes in the file, or NULL. */
Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header);

/* Empty for NULL. */
struct span binary_section_bytes(Elf_Scn *section);

/* "dynamic", "static", "static-pie", "shared" or "object". */
const char *binary_kind(const struct binary *binary);

/* Adds the strings of the dynamic section that have this tag, such as DT_NEEDED. */
void binary_dynamic_strings(const struct binary *binary, int64_t tag, struct strings *strings);

/* A hash of the bytes that are loaded. */
uint64_t binary_hash_loaded(const struct binary *binary);
