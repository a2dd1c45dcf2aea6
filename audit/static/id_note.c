/* The stamp's id note. It is linked in as zeros, and linkstamp fills it in after the link. */
#include "audit/record/notes.h"

static const struct {
    uint32_t owner_size;
    uint32_t content_size;
    uint32_t type;
    char owner[(sizeof STAMP_NOTE_OWNER + 3) / 4 * 4];
    char id[STAMP_ID_SIZE];
} id_note __attribute__((section(".note.libcensus.id"), used, aligned(4))) = {
    sizeof STAMP_NOTE_OWNER, STAMP_ID_SIZE, STAMP_NOTE_ID, STAMP_NOTE_OWNER, "",
};
