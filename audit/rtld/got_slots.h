/* How an object's machine code uses the slots of its GOT. Addresses are those of its file. */
#pragma once

#include "audit/rtld/image.h"

struct got_slots {
    uintptr_t first;
    size_t count;
    uint8_t *uses;
};

/* Reads all its code. False if that cannot tell, as on aarch64, where calls load the slot. */
RARE bool got_slots_read(const struct image *image, uintptr_t first, uintptr_t last,
                         struct got_slots *slots);

/* If so, the program never gets to see the address in it. */
RARE bool got_slot_is_only_called(const struct got_slots *slots, uintptr_t slot);

RARE void got_slots_release(const struct got_slots *slots);
