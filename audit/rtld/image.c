#include "audit/rtld/image.h"

#include "audit/base/sys.h"
#include "audit/record/notes.h"
#include "audit/record/timer.h"
#include "audit/rtld/process.h"

#if defined(__x86_64__)
#define IS_STATIC_OFFSET(type) ((type) == R_X86_64_TPOFF64 || (type) == R_X86_64_TPOFF32)
#define RELOCATION_MODULE R_X86_64_DTPMOD64
#define RELOCATION_DESCRIPTOR R_X86_64_TLSDESC
#elif defined(__aarch64__)
#define IS_STATIC_OFFSET(type) ((type) == R_AARCH64_TLS_TPREL)
#define RELOCATION_MODULE R_AARCH64_TLS_DTPMOD
#define RELOCATION_DESCRIPTOR R_AARCH64_TLSDESC
#else
#define IS_STATIC_OFFSET(type) ((type) == R_386_TLS_TPOFF || (type) == R_386_TLS_TPOFF32)
#define RELOCATION_MODULE R_386_TLS_DTPMOD32
#define RELOCATION_DESCRIPTOR R_386_TLS_DESC
#endif

#ifdef __LP64__
typedef Elf64_Rela relocation;
#define RELOCATION_TYPE ELF64_R_TYPE
#define RELOCATION_SYMBOL ELF64_R_SYM
#define TAG_RELOCATIONS DT_RELA
#define TAG_RELOCATIONS_SIZE DT_RELASZ
#define TAG_RELATIVE_COUNT DT_RELACOUNT
#else
typedef Elf32_Rel relocation;
#define RELOCATION_TYPE ELF32_R_TYPE
#define RELOCATION_SYMBOL ELF32_R_SYM
#define TAG_RELOCATIONS DT_REL
#define TAG_RELOCATIONS_SIZE DT_RELSZ
#define TAG_RELATIVE_COUNT DT_RELCOUNT
#endif

enum {
    LINK_MAP_WORDS_MIN = 128 /* every glibc's struct link_map is longer */
};

/* Three private members of glibc's struct link_map. Their place varies, their order does not. */
struct private_members {
    const ElfW(Phdr) * l_phdr;
    ElfW(Addr) l_entry;
    ElfW(Half) l_phnum;
};

struct gnu_hash_header {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t bloom_words;
    uint32_t bloom_shift;
};

// NOLINTNEXTLINE(readability-redundant-declaration): hidden, so that it needs no relocation
extern ElfW(Dyn) _DYNAMIC[] __attribute__((visibility("hidden")));

static size_t private_offset; /* 0 while unknown */
static uintptr_t vdso;
static uint32_t page_size;

static const struct private_members *private_members(const struct link_map *map, size_t offset)
{
    return (const void *)((const char *)map + offset);
}

void image_calibrate(const struct link_map *main_map)
{
    uintptr_t headers = process_auxv(AT_PHDR);
    vdso = process_auxv(AT_SYSINFO_EHDR);
    page_size = (uint32_t)process_auxv(AT_PAGESZ);
    for (size_t at = sizeof *main_map; at < LINK_MAP_WORDS_MIN * sizeof(void *);
         at += sizeof(void *)) {
        const struct private_members *members = private_members(main_map, at);
        if ((uintptr_t)members->l_phdr == headers && members->l_entry == process_auxv(AT_ENTRY) &&
            members->l_phnum == process_auxv(AT_PHNUM)) {
            private_offset = at;
            return;
        }
    }
}

struct image image_of(const struct link_map *map)
{
    const struct private_members *members = private_members(map, private_offset);
    if (!private_offset || !members->l_phdr)
        return (struct image){map, NULL, 0};
    return (struct image){map, members->l_phdr, members->l_phnum};
}

const ElfW(Phdr) * image_segment(const struct image *image, uint32_t type)
{
    for (size_t i = 0; i < image->header_count; i++)
        if (image->headers[i].p_type == type)
            return &image->headers[i];
    return NULL;
}

const struct link_map *image_main_map(void)
{
    struct link_map stand_in = {0};
    struct image image = {&stand_in, (void *)process_auxv(AT_PHDR), process_auxv(AT_PHNUM)};
    const ElfW(Phdr) *headers = image_segment(&image, PT_PHDR);
    const ElfW(Phdr) *dynamic = image_segment(&image, PT_DYNAMIC);
    if (!headers || !dynamic)
        return NULL;
    stand_in.l_ld = (void *)((uintptr_t)image.headers - headers->p_vaddr + dynamic->p_vaddr);
    const struct r_debug *debug = (void *)image_dynamic(&image, DT_DEBUG);
    return debug ? debug->r_map : NULL;
}

