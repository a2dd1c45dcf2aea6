#include "linkstamp/elf/marks.h"

#include "audit/base/pattern.h"
#include "linkstamp/base/text.h"

#define PACKAGE_NOTE_TYPE 0xcafe1a7e
#define XALT_NOTE_TYPE 0x746c6158

enum {
    MARK_SIZE_MAX = 1 << 20
};

static void set_entry(json_t *mark, struct span key, struct span value)
{
    AUTO_FREE char *name = text_from_bytes(key);
    json_object_set_new(mark, name, json_bytes(value));
}

static json_t *or_null(json_t *mark)
{
    if (json_object_size(mark))
        return mark;
    json_decref(mark);
    return json_null();
}

static struct span section_named(const struct binary *binary, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = binary_section(binary, name, &header);
    return section && header.sh_size <= MARK_SIZE_MAX ? binary_section_bytes(section) : NO_SPAN;
}

/* Strings like "Machine:jaguar:". */
static json_t *describe_altd(struct span strings)
{
    json_t *mark = must(json_object());
    while (strings.size) {
        struct span entry = pattern_trim(span_take_until(&strings, '\0'));
        struct span key = span_take_until(&entry, ':');
        if (entry.size)
            set_entry(mark, key, span_head(entry, entry.size - span_ends_with(entry, SPAN(":"))));
    }
    return or_null(mark);
}

/* Strings like "<Build_User>%%name%%", in which "_%_%_" stands for a blank. */
static json_t *describe_xalt(struct span strings)
{
    const struct span blank = SPAN("_%_%_");
    json_t *mark = must(json_object());
    while (strings.size) {
        struct span entry = pattern_trim(span_take_until(&strings, '\0'));
        if (!pattern_matches(SPAN("<*>%%*%%"), entry))
            continue;
        size_t key_end = span_search(entry, SPAN(">%%"));
        struct span rest = span_skip(span_head(entry, entry.size - 2), key_end + SPAN(">%%").size);
        AUTO_FREE char *value = must(malloc(rest.size + 1));
        char *end = value;
        while (rest.size) {
            bool is_blank = span_starts_with(rest, blank);
            end = span_copy(end, is_blank ? SPAN(" ") : span_head(rest, 1));
            rest = span_skip(rest, is_blank ? blank.size : 1);
        }
        set_entry(mark, span_skip(span_head(entry, key_end), 1),
                  (struct span){value, (size_t)(end - value)});
    }
    return or_null(mark);
}

/* A JSON object, of which only the plain values are kept. */
static json_t *describe_package(struct span note)
{
    struct span text = span_head(span_take_until(&note, '\0'), MARK_SIZE_MAX);
    json_auto_t *given = text.size ? json_loadb(text.data, text.size, 0, NULL) : NULL;
    json_t *mark = must(json_object());
    const char *key;
    json_t *value;
    json_object_foreach (given, key, value) {
        if (!json_is_object(value) && !json_is_array(value))
            json_object_set(mark, key, value);
    }
    return or_null(mark);
}

void marks_describe(json_t *object, const struct binary *binary)
{
    off_t ignored;
    struct span xalt = binary_note(binary, SPAN("XALT"), XALT_NOTE_TYPE, &ignored);
    json_object_set_new(object, "altd", describe_altd(section_named(binary, ".altd")));
    json_object_set_new(object, "xalt",
                        describe_xalt(xalt.size ? xalt : section_named(binary, ".xalt")));
    json_object_set_new(
        object, "package",
        describe_package(binary_note(binary, SPAN("FDO"), PACKAGE_NOTE_TYPE, &ignored)));
}
