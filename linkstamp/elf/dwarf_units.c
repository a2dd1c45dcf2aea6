#include "linkstamp/elf/dwarf_units.h"

#include <dwarf.h>
#include <libdwarf.h>
#include <sys/mman.h>

#include "linkstamp/elf/debug_sections.h"

enum {
    UNITS_MAX = 50000,
    /* libdwarf keeps what it has read of each unit, so it is started anew on the rest. */
    UNITS_AT_ONCE = 128,
};

#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Obj_Access_Section_a section_description;
typedef Dwarf_Obj_Access_Methods_a access_methods;
typedef Dwarf_Obj_Access_Interface_a access_interface;
typedef Dwarf_Small byte_order;
#if DW_LIBDWARF_VERSION_MAJOR == 0 && DW_LIBDWARF_VERSION_MINOR < 8
typedef Dwarf_Half section_number;
#else
typedef Dwarf_Unsigned section_number;
#endif
#define LITTLE_ENDIAN_ORDER DW_END_little
#define BIG_ENDIAN_ORDER DW_END_big
#define SECTION_FIELD(name) as_##name
#define METHOD(name) om_##name
#define FINISH(debug) dwarf_object_finish(debug)
#else
typedef Dwarf_Obj_Access_Section section_description;
typedef Dwarf_Obj_Access_Methods access_methods;
typedef Dwarf_Obj_Access_Interface access_interface;
typedef Dwarf_Endianness byte_order;
typedef Dwarf_Half section_number;
#define LITTLE_ENDIAN_ORDER DW_OBJECT_LSB
#define BIG_ENDIAN_ORDER DW_OBJECT_MSB
#define SECTION_FIELD(name) name
#define METHOD(name) name
#define FINISH(debug) dwarf_object_finish(debug, &(Dwarf_Error){NULL})
#endif

/* libdwarf is shown the sections where they lie in memory; by itself it would read them whole. */

// NOLINTBEGIN(readability-non-const-parameter): libdwarf's signatures
static int describe_section(void *object, section_number number, section_description *description,
                            int *error)
{
    (void)error;
    const struct debug_sections *sections = object;
    *description = (section_description){.SECTION_FIELD(name) = ""};
    if (number > 0 && sections->bytes[number - 1].size) {
        description->SECTION_FIELD(name) = debug_section_name(number - 1);
        description->SECTION_FIELD(type) = SHT_PROGBITS;
        description->SECTION_FIELD(size) = sections->bytes[number - 1].size;
    }
    return DW_DLV_OK;
}

static int load_section(void *object, section_number number, Dwarf_Small **bytes, int *error)
{
    (void)error;
    if (number == 0)
        return DW_DLV_NO_ENTRY;
    *bytes = (Dwarf_Small *)((const struct debug_sections *)object)->bytes[number - 1].data;
    return DW_DLV_OK;
}
// NOLINTEND(readability-non-const-parameter)

static byte_order get_byte_order(void *object)
{
    return ((const struct debug_sections *)object)->is_big_endian ? BIG_ENDIAN_ORDER
                                                                  : LITTLE_ENDIAN_ORDER;
}

static Dwarf_Small get_word_size(void *object)
{
    return ((const struct debug_sections *)object)->word_size;
}

static Dwarf_Unsigned count_sections(void *object)
{
    (void)object;
    return DEBUG_SECTION_COUNT + 1;
}

#ifdef DW_LIBDWARF_VERSION_MAJOR
static Dwarf_Unsigned get_file_size(void *object)
{
    return ((const struct debug_sections *)object)->file.size + DEBUG_UNPACKED_MAX;
}
#endif

static const access_methods methods = {
    .METHOD(get_section_info) = describe_section,
    .METHOD(get_byte_order) = get_byte_order,
    .METHOD(get_length_size) = get_word_size,
    .METHOD(get_pointer_size) = get_word_size,
    .METHOD(get_section_count) = count_sections,
    .METHOD(load_section) = load_section,
#ifdef DW_LIBDWARF_VERSION_MAJOR
    .om_get_filesize = get_file_size,
#endif
};

/* By number, since older headers lack the names of the newer ones. */
static const char *language_name(Dwarf_Unsigned code)
{
    static const struct {
        const char *name;
        unsigned short codes[8];
    } languages[] = {
        {"C", {0x01, 0x02, 0x0c, 0x1d, 0x2c, 0x3e}},
        {"C++", {0x04, 0x19, 0x1a, 0x21, 0x2a, 0x2b, 0x3a}},
        {"Fortran", {0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d, 0x3f}},
        {"Ada", {0x03, 0x0d, 0x2e, 0x2f}},
        {"assembly", {0x31, 0x8001}},
        {"Objective-C", {0x10, 0x11}},
        {"D", {0x13}},
        {"OpenCL", {0x15}},
        {"Go", {0x16}},
        {"Rust", {0x1c}},
        {"Swift", {0x1e}},
        {"Julia", {0x1f}},
        {"Zig", {0x27}},
        {"HIP", {0x30}},
    };
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        for (const unsigned short *known = languages[i].codes; *known; known++)
            if (*known == code)
                return languages[i].name;
    return NULL;
}

