#include "schema/libcensus/inspect/recorder/code_places.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "audit/base/atomic.h"
#include "linkstamp/base/digest.h"
#include "schema/libcensus/inspect/stacks/symbols.h"
#include "schema/libcensus/util/map.h"

static struct map by_path; /* the latest reader of each */

struct reader {
    Dwfl *dwfl;
    struct stat status;
};

struct span segment_text(struct timing_segment *segment, struct timing_text text)
{
    const char *start = timing_arena(segment, text.start, text.size);
    return start ? (struct span){start, text.size} : NO_SPAN;
}

struct span object_path(struct timing_segment *segment, uint32_t object)
{
    return segment_text(segment, segment->objects[object % TIMING_OBJECTS_MAX].path);
}

/* At the addresses that the file's own symbols have. A file that was built again is read again. */
static Dwfl *reader_of_file(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    bool is_new;
    struct reader *reader = map_get(&by_path, span_of(path), sizeof *reader, &is_new);
    struct stat now = {0};
    bool is_file = stat(path, &now) == 0 && S_ISREG(now.st_mode);
    bool is_same = now.st_ino == reader->status.st_ino &&
                   span_equals(BYTES_OF(now.st_mtim), BYTES_OF(reader->status.st_mtim));
    if (!is_new && (is_same || !is_file))
        return reader->dwfl;
    *reader = (struct reader){must(dwfl_begin(&callbacks)), now};
    if (is_file)
        dwfl_report_elf(reader->dwfl, path, path, -1, 0, true);
    dwfl_report_end(reader->dwfl, NULL, NULL);
    return reader->dwfl;
}

Dwfl *object_reader(struct timing_segment *segment, uint32_t object)
{
    static Dwfl **readers;
    static size_t count;
    uint32_t *number = &segment->objects[object % TIMING_OBJECTS_MAX].reader;
    if (!*number || *number > count) {
        AUTO_FREE char *path = span_to_string(object_path(segment, object));
        Dwfl *reader = reader_of_file(path);
        size_t place = 0;
        while (place < count && readers[place] != reader)
            place++;
        if (place == count)
            *APPEND(readers, count) = reader;
        *number = (uint32_t)place + 1;
    }
    return readers[*number - 1];
}

/* As the C library's headers have for read and memcpy, under _FORTIFY_SOURCE. */
static bool is_inline_wrapper(const struct frame *frame, struct span called)
{
    AUTO_FREE char *checked = format("__%s_chk", frame->function);
    return span_equals(called, span_of(frame->function)) || span_equals(called, span_of(checked));
}

static struct code_place find_place(struct timing_segment *segment, uint32_t object,
                                    uint64_t address, struct span called)
{
    AUTO(frames_release) struct frames frames = {0};
    uint64_t base = segment->objects[object % TIMING_OBJECTS_MAX].base;
    symbols_add_frames(object_reader(segment, object), address - base, &frames);
    bool is_wrapped = called.size && frames.count > 1 && is_inline_wrapper(frames.items[0], called);
    return (struct code_place){frames.items[is_wrapped ? 1 : 0], frames.items[frames.count - 1]};
}

struct code_place code_place_at(struct timing_segment *segment, uint32_t object, uint64_t address)
{
    return find_place(segment, object, address, NO_SPAN);
}

struct code_place code_place_of_site(struct timing_segment *segment, uint32_t site)
{
    const struct timing_site *found = &segment->sites[site % TIMING_SITES_MAX];
    const struct timing_name *called = &segment->names[found->name % TIMING_NAMES_MAX];
    return find_place(segment, found->object, found->address - 1,
                      segment_text(segment, called->text));
}

char *name_text(struct timing_segment *segment, uint32_t name)
{
    const struct timing_name *found = &segment->names[name % TIMING_NAMES_MAX];
    AUTO_FREE char *text = span_to_string(segment_text(segment, found->text));
    if (found->kind == NAME_FUNCTION || found->kind == NAME_POINTER)
        return symbols_readable_name(text);
    if (found->kind != NAME_ROUTINE)
        return TAKE(text);
    const struct frame *frame = code_place_at(segment, found->object, found->address).outer;
    return must(strdup(*frame->function ? frame->function : frame->text));
}
