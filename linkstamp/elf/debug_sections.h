/* The DWARF sections that the first entry of a unit can refer to, mapped or unpacked. */
#pragma once

#include "linkstamp/elf/binary.h"
#include "linkstamp/elf/effort.h"

#define DEBUG_PART "debug information"

enum {
    DEBUG_INFO = 0,
    DEBUG_SECTION_COUNT = 6,
    DEBUG_UNPACKED_MAX = 64 << 20,
};

struct debug_sections {
    struct span bytes[DEBUG_SECTION_COUNT];
    bool is_big_endian;
    unsigned char word_size;
    struct span file;
    struct binary unpacker;
};

const char *debug_section_name(size_t number);

/* .debug_info stays empty if there is none, or if it cannot be had; then the cause is noted. */
void debug_sections_open(struct debug_sections *sections, const struct binary *binary,
                         struct effort *effort);
void debug_sections_close(struct debug_sections *sections);
