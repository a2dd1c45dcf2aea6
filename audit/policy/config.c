#include "audit/policy/config.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/record/spool.h"

struct word {
    char text[22];
    unsigned char size;
    unsigned char meaning;
};

#define WORD(text, meaning)             \
    {                                   \
        text, sizeof(text) - 1, meaning \
    }

#define AS_WORD(key, name, place, value) WORD(name, CONFIG_##key),
#define AS_TRAITS(key, name, place, value) {place, value},

static const struct word keys[] = {CONFIG_KEYS(AS_WORD)};

static const struct {
    unsigned char place;
    unsigned char value;
} traits[] = {CONFIG_KEYS(AS_TRAITS)};

_Static_assert(CONFIG_KEY_COUNT <= 32, "a cursor has one bit for each key");

static const struct word other_spellings[] = {
    WORD("library", CONFIG_LIBRARIES),
    WORD("function", CONFIG_FUNCTIONS),
    WORD("summarise_points", CONFIG_SUMMARIZE_POINTS),
};

static const struct word sections[] = {
    WORD("rule", CONFIG_IN_RULE),
    WORD("site", CONFIG_IN_SITE),
};

static const struct word booleans[] = {
    WORD("yes", true), WORD("on", true),   WORD("true", true),   WORD("1", true),
    WORD("no", false), WORD("off", false), WORD("false", false), WORD("0", false),
};

static const struct word levels[] = {
    WORD("off", LEVEL_OFF),           WORD("libraries", LEVEL_LIBRARIES), WORD("exit", LEVEL_EXIT),
    WORD("bindings", LEVEL_BINDINGS), WORD("calls", LEVEL_CALLS),
};

static const struct word argument_modes[] = {
    WORD("none", ARGUMENTS_NONE),
    WORD("redacted", ARGUMENTS_REDACTED),
    WORD("whole", ARGUMENTS_WHOLE),
};

enum config_place config_key_place(enum config_key key)
{
    return traits[key].place;
}

enum config_value config_key_value(enum config_key key)
{
    return traits[key].value;
}

struct span config_key_name(enum config_key key)
{
    return (struct span){keys[key].text, keys[key].size};
}

bool config_key_belongs(enum config_key key, enum config_section section)
{
    enum config_place misplaced = section == CONFIG_IN_SITE ? PLACE_CONDITION : PLACE_SITE;
    return traits[key].place != misplaced;
}

/* Letter case does not count, and a hyphen or blank stands for an underscore. */
static bool is_word(struct span typed, const struct word *word)
{
    for (size_t i = 0; i < typed.size; i++) {
        char byte = typed.data[i];
        if (byte != word->text[i] &&
            (byte == '-' || byte == ' ' ? '_' : to_lower(byte)) != word->text[i])
            return false;
    }
    return true;
}

static bool look_up(struct span typed, const struct word *words, size_t count, unsigned *meaning)
{
    for (size_t i = count; i-- > 0;) {
        if (typed.size == words[i].size && is_word(typed, &words[i])) {
            *meaning = words[i].meaning;
            return true;
        }
    }
    return false;
}

#define LOOK_UP(typed, words, meaning) look_up(typed, words, COUNT_OF(words), meaning)

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static size_t find_line_end(struct span text)
{
    return span_index_any(text, '\n', '\r', '\n', '\r');
}

/* The position of the first byte that may end a line or start a comment. */
static size_t find_stop(struct span text)
{
    return span_index_any(text, '\n', '\r', '#', ';');
}

/* Takes a line, which may end in LF, CRLF or CR, without its comment and outer blanks. */
static struct span take_line(struct span *rest)
{
    const char *text = rest->data;
    size_t comment = SIZE_MAX;
    size_t end = find_stop(*rest);
    while (end < rest->size && !is_line_end(text[end])) {
        bool starts_word = end == 0 || (unsigned char)text[end - 1] <= ' ' ||
                           pattern_trim(span_head(*rest, end)).size == 0;
        if (comment == SIZE_MAX && starts_word)
            comment = end;
        end += 1 + find_stop(span_skip(*rest, end + 1));
    }
    struct span line = pattern_trim(span_head(span_head(*rest, end), comment));
    bool is_crlf = end + 1 < rest->size && text[end] == '\r' && text[end + 1] == '\n';
    *rest = span_skip(*rest, end + 1 + is_crlf);
    return line;
}

