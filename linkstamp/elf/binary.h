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

/*
 * `command` is ELF_C_READ_MMAP, or ELF_C_READ for a file that someone may truncate meanwhile.
 * `kind` is ELF_K_ELF or ELF_K_AR.
 */
bool binary_open(struct binary *binary, const char *path, Elf_Cmd command, Elf_Kind kind,
                 struct error *error);
void binary_close(struct binary *binary);

/* The ids that the auditor would find in memory. */
struct file_identity binary_identity(const struct binary *binary);

/* The content of one of our notes in a section, and its place in the file. Empty if none. */
struct span binary_stamp_note(const struct binary *binary, uint32_t type, off_t *offset);

/* "dynamic", "static", "static-pie", "shared" or "object". */
const char *binary_kind(const struct binary *binary);

/* Adds the strings of the dynamic section that have this tag, such as DT_NEEDED. */
void binary_dynamic_strings(const struct binary *binary, int64_t tag, struct strings *strings);

/* Adds what .comment says of compilers. */
void binary_compilers(const struct binary *binary, struct strings *compilers);

/* A hash of the bytes that are loaded. */
uint64_t binary_hash_loaded(const struct binary *binary);

/* The names that a file's full symbol table defines. */
struct symbol_set {
    const char **slots;
    size_t size; /* 0 if the file is stripped */
};

struct symbol_set binary_symbols(const struct binary *binary);
bool symbol_set_contains(const struct symbol_set *set, const char *name);
void symbol_set_release(struct symbol_set *set);
