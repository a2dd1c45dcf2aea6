#include "schema/libcensus/inspect/profile/fat_binary.h"

#include "audit/record/samples.h"

#define FAT_MAGIC 0xba55ed50

enum {
    KIND_PTX = 1,
    KIND_MACHINE_CODE = 2,
    FLAG_OF_ONE = 1 << 20,
    FLAG_OF_FAMILY = 1 << 21,
    READS_MAX = 100000,
    ALIGNMENT = 8,
};

/* One for each source file, followed by its entries. */
struct fat_header {
    uint32_t magic;
    uint16_t version;
    uint16_t header_size;
    uint64_t size;
};

struct fat_entry {
    uint16_t kind;
    uint16_t version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unused[3];
    uint32_t architecture;
    uint32_t also_unused[2];
    uint64_t flags;
};

/* Code for just that architecture, or for its family. */
static const char *suffix_of(const struct fat_entry *entry)
{
    if (entry->flags & FLAG_OF_ONE)
        return "a";
    return entry->flags & FLAG_OF_FAMILY ? "f" : "";
}

static void read_entries(int fd, uint64_t at, uint64_t end, size_t *reads, struct strings *found)
{
    struct fat_entry entry;
    while (at < end && ++*reads < READS_MAX &&
           pread(fd, &entry, sizeof entry, (off_t)at) == sizeof entry &&
           entry.header_size >= sizeof entry && entry.size < end - at) {
        AUTO_FREE char *name = format("%s_%u%s", entry.kind == KIND_PTX ? "compute" : "sm",
                                      entry.architecture, suffix_of(&entry));
        if ((entry.kind == KIND_PTX || entry.kind == KIND_MACHINE_CODE) &&
            found->count < CUDA_ARCHITECTURES_MAX && !strings_contain(found, name))
            strings_add(found, span_of(name));
        at += entry.header_size + entry.size;
    }
}

/* The section may have hundreds of megabytes, so only its headers are read. */
void fat_binary_architectures(const struct binary *binary, struct strings *architectures)
{
    GElf_Shdr section;
    if (!binary_section(binary, ".nv_fatbin", &section))
        return;
    uint64_t end = section.sh_offset + section.sh_size;
    struct fat_header header;
    size_t reads = 0;
    for (uint64_t at = section.sh_offset; at < end && ++reads < READS_MAX;) {
        if (pread(binary->fd, &header, sizeof header, (off_t)at) != sizeof header)
            return;
        if (header.magic != FAT_MAGIC || header.size > end - at) {
            at += ALIGNMENT;
            continue;
        }
        at += header.header_size;
        read_entries(binary->fd, at, at + header.size, &reads, architectures);
        at += header.size;
    }
}