void config_skip_section(struct config_cursor *cursor)
{
    struct span rest = cursor->rest;
    size_t at = span_index(rest, '[');
    while (at < rest.size) {
        size_t line = at;
        while (line > 0 && !is_line_end(rest.data[line - 1]))
            line--;
        if (line == at || pattern_trim((struct span){rest.data + line, at - line}).size == 0)
            break;
        at += find_line_end(span_skip(rest, at));
        at += span_index(span_skip(rest, at), '[');
    }
    cursor->rest = span_skip(rest, at);
}

static inline struct span unquote(struct span value)
{
    if (value.size < 2 || (value.data[0] != '"' && value.data[0] != '\''))
        return value;
    struct span inside = span_skip(value, 1);
    size_t closing = span_index(inside, value.data[0]);
    return closing == inside.size - 1 ? span_head(inside, closing) : value;
}

/* "[rule]", "[rule any title]" or "[site]". */
static void read_section(struct config_cursor *cursor, struct span line, struct config_entry *entry)
{
    unsigned section = CONFIG_IN_UNKNOWN;
    if (span_ends_with(line, SPAN("]"))) {
        struct span inside = pattern_trim((struct span){line.data + 1, line.size - 2});
        size_t size = 0;
        while (size < inside.size && to_lower(inside.data[size]) >= 'a' &&
               to_lower(inside.data[size]) <= 'z')
            size++;
        LOOK_UP(span_head(inside, size), sections, &section);
    }
    cursor->section = section;
    cursor->rule_keys_seen = 0;
    entry->key = CONFIG_SECTION;
    entry->problem = section == CONFIG_IN_UNKNOWN ? CONFIG_UNKNOWN_SECTION : CONFIG_FINE;
}

/* The words that a key takes, and how many; NULL if it takes other values. */
static const struct word *choices_of(enum config_key key, size_t *count)
{
    switch (traits[key].value) {
    case VALUE_ON_OFF:
    case VALUE_YES_NO:
        *count = COUNT_OF(booleans);
        return booleans;
    case VALUE_LEVEL:
        *count = COUNT_OF(levels);
        return levels;
    case VALUE_ARGUMENTS:
        *count = COUNT_OF(argument_modes);
        return argument_modes;
    default:
        *count = 0;
        return NULL;
    }
}

struct span config_choice_name(const struct config_entry *entry)
{
    size_t count;
    const struct word *choices = choices_of(entry->key, &count);
    for (size_t i = 0; choices && i < count; i++)
        if (choices[i].meaning == entry->choice)
            return (struct span){choices[i].text, choices[i].size};
    return NO_SPAN;
}

RARE static bool read_milliseconds(struct span text, unsigned *milliseconds)
{
    if (span_ends_with(text, SPAN("ms")))
        text = pattern_trim(span_head(text, text.size - SPAN("ms").size));
    uint64_t number;
    bool is_sound = span_to_number(text, &number) && number <= LINK_BUDGET_MAX;
    *milliseconds = (unsigned)number;
    return is_sound;
}

static bool read_value(struct config_entry *entry)
{
    size_t count;
    const struct word *choices = choices_of(entry->key, &count);
    if (choices)
        return look_up(unquote(entry->value), choices, count, &entry->choice);
    /* Quotes around a whole list mean nothing; but around one path, they hold it together. */
    struct span bare = unquote(entry->value);
    enum config_value kind = traits[entry->key].value;
    bool has_blanks_in_items = kind == VALUE_NAMES || kind == VALUE_NAMES_OR_NONE;
    if (!has_blanks_in_items || span_index(bare, ',') < bare.size)
        entry->value = bare;
    if (kind == VALUE_MILLISECONDS)
        return read_milliseconds(bare, &entry->choice);
    if (kind == VALUE_PATH)
        return span_starts_with(bare, SPAN("/")) && bare.size < SPOOL_PATH_MAX;
    return bare.size > 0 || kind == VALUE_WORDS_OR_NONE || kind == VALUE_NAMES_OR_NONE;
}

