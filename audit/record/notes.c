#include "audit/record/notes.h"

#include <elf.h>

struct __attribute__((packed, may_alias)) note_header {
    uint32_t owner_size; /* with its NUL */
    uint32_t content_size;
    uint32_t type;
};

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

static struct span find(struct span notes, size_t alignment, struct span owner, uint32_t type)
{
    while (notes.size >= sizeof(struct note_header)) {
        const struct note_header *header = (const struct note_header *)notes.data;
        if (header->owner_size > notes.size)
            break;
        size_t content_at = round_up(sizeof *header + header->owner_size, alignment);
        if (content_at > notes.size || header->content_size > notes.size - content_at)
            break;
        if (header->type == type && header->owner_size == owner.size + 1 &&
            span_starts_with(span_skip(notes, sizeof *header), owner))
            return span_head(span_skip(notes, content_at), header->content_size);
        notes = span_skip(notes, round_up(content_at + header->content_size, alignment));
    }
    return NO_SPAN;
}

/* mold puts notes of both alignments into one segment, and gives that the larger. */
struct span notes_find(struct span notes, size_t alignment, struct span owner, uint32_t type)
{
    struct span found = find(notes, sizeof(uint32_t), owner, type);
    return found.size || alignment != sizeof(uint64_t) ? found
                                                       : find(notes, alignment, owner, type);
}

void notes_identify(struct span notes, size_t alignment, struct file_identity *file)
{
    struct span build_id = notes_find(notes, alignment, SPAN("GNU"), NT_GNU_BUILD_ID);
    if (build_id.size)
        file->build_id = span_head(build_id, BUILD_ID_SIZE_MAX);
    struct span stamp_id = notes_find(notes, alignment, SPAN(STAMP_NOTE_OWNER), STAMP_NOTE_ID);
    if (stamp_id_is_filled(stamp_id))
        file->stamp_id = stamp_id;
}