struct walk {
    struct debug_sections sections;
    struct effort *effort;
    unit_visitor *visit;
    void *context;
    size_t units;
};

static bool has_attribute(Dwarf_Die entry, Dwarf_Half attribute)
{
    Dwarf_Bool is_there = false;
    return dwarf_hasattr(entry, attribute, &is_there, &(Dwarf_Error){NULL}) == DW_DLV_OK &&
           is_there;
}

/* What libdwarf allocates here, errors too, it frees when it is finished. */
static bool read_unit(struct walk *walk, Dwarf_Debug debug)
{
    Dwarf_Error error = NULL;
    Dwarf_Die entry = NULL;
    Dwarf_Half tag = 0;
    if (dwarf_siblingof_b(debug, NULL, true, &entry, &error) != DW_DLV_OK ||
        dwarf_tag(entry, &tag, &error) != DW_DLV_OK)
        return false;
    char *producer = NULL;
    Dwarf_Unsigned language = 0;
    bool is_sound = true;
    if (tag == DW_TAG_skeleton_unit || has_attribute(entry, DW_AT_GNU_dwo_name)) {
        effort_note_unread(walk->effort, DEBUG_PART, "it is split into .dwo files");
    } else if (tag == DW_TAG_compile_unit && has_attribute(entry, DW_AT_producer)) {
        is_sound = dwarf_die_text(entry, DW_AT_producer, &producer, &error) == DW_DLV_OK;
        if (is_sound && dwarf_srclang(entry, &language, &error) != DW_DLV_OK)
            language = 0;
        if (is_sound)
            walk->visit(walk->context, producer, language_name(language));
    }
    dwarf_dealloc(debug, entry, DW_DLA_DIE); /* RHEL 8's libdwarf has no dwarf_dealloc_die */
    return is_sound;
}

/* Takes some units off the front of .debug_info. False if one of them could not be read. */
static bool read_some_units(struct walk *walk)
{
    access_interface interface = {&walk->sections, &methods};
    Dwarf_Debug debug = NULL;
    Dwarf_Error error = NULL;
    if (dwarf_object_init_b(&interface, NULL, NULL, DW_GROUPNUMBER_BASE, &debug, &error) !=
        DW_DLV_OK)
        return false;
    struct span *info = &walk->sections.bytes[DEBUG_INFO];
    Dwarf_Unsigned next = 0;
    bool is_sound = true;
    for (size_t i = 0; i < UNITS_AT_ONCE && next < info->size; i++, walk->units++) {
        Dwarf_Unsigned length;
        Dwarf_Unsigned type_offset;
        Dwarf_Off abbreviations;
        Dwarf_Half version;
        Dwarf_Half sizes[3];
        Dwarf_Half type;
        Dwarf_Sig8 signature;
        int status = dwarf_next_cu_header_d(debug, true, &length, &version, &abbreviations,
                                            &sizes[0], &sizes[1], &sizes[2], &signature,
                                            &type_offset, &next, &type, &error);
        is_sound &= status == DW_DLV_NO_ENTRY || (status == DW_DLV_OK && read_unit(walk, debug));
        if (status != DW_DLV_OK || next == 0)
            next = info->size;
    }
    FINISH(debug);
    *info = span_skip(*info, next);
    return is_sound;
}

void dwarf_units_visit(const struct binary *binary, struct effort *effort, unit_visitor *visit,
                       void *context)
{
    struct walk walk = {.effort = effort, .visit = visit, .context = context};
    debug_sections_open(&walk.sections, binary, effort);
    while (walk.sections.bytes[DEBUG_INFO].size && !effort_is_spent(effort, DEBUG_PART)) {
        _Static_assert(UNITS_MAX == 50000, "the note names the limit");
        if (walk.units >= UNITS_MAX) {
            effort_note_unread(effort, DEBUG_PART, "it has more than 50000 units");
            break;
        }
        size_t units_before = walk.units;
        if (!read_some_units(&walk))
            effort_note_unread(effort, DEBUG_PART, "libdwarf cannot read all of it");
        if (walk.units == units_before)
            break;
        /* Else the pages that were touched would add up to the whole file. */
        madvise((void *)walk.sections.file.data, walk.sections.file.size, MADV_DONTNEED);
    }
    debug_sections_close(&walk.sections);
}