/* From `address` to the end of the file's bytes in its segment; empty if it is in none. */
static struct span readable_from(const struct image *image, uintptr_t address)
{
    for (size_t i = 0; i < image->header_count; i++) {
        const ElfW(Phdr) *segment = &image->headers[i];
        uintptr_t offset = address - (image->map->l_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) && offset < segment->p_filesz)
            return (struct span){(const char *)address, segment->p_filesz - offset};
    }
    return NO_SPAN;
}

uintptr_t image_dynamic(const struct image *image, long tag)
{
    for (const ElfW(Dyn) *entry = image->map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the base to such addresses in place, unless the section is read-only. */
static struct span dynamic_table(const struct image *image, long tag)
{
    uintptr_t address = image_dynamic(image, tag);
    const ElfW(Phdr) *dynamic = image_segment(image, PT_DYNAMIC);
    if (!address || !dynamic)
        return NO_SPAN;
    return readable_from(image, dynamic->p_flags & PF_W ? address : address + image->map->l_addr);
}

const char *image_string(const struct image *image, uintptr_t offset)
{
    struct span string = span_skip(dynamic_table(image, DT_STRTAB), offset);
    return span_index(string, '\0') < string.size ? string.data : NULL;
}

bool image_is_timer(const struct link_map *map)
{
    return process.is_counted && span_ends_with(span_of(map->l_name), SPAN("/" TIMER_NAME));
}

bool image_is_file(const struct image *image)
{
    const struct link_map *map = image->map;
    if (map->l_ld == _DYNAMIC || !map->l_name[0] || image_is_timer(map))
        return false;
    if (!private_offset)
        return map->l_addr != vdso;
    /* Each dlmopen namespace has a stand-in for the loader, which has no headers. */
    return image->headers && !readable_from(image, vdso).size;
}

void image_identify(const struct image *image, struct file_identity *file)
{
    for (size_t i = 0; i < image->header_count; i++) {
        const ElfW(Phdr) *segment = &image->headers[i];
        if (segment->p_type != PT_NOTE)
            continue;
        struct span notes = readable_from(image, image->map->l_addr + segment->p_vaddr);
        notes_identify(span_head(notes, segment->p_filesz), segment->p_align, file);
    }
}

const ElfW(Sym) * image_symbol_at(const struct image *image, size_t index)
{
    struct span table = dynamic_table(image, DT_SYMTAB);
    return index < table.size / sizeof(ElfW(Sym)) ? (const ElfW(Sym) *)table.data + index : NULL;
}

static const ElfW(Sym) * definition_at(const struct image *image, size_t index, struct span name)
{
    const ElfW(Sym) *symbol = image_symbol_at(image, index);
    bool is_it = symbol && symbol->st_shndx != SHN_UNDEF &&
                 span_equals(span_of(image_string(image, symbol->st_name)), name);
    return is_it ? symbol : NULL;
}

/* The word at `index`, or 0 past the end. */
static uint32_t word_at(struct span table, size_t index)
{
    return index < table.size / sizeof(uint32_t) ? ((const uint32_t *)table.data)[index] : 0;
}

static const ElfW(Sym) * look_up_gnu(const struct image *image, struct span table, struct span name)
{
    const struct gnu_hash_header *header = (const void *)table.data;
    if (table.size < sizeof *header || header->bucket_count == 0)
        return NULL;
    uint32_t hash = 5381;
    for (size_t i = 0; i < name.size; i++)
        hash = hash * 33 + (unsigned char)name.data[i];
    struct span buckets =
        span_skip(table, sizeof *header + header->bloom_words * sizeof(ElfW(Addr)));
    struct span chain = span_skip(buckets, header->bucket_count * sizeof(uint32_t));
    for (size_t index = word_at(buckets, hash % header->bucket_count);
         index && index >= header->first_symbol; index++) {
        uint32_t link = word_at(chain, index - header->first_symbol);
        const ElfW(Sym) *symbol =
            (link | 1) == (hash | 1) ? definition_at(image, index, name) : NULL;
        if (symbol || link == 0 || (link & 1))
            return symbol;
    }
    return NULL;
}

const ElfW(Sym) * image_symbol(const struct image *image, const char *name)
{
    struct span gnu_table = dynamic_table(image, DT_GNU_HASH);
    if (gnu_table.size)
        return look_up_gnu(image, gnu_table, span_of(name));
    /* The old hash table is rare enough to use only for its count of symbols. */
    size_t count = word_at(dynamic_table(image, DT_HASH), 1);
    const ElfW(Sym) *symbol = NULL;
    for (size_t index = 1; index < count && !symbol; index++)
        symbol = definition_at(image, index, span_of(name));
    return symbol;
}

/* The last chain of a GNU hash table ends at the last symbol. */
RARE static size_t count_symbols(const struct image *image)
{
    struct span table = dynamic_table(image, DT_GNU_HASH);
    const struct gnu_hash_header *header = (const void *)table.data;
    if (table.size < sizeof *header)
        return word_at(dynamic_table(image, DT_HASH), 1);
    struct span buckets =
        span_skip(table, sizeof *header + header->bloom_words * sizeof(ElfW(Addr)));
    struct span chain = span_skip(buckets, header->bucket_count * sizeof(uint32_t));
    size_t last = 0;
    for (size_t i = 0; i < header->bucket_count; i++)
        if (word_at(buckets, i) > last)
            last = word_at(buckets, i);
    if (!last || last < header->first_symbol)
        return 0;
    while (image_symbol_at(image, last + 1) && !(word_at(chain, last - header->first_symbol) & 1))
        last++;
    return last + 1;
}

RARE static bool protect_segment(const struct image *image, uintptr_t table, int further)
{
    for (size_t i = 0; i < image->header_count; i++) {
        const ElfW(Phdr) *segment = &image->headers[i];
        uintptr_t start = image->map->l_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || table - start >= segment->p_filesz)
            continue;
        if (segment->p_flags & PF_W)
            return true;
        int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) | further;
        size_t before = start % page_size;
        return SYS_CALL(SYS_mprotect, start - before, before + segment->p_filesz, protection) == 0;
    }
    return false;
}

