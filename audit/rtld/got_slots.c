/*
 * Instructions are not decoded. Every place that could be an operand relative to RIP is taken for
 * one, so a mistake makes a slot seem to have more uses than it has. Only the large code model
 * reaches a slot in another way.
 */
#include "audit/rtld/got_slots.h"

#include "audit/base/sys.h"

enum {
    SLOT_SIZE = sizeof(uintptr_t),

    MODRM_ADDRESSING = 0xc7,
    MODRM_RIP_RELATIVE = 0x05,
    OPCODE_INDIRECT = 0xff,
    MODRM_CALL = 0x15,
    MODRM_JUMP = 0x25,
    OPCODE_WITH_BYTE = 0x83,
    MODRM_COMPARE = 0x3d,

    MOVABS_MASK = 0xf8fe, /* its first two bytes, without the register */
    MOVABS = 0xb848,
    GOT_BASE_DISTANCE_MAX = 1 << 20, /* from these slots, past those of the PLT */
};

enum use {
    USE_CALL = 1,
    USE_OTHER = 2,
};

struct __attribute__((packed, may_alias)) instruction {
    uint8_t opcode;
    uint8_t modrm;
    int32_t distance;
};

struct __attribute__((packed, may_alias)) movabs {
    uint16_t opcode;
    uint64_t value;
};

/* NULL if no slot begins there. */
RARE static uint8_t *uses_of(const struct got_slots *slots, uintptr_t address)
{
    uintptr_t offset = address - slots->first;
    bool is_slot = offset / SLOT_SIZE < slots->count && offset % SLOT_SIZE == 0;
    return is_slot ? &slots->uses[offset / SLOT_SIZE] : NULL;
}

/* `target` is what it refers to if nothing follows its distance. */
RARE static void note_use(const struct got_slots *slots, const struct instruction *instruction,
                          uintptr_t target)
{
    uint8_t *uses = uses_of(slots, target);
    if (uses) {
        bool is_call = instruction->opcode == OPCODE_INDIRECT &&
                       (instruction->modrm == MODRM_CALL || instruction->modrm == MODRM_JUMP);
        *uses |= is_call ? USE_CALL : USE_OTHER;
    }
    /* A byte follows in the test of a weak symbol for NULL, and in pinsrq, which loads it. */
    uses = uses_of(slots, target + 1);
    if (uses && (instruction->opcode != OPCODE_WITH_BYTE || instruction->modrm != MODRM_COMPARE))
        *uses |= USE_OTHER;
}

/* A function of the large code model begins by loading its own distance from the GOT. */
RARE static bool finds_got(const struct got_slots *slots, const struct movabs *movabs, uintptr_t at)
{
    if ((movabs->opcode & MOVABS_MASK) != MOVABS)
        return false;
    uintptr_t lowest = slots->first - GOT_BASE_DISTANCE_MAX;
    return at + movabs->value - lowest <
           slots->count * SLOT_SIZE + 2 * (size_t)GOT_BASE_DISTANCE_MAX;
}

/* False if it has code of the large model. */
RARE static bool read_segment(const struct got_slots *slots, const Elf64_Phdr *segment,
                              uintptr_t base)
{
    uintptr_t end = segment->p_vaddr + segment->p_filesz;
    for (uintptr_t at = segment->p_vaddr; at + sizeof(struct instruction) <= end; at++) {
        const struct instruction *instruction = (const void *)(base + at);
        uintptr_t target = at + sizeof *instruction + (uintptr_t)(intptr_t)instruction->distance;
        bool is_near = target + 1 - slots->first <= slots->count * SLOT_SIZE;
        if (is_near && (instruction->modrm & MODRM_ADDRESSING) == MODRM_RIP_RELATIVE)
            note_use(slots, instruction, target);
        if (at + sizeof(struct movabs) <= end && finds_got(slots, (const void *)(base + at), at))
            return false;
    }
    return true;
}

RARE static bool is_code(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}

RARE static bool can_read_code(const struct image *image)
{
#ifdef __x86_64__
    bool can = true;
#else
    bool can = false;
#endif
    for (size_t i = 0; i < image->header_count; i++)
        if (is_code(&image->headers[i]) && !(image->headers[i].p_flags & PF_R))
            can = false;
    return can;
}

bool got_slots_read(const struct image *image, uintptr_t first, uintptr_t last,
                    struct got_slots *slots)
{
    size_t count = (last - first) / SLOT_SIZE + 1;
    uint8_t *uses = can_read_code(image) ? sys_map(count) : NULL;
    if (!uses)
        return false;
    *slots = (struct got_slots){first, count, uses};
    for (size_t i = 0; i < image->header_count; i++) {
        const Elf64_Phdr *segment = &image->headers[i];
        if (is_code(segment) && !read_segment(slots, segment, image->map->l_addr)) {
            got_slots_release(slots);
            return false;
        }
    }
    return true;
}

bool got_slot_is_only_called(const struct got_slots *slots, uintptr_t slot)
{
    const uint8_t *uses = uses_of(slots, slot);
    return uses && *uses == USE_CALL;
}

void got_slots_release(const struct got_slots *slots)
{
    sys_unmap(slots->uses, slots->count);
}
