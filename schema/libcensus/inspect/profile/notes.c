#include "schema/libcensus/inspect/profile/notes.h"

void notes_add(struct notes *notes, struct note note)
{
    note.arrival = notes->arrivals++;
    *APPEND(notes->items, notes->count) = note;
}

static int compare_notes(const void *a, const void *b)
{
    const struct note *one = a;
    const struct note *other = b;
    if (one->time != other->time)
        return one->time < other->time ? -1 : 1;
    return one->arrival < other->arrival ? -1 : 1;
}

void notes_take(struct notes *notes, uint64_t time, void (*take)(void *, const struct note *),
                void *context)
{
    if (notes->count)
        qsort(notes->items, notes->count, sizeof *notes->items, compare_notes);
    size_t kept = 0;
    for (size_t i = 0; i < notes->count; i++) {
        struct note note = notes->items[i];
        if (note.time > time && !note.has_waited) {
            note.has_waited = true;
            notes->items[kept++] = note;
        } else {
            take(context, &note);
            free(note.data);
        }
    }
    notes->count = kept;
}

void notes_release(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        free(notes->items[i].data);
    free(notes->items);
}