bool image_unlock(const struct image *image, const void *table)
{
    return protect_segment(image, (uintptr_t)table, PROT_WRITE);
}

void image_lock(const struct image *image, const void *table)
{
    protect_segment(image, (uintptr_t)table, 0);
}

ElfW(Sym) * image_open_symbols(const struct image *image, size_t *count)
{
    ElfW(Sym) *symbols = (ElfW(Sym) *)image_symbol_at(image, 0);
    *count = count_symbols(image);
    if (*count && image_symbol_at(image, *count - 1) && image_unlock(image, symbols))
        return symbols;
    *count = 0;
    return NULL;
}

struct span image_relocations(const struct image *image)
{
    struct span table = span_head(dynamic_table(image, TAG_RELOCATIONS),
                                  image_dynamic(image, TAG_RELOCATIONS_SIZE));
    return span_skip(table, image_dynamic(image, TAG_RELATIVE_COUNT) * sizeof(relocation));
}

static void visit_table(const struct image *image, struct span table, tls_visitor *visit,
                        void *context)
{
    const relocation *entries = (const void *)table.data;
    for (size_t i = 0; i < table.size / sizeof *entries; i++) {
        unsigned long type = RELOCATION_TYPE(entries[i].r_info);
        if (type == RELOCATION_MODULE) {
            visit(context, TLS_MODULE, NULL);
        } else if (type == RELOCATION_DESCRIPTOR) {
            visit(context, TLS_DESCRIPTOR, NULL);
        } else if (IS_STATIC_OFFSET(type)) {
            size_t index = RELOCATION_SYMBOL(entries[i].r_info);
            const ElfW(Sym) *symbol = index ? image_symbol_at(image, index) : NULL;
            visit(context, TLS_STATIC_OFFSET, symbol ? image_string(image, symbol->st_name) : NULL);
        }
    }
}

void image_visit_tls_relocations(const struct image *image, tls_visitor *visit, void *context)
{
    visit_table(image, image_relocations(image), visit, context);
    /* Of TLS relocations, only descriptors stand among the PLT's. */
    const ElfW(Phdr) *tls = image_segment(image, PT_TLS);
    if (tls && !(image_dynamic(image, DT_FLAGS) & DF_STATIC_TLS))
        visit_table(image,
                    span_head(dynamic_table(image, DT_JMPREL), image_dynamic(image, DT_PLTRELSZ)),
                    visit, context);
}

bool image_contains(const struct image *image, struct span bytes)
{
    for (size_t i = 0; i < image->header_count; i++) {
        const ElfW(Phdr) *segment = &image->headers[i];
        if (segment->p_type == PT_LOAD &&
            span_contains(readable_from(image, image->map->l_addr + segment->p_vaddr), bytes))
            return true;
    }
    return false;
}
