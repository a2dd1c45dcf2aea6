/* An ELF object as the loader has mapped it. Every address is checked before it is read. */
#pragma once

#include <link.h>

#include "audit/record/record.h"

struct image {
    const struct link_map *map;
    const ElfW(Phdr) * headers;
    size_t header_count; /* 0 if the headers cannot be found: then nothing is read */
};

enum tls_relocation {
    TLS_STATIC_OFFSET, /* initial-exec: the variable must be in static TLS */
    TLS_MODULE,        /* through __tls_get_addr, which allocates */
    TLS_DESCRIPTOR,    /* takes static TLS if there is room */
};

/* `symbol` is NULL for a variable of the object's own that has no name. */
typedef void tls_visitor(void *context, enum tls_relocation kind, const char *symbol);

/* Learns from the main program's map where a link map keeps its program headers. */
void image_calibrate(const struct link_map *main_map);

struct image image_of(const struct link_map *map);

/* The main program's map, found without the audit interface; or NULL. */
RARE const struct link_map *image_main_map(void);

const ElfW(Phdr) * image_segment(const struct image *image, uint32_t type);

/* The value of an entry in the dynamic section, or 0. */
uintptr_t image_dynamic(const struct image *image, long tag);

/* A string from the dynamic string table, or NULL. */
const char *image_string(const struct image *image, uintptr_t offset);

bool image_is_timer(const struct link_map *map);

/* False for what is no file of the program's: the vDSO, the timer, and the auditor itself. */
bool image_is_file(const struct image *image);

/* Sets the ids of `file`, but not its path. */
void image_identify(const struct image *image, struct file_identity *file);

/* The object's own definition of a dynamic symbol, or NULL. */
const ElfW(Sym) * image_symbol(const struct image *image, const char *name);

static inline bool symbol_is_function(const ElfW(Sym) * symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

/* A dynamic symbol by its index, or NULL. */
const ElfW(Sym) * image_symbol_at(const struct image *image, size_t index);

/* Lets one of its tables be changed, until it is locked again. */
RARE bool image_unlock(const struct image *image, const void *table);
RARE void image_lock(const struct image *image, const void *table);

/* Its dynamic symbols, unlocked; or NULL, and a count of 0. */
RARE ElfW(Sym) * image_open_symbols(const struct image *image, size_t *count);

/* Its relocations, without the PLT's and the relative ones at their head. */
struct span image_relocations(const struct image *image);

void image_visit_tls_relocations(const struct image *image, tls_visitor *visit, void *context);

/* Whether its segments hold these bytes. */
bool image_contains(const struct image *image, struct span bytes);
