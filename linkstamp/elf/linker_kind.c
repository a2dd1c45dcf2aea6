#include "linkstamp/elf/linker_kind.h"

#include <elf.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "linkstamp/base/path.h"

static const struct {
    const char *names;
    const char *mark;
} linkers[] = {
    [LINKER_BFD] = {"ld.bfd *-ld.bfd", "GNU ld %s\n"},
    [LINKER_GOLD] = {"ld.gold *-ld.gold", "GNU gold (%s) %s\n"},
    [LINKER_LLD] = {"lld ld.lld *-ld.lld rust-lld", "(compatible with GNU linkers)"},
    [LINKER_MOLD] = {"mold ld.mold", "MOLD_DEBUG"},
};

bool linker_holds_text(const char *program, struct span text)
{
    AUTO(unmap_file) struct span bytes = NO_SPAN;
    if (!map_file(program, &bytes))
        return false;
    /* From the end, since text follows the code, of which mold has 16 MB. */
    const size_t step = 256 << 10;
    for (size_t start = bytes.size; start > 0;) {
        start -= start < step ? start : step;
        struct span part = span_head(span_skip(bytes, start), step + text.size);
        if (memmem(part.data, part.size, text.data, text.size))
            return true;
    }
    return false;
}

enum linker_kind linker_kind_of(const char *real_path, const char *program)
{
    char magic[SELFMAG] = "";
    if (sys_read_file(program, magic, SELFMAG) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return LINKER_UNKNOWN;
    for (enum linker_kind kind = LINKER_BFD; kind < COUNT_OF(linkers); kind++)
        if (pattern_list_matches(span_of(linkers[kind].names), span_basename(span_of(real_path))))
            return kind;
    for (enum linker_kind kind = LINKER_BFD; kind < COUNT_OF(linkers); kind++)
        if (linker_holds_text(program, span_of(linkers[kind].mark)))
            return kind;
    return LINKER_UNKNOWN;
}
