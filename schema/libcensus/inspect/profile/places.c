#include "schema/libcensus/inspect/profile/places.h"

#include "linkstamp/base/digest.h"
#include "schema/libcensus/inspect/stacks/symbols.h"
#include "schema/libcensus/util/map.h"

static struct map places;
static struct map readers; /* a Dwfl for each file */

/* At the addresses that the file's own symbols have. */
static Dwfl *reader_of(struct mapped_file *file)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    uintptr_t key = (uintptr_t)file;
    bool is_new;
    Dwfl **reader = map_get(&readers, BYTES_OF(key), sizeof(void *), &is_new);
    if (is_new) {
        file->holders++;
        mapped_file_read_code(file, false);
        *reader = must(dwfl_begin(&callbacks));
        if (file->is_readable)
            dwfl_report_elf(*reader, file->path, file->path, -1, 0, true);
        dwfl_report_end(*reader, NULL, NULL);
    }
    return *reader;
}

struct place *place_at(struct mapping location)
{
    uint64_t key[] = {(uintptr_t)location.file, location.offset};
    bool is_new;
    struct place *place = map_get(&places, location.file ? BYTES_OF(key) : span_of(location.kind),
                                  sizeof *place, &is_new);
    if (is_new)
        *place =
            (struct place){.file = location.file, .kind = location.kind, .offset = location.offset};
    if (is_new && place->file)
        reader_of(place->file);
    return place;
}

const char *place_library(const struct place *place)
{
    if (!place->file)
        return place->kind;
    const struct held_archive *archive =
        file_parts_archive(&place->file->parts, mapped_file_address(place->file, place->offset));
    return archive ? archive->path : place->file->path;
}

const struct frames *place_frames(struct place *place)
{
    if (place->frames.count)
        return &place->frames;
    if (!place->file)
        frames_add(&place->frames, frame_named(place->kind));
    else if (!place->file->is_readable)
        frames_add(&place->frames,
                   frame_of(NO_SPAN, NO_SPAN, 0, span_basename(span_of(place->file->path)), 0));
    else
        symbols_add_frames(reader_of(place->file), mapped_file_address(place->file, place->offset),
                           &place->frames);
    return &place->frames;
}
