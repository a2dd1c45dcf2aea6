#include "schema/libcensus/inspect/profile/vector_width.h"

#include <capstone/capstone.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audit/base/pattern.h"

enum {
    INSTRUCTIONS = 8,
    LOOP_SIZE_MAX = 1024,
    INSTRUCTION_SIZE_MAX = 15,
};

#ifdef __x86_64__

#define ARCHITECTURE CS_ARCH_X86
#define MODE CS_MODE_64
#define JUMPS SPAN("j*")
#define ENDS SPAN("ret* call jmp")

/* Scalar code has the same registers as SSE, and copies, clears and masks whole ones. */
#define PACKED SPAN("*ps *pd p* vp*")
#define ALSO_IN_SCALAR_CODE SPAN("mov* vmov* *xor* *andp? *andnp? *orp? *unpck*")

static enum vector_width width_of(const cs_insn *instruction)
{
    const char *operands = instruction->op_str;
    struct span name = span_of(instruction->mnemonic);
    if (strstr(operands, "zmm"))
        return WIDTH_AVX512;
    if (strstr(operands, "ymm"))
        return WIDTH_AVX2;
    bool is_packed = strstr(operands, "xmm") && pattern_list_matches(PACKED, name);
    return is_packed && !pattern_list_matches(ALSO_IN_SCALAR_CODE, name) ? WIDTH_SSE : WIDTH_SCALAR;
}

/* Capstone 4 lacks some of AVX-512. Its prefix has the length in two bits. */
static enum vector_width width_of_undecoded(const uint8_t *code)
{
    const uint8_t evex_prefix = 0x62;
    static const enum vector_width widths[] = {WIDTH_SSE, WIDTH_AVX2, WIDTH_AVX512, WIDTH_UNKNOWN};
    return code[0] == evex_prefix ? widths[code[3] >> 5 & 3] : WIDTH_UNKNOWN;
}

#else

#define ARCHITECTURE CS_ARCH_ARM64
#define MODE CS_MODE_ARM
#define JUMPS SPAN("b.* cbz cbnz tbz tbnz")
#define ENDS SPAN("ret* b br bl blr")

/* Capstone 4 lacks SVE, which has a group of encodings to itself. */
static enum vector_width width_of_undecoded(const uint8_t *code)
{
    const uint8_t sve_group = 2;
    return (code[3] >> 1 & 0xf) == sve_group ? WIDTH_SVE : WIDTH_UNKNOWN;
}

static enum vector_width width_of(const cs_insn *instruction)
{
    if (width_of_undecoded(instruction->bytes) == WIDTH_SVE)
        return WIDTH_SVE;
    bool is_packed = pattern_list_matches(SPAN("*v*.2d* *v*.4s* *v*.8h* *v*.16b* q*"),
                                          span_of(instruction->op_str));
    return is_packed && strncmp(instruction->mnemonic, "mov", 3) != 0 ? WIDTH_NEON : WIDTH_SCALAR;
}

#endif

/* The end of a short loop leads back to its start. */
static uint64_t offset_after(const cs_insn *instruction)
{
    const char *target = strstr(instruction->op_str, "0x");
    for (const char *later; target && (later = strstr(target + 1, "0x"));)
        target = later;
    uint64_t distance = target ? instruction->address - strtoull(target, NULL, 16) : UINT64_MAX;
    bool is_loop =
        distance <= LOOP_SIZE_MAX && pattern_list_matches(JUMPS, span_of(instruction->mnemonic));
    return is_loop ? instruction->address - distance : instruction->address + instruction->size;
}

enum vector_width vector_width_at(int fd, uint64_t offset)
{
    static csh decoder;
    static cs_insn *instruction;
    if (!instruction && cs_open(ARCHITECTURE, MODE, &decoder) == CS_ERR_OK)
        instruction = cs_malloc(decoder);
    enum vector_width widest = WIDTH_UNKNOWN;
    for (size_t i = 0; instruction && i < INSTRUCTIONS; i++) {
        uint8_t bytes[INSTRUCTION_SIZE_MAX] = {0};
        if (pread(fd, bytes, sizeof bytes, (off_t)offset) <= 0)
            break;
        const uint8_t *code = bytes;
        size_t size = sizeof bytes;
        bool is_decoded = cs_disasm_iter(decoder, &code, &size, &offset, instruction);
        enum vector_width width = is_decoded ? width_of(instruction) : width_of_undecoded(bytes);
        if (width != WIDTH_UNKNOWN && (widest == WIDTH_UNKNOWN || width > widest))
            widest = width;
        if (!is_decoded || pattern_list_matches(ENDS, span_of(instruction->mnemonic)))
            break;
        offset = offset_after(instruction);
    }
    return widest;
}
