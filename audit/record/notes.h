/* The ELF notes that identify a file: its build-id, and the id note of a stamp. */
#pragma once

#include "audit/record/record.h"

#define STAMP_NOTE_OWNER "libcensus"

enum stamp_note_type {
    STAMP_NOTE_ID = 0x4c430001,         /* allocated: STAMP_ID_SIZE bytes, zero until filled in */
    STAMP_NOTE_PROVENANCE = 0x4c430002, /* not allocated */
    STAMP_NOTE_HOOK_FLAGS =
        0x4c430003, /* allocated: the flags of the start hook's record, in 4 bytes */
};

/* The content of the first such note in a note segment or section, or an empty span. */
struct span notes_find(struct span notes, size_t alignment, struct span owner, uint32_t type);

/* Sets those ids of `file` that the notes hold. */
void notes_identify(struct span notes, size_t alignment, struct file_identity *file);

/* An id note that was never filled in names no stamp. */
static inline bool stamp_id_is_filled(struct span id)
{
    for (size_t i = 0; i < id.size; i++)
        if (id.data[i])
            return id.size == STAMP_ID_SIZE;
    return false;
}
