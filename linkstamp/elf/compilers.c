#include "linkstamp/elf/compilers.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/names.h"
#include "linkstamp/elf/dwarf_units.h"

#define LINKER_COMMENTS SPAN("'Linker: *' 'mold *'")

/* They hold paths, temporary names or values of the user's, or say nothing of the code. */
#define UNWANTED_OPTIONS SPAN("*/* -o -c -D* -I* -U* -frandom-seed* -fltrans* -fresolution* -dump*")

enum {
    UNIT_KINDS_MAX = 1000,
    PRODUCER_SIZE_MAX = 4096,
};

struct unit_kind {
    char *fields; /* all but the count */
    size_t size;
    uint64_t count;
};

struct sums {
    struct unit_kind *kinds;
    size_t count;
    struct name_table by_fields; /* numbers from 1 */
    struct effort *effort;
};

static struct span comments_of(const struct binary *binary)
{
    GElf_Shdr header;
    return binary_section_bytes(binary_section(binary, ".comment", &header));
}

struct span compilers_linker_version(const struct binary *binary)
{
    for (struct span rest = comments_of(binary); rest.size;) {
        struct span comment = span_take_until(&rest, '\0');
        if (pattern_list_matches(LINKER_COMMENTS, comment))
            return comment.data[0] == 'L' ? span_skip(comment, SPAN("Linker: ").size) : comment;
    }
    struct span note = binary_note(binary, SPAN("GNU"), NT_GNU_GOLD_VERSION, &(off_t){0});
    return span_take_until(&note, '\0');
}

static bool is_version(struct span word)
{
    return word.size && is_digit(word.data[0]) && span_index(word, '.') < word.size;
}

static struct span compiler_name(struct span words)
{
    if (span_starts_with(words, SPAN("GNU ")) && !span_starts_with(words, SPAN("GNU AS")))
        return SPAN("GCC");
    if (span_contains(words, SPAN("rustc"))) /* "clang LLVM (rustc version" */
        return SPAN("rustc");
    words = pattern_trim(words);
    if (pattern_matches(SPAN("* ?ersion"), words))
        words.size -= SPAN(" version").size;
    return words;
}

struct producer producer_parse(struct span text)
{
    /* In .comment: "GCC: (Debian 12.2.0-14) 12.2.0 20220819 (more)". */
    if (span_starts_with(text, SPAN("GCC: ("))) {
        struct span rest = span_skip(text, span_search(text, SPAN(") ")) + SPAN(") ").size);
        return (struct producer){SPAN("GCC"), span_take_until(&rest, ' '), NO_SPAN};
    }
    size_t options_at = span_search(text, SPAN(" -"));
    struct span title = span_head(text, options_at);
    struct producer producer = {.options = span_skip(text, options_at + 1)};
    for (struct span rest = title; rest.size && !producer.version.size;) {
        struct span word = span_take_until(&rest, ' ');
        if (is_version(word)) {
            producer.version = span_head(word, span_index_any(word, ')', ',', ';', '('));
            title.size = (size_t)(word.data - title.data);
        }
    }
    producer.compiler = compiler_name(title);
    return producer;
}

static void put_options(struct writer *writer, struct span options)
{
    size_t field = field_open(writer, FIELD_OPTIONS);
    size_t empty_size = writer->size;
    while (options.size) {
        struct span word = span_take_until(&options, ' ');
        if (!span_starts_with(word, SPAN("-")) || pattern_list_matches(UNWANTED_OPTIONS, word))
            continue;
        writer_append(writer, writer->size > empty_size ? SPAN(" ") : NO_SPAN);
        writer_append(writer, word);
    }
    field_close(writer, field);
}

static void add_unit(void *context, const char *text, const char *language)
{
    struct sums *sums = context;
    struct producer producer = producer_parse(span_head(span_of(text), PRODUCER_SIZE_MAX));
    char bytes[2 * PRODUCER_SIZE_MAX];
    struct writer fields = {.data = bytes, .capacity = sizeof bytes};
    field_put(&fields, FIELD_NAME, producer.compiler);
    field_put(&fields, FIELD_VERSION, producer.version);
    field_put(&fields, FIELD_LANGUAGE, span_of(language));
    put_options(&fields, producer.options);

    uint64_t *number = name_table_add(&sums->by_fields, writer_span(&fields));
    if (!*number && sums->count < UNIT_KINDS_MAX) {
        *APPEND(sums->kinds, sums->count) =
            (struct unit_kind){span_to_string(writer_span(&fields)), fields.size, 0};
        *number = sums->count;
    }
    _Static_assert(UNIT_KINDS_MAX == 1000, "the note names the limit");
    if (*number)
        sums->kinds[*number - 1].count++;
    else
        effort_note_unread(sums->effort, "compilers", "there are more than 1000 sets of flags");
}

/* The commonest first. */
static int compare_kinds(const void *left, const void *right)
{
    const struct unit_kind *a = left;
    const struct unit_kind *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return span_compare((struct span){a->fields, a->size}, (struct span){b->fields, b->size});
}

static void put_units(struct writer *writer, const struct binary *binary, struct effort *effort)
{
    struct sums sums = {.effort = effort};
    dwarf_units_visit(binary, effort, add_unit, &sums);
    if (sums.count)
        qsort(sums.kinds, sums.count, sizeof *sums.kinds, compare_kinds);
    for (size_t i = 0; i < sums.count; i++) {
        if (writer->size < writer->capacity / 4) {
            size_t field = field_open(writer, FIELD_UNITS);
            writer_append(writer, (struct span){sums.kinds[i].fields, sums.kinds[i].size});
            field_put_number(writer, FIELD_COUNT, sums.kinds[i].count);
            field_close(writer, field);
        } else {
            effort_note_unread(effort, "compilers", "they do not all fit into the stamp");
        }
        free(sums.kinds[i].fields);
    }
    free(sums.kinds);
    name_table_release(&sums.by_fields);
}

void compilers_put(struct writer *writer, const struct binary *binary, struct effort *effort)
{
    AUTO(strings_release) struct strings compilers = {0};
    for (struct span rest = comments_of(binary); rest.size && compilers.count < UNIT_KINDS_MAX;) {
        struct span comment = span_head(span_take_until(&rest, '\0'), PRODUCER_SIZE_MAX / 8);
        if (comment.size && !pattern_list_matches(LINKER_COMMENTS, comment))
            strings_add(&compilers, comment);
    }
    strings_sort_unique(&compilers);
    for (size_t i = 0; i < compilers.count; i++)
        field_put(writer, FIELD_COMPILER, span_of(compilers.items[i]));
    put_units(writer, binary, effort);
}