static enum config_problem read_setting(struct config_cursor *cursor, struct span line,
                                        struct config_entry *entry)
{
    size_t equals = span_index(line, '=');
    if (equals == line.size)
        return CONFIG_NOT_A_SETTING;
    entry->name = pattern_trim(span_head(line, equals));
    entry->value = pattern_trim(span_skip(line, equals + 1));
    unsigned key;
    if (!LOOK_UP(entry->name, keys, &key) && !LOOK_UP(entry->name, other_spellings, &key))
        return CONFIG_UNKNOWN_KEY;
    entry->key = key;

    if (!config_key_belongs(key, cursor->section))
        return CONFIG_WRONG_SECTION;
    bool in_site = cursor->section == CONFIG_IN_SITE;
    uint32_t *seen = in_site ? &cursor->site_keys_seen : &cursor->rule_keys_seen;
    bool repeated = *seen >> key & 1;
    *seen |= UINT32_C(1) << key;
    if (!read_value(entry))
        return CONFIG_BAD_VALUE;
    return repeated ? CONFIG_REPEATED : CONFIG_FINE;
}

/* A plain "[rule ...]" line, of which a file has many, is taken without further ado. */
static bool take_plain_rule_line(struct config_cursor *cursor, struct config_entry *entry)
{
    struct span rest = cursor->rest;
    const size_t after = SPAN("[rule").size;
    if (rest.size <= after || !span_equals((struct span){rest.data, after}, SPAN("[rule")) ||
        (rest.data[after] != ' ' && rest.data[after] != ']'))
        return false;
    size_t end = find_stop(rest);
    if (end == rest.size || rest.data[end] != '\n' || rest.data[end - 1] != ']')
        return false;
    cursor->rest = span_skip(rest, end + 1);
    cursor->section = CONFIG_IN_RULE;
    cursor->rule_keys_seen = 0;
    *entry = (struct config_entry){.line = ++cursor->line,
                                   .section = CONFIG_IN_RULE,
                                   .key = CONFIG_SECTION,
                                   .name = {rest.data, end}};
    return true;
}

bool config_next(struct config_cursor *cursor, struct config_entry *entry)
{
    struct span line = NO_SPAN;
    while (line.size == 0) {
        if (cursor->rest.size == 0)
            return false;
        if (take_plain_rule_line(cursor, entry))
            return true;
        line = take_line(&cursor->rest);
        cursor->line++;
    }
    *entry = (struct config_entry){.line = cursor->line, .key = CONFIG_UNKNOWN, .name = line};
    if (line.data[0] == '[')
        read_section(cursor, line, entry);
    else
        entry->problem = read_setting(cursor, line, entry);
    entry->section = cursor->section;
    return true;
}

const char *config_path(char **environment)
{
    const char *named = environment_value(environment, SPAN(CONFIG_VARIABLE));
    return named && *named ? named : CONFIG_DEFAULT;
}

long config_read(const char *path, char *buffer, size_t capacity)
{
    long size =
        sys_read_file(path, buffer, capacity > CONFIG_SIZE_MAX ? CONFIG_SIZE_MAX + 1 : capacity);
    if (size < 0)
        return size;
    struct span text = {buffer, (size_t)size};
    if (span_starts_with(text, SPAN("\xff\xfe")) || span_starts_with(text, SPAN("\xfe\xff")))
        return -EILSEQ;
    if (text.size > CONFIG_SIZE_MAX)
        return -EFBIG;
    return text.size == capacity ? -ENOBUFS : size;
}
