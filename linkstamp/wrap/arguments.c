#include "linkstamp/wrap/arguments.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"

#ifdef __aarch64__
#define NATIVE_EMULATION "aarch64linux"
#else
#define NATIVE_EMULATION "elf_x86_64"
#endif

enum {
    RESPONSE_SIZE_MAX = 256 << 20,
    RESPONSE_FILES_MAX = 2000,
    RESPONSE_DEPTH_MAX = 16,
};

enum meaning {
    IGNORED,
    OUTPUT,
    LIBRARY,
    FOLDER,
    EMULATION,
    DEPENDENCY_FILE,
    MAP,
    PRINT_MAP,
    FLAVOR,
    WHOLE,
    NOT_WHOLE,
    TRACE,
    VERBOSE,
    QUERY,
    RELOCATABLE,
    SHARED,
    STATIC,
    DYNAMIC,
    PUSH_STATE,
    POP_STATE,
    LAYOUT,
    ORPHANS,
    COLLECT,
    NO_COLLECT,
    DROP_SYMBOLS,
    UNSURE,
};

/* The options that matter here, and those whose value could pass for an input. */
static const struct option {
    const char *name;
    bool takes_value;
    enum meaning meaning;
} options[] = {
    {"output", true, OUTPUT},
    {"library", true, LIBRARY},
    {"dependency-file", true, DEPENDENCY_FILE},
    {"Map", true, MAP},
    {"print-map", false, PRINT_MAP},
    {"flavor", true, FLAVOR},
    {"run", false, QUERY},
    {"whole-archive", false, WHOLE},
    {"no-whole-archive", false, NOT_WHOLE},
    {"just-symbols", true, IGNORED},
    {"trace", false, TRACE},
    {"verbose", false, VERBOSE},
    {"dll-verbose", false, VERBOSE},
    {"version", false, QUERY},
    {"help", false, QUERY},
    {"target-help", false, QUERY},
    {"print-sysroot", false, QUERY},
    {"relocatable", false, RELOCATABLE},
    {"Ur", false, RELOCATABLE},
    {"shared", false, SHARED},
    {"Bshareable", false, SHARED},
    {"static", false, STATIC},
    {"Bstatic", false, STATIC},
    {"dn", false, STATIC},
    {"non_shared", false, STATIC},
    {"Bdynamic", false, DYNAMIC},
    {"dy", false, DYNAMIC},
    {"call_shared", false, DYNAMIC},
    {"push-state", false, PUSH_STATE},
    {"pop-state", false, POP_STATE},
    {"script", true, LAYOUT},
    {"default-script", true, LAYOUT},
    {"dT", true, LAYOUT},
    {"mri-script", true, LAYOUT},
    {"Ttext-segment", true, IGNORED},
    {"section-start", true, LAYOUT},
    {"oformat", true, LAYOUT},
    {"nmagic", false, LAYOUT},
    {"omagic", false, LAYOUT},
    {"orphan-handling", true, ORPHANS},
    {"gc-sections", false, COLLECT},
    {"no-gc-sections", false, NO_COLLECT},
    {"strip-all", false, DROP_SYMBOLS},
    {"discard-all", false, DROP_SYMBOLS},
    {"retain-symbols-file", true, DROP_SYMBOLS},
    {"plugin", true, IGNORED},
    {"plugin-opt", true, IGNORED},
    {"dynamic-linker", true, IGNORED},
    {"rpath", true, IGNORED},
    {"rpath-link", true, IGNORED},
    {"soname", true, IGNORED},
    {"library-path", true, FOLDER},
    {"version-script", true, IGNORED},
    {"trace-symbol", true, IGNORED},
    {"o", true, OUTPUT},
    {"l", true, LIBRARY},
    {"m", true, EMULATION},
    {"M", false, PRINT_MAP},
    {"t", false, TRACE},
    {"r", false, RELOCATABLE},
    {"i", false, RELOCATABLE},
    {"T", true, LAYOUT},
    {"c", true, LAYOUT},
    {"n", false, LAYOUT},
    {"N", false, LAYOUT},
    {"s", false, DROP_SYMBOLS},
    {"x", false, DROP_SYMBOLS},
    {"L", true, FOLDER},
    {"z", true, IGNORED},
    {"e", true, IGNORED},
    {"u", true, IGNORED},
    {"h", true, IGNORED},
    {"y", true, IGNORED},
    {"b", true, IGNORED},
    {"R", true, IGNORED},
};

static const struct option unsure = {"", false, UNSURE};

struct parser {
    struct link_request *request;
    bool has_input;
    /* Stacks of bits, with the current state lowest. */
    uint64_t static_states;
    uint64_t whole_states;
};

void split_response(struct span text, struct strings *words)
{
    AUTO_FREE char *word = must(malloc(text.size + 1));
    for (size_t at = 0; at < text.size; at++) {
        if (isspace((unsigned char)text.data[at]))
            continue;
        size_t size = 0;
        for (char quote = '\0'; at < text.size; at++) {
            char byte = text.data[at];
            if (!quote && isspace((unsigned char)byte))
                break;
            if (byte == '\\' && at + 1 < text.size)
                word[size++] = text.data[++at];
            else if (quote ? byte == quote : byte == '"' || byte == '\'')
                quote = quote ? '\0' : byte;
            else if (byte != '\\')
                word[size++] = byte;
        }
        strings_add(words, (struct span){word, size});
    }
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by RESPONSE_DEPTH_MAX
static bool expand(char *const *words, struct strings *expanded, int depth, int *files)
{
    bool is_whole = true;
    for (; words && *words; words++) {
        struct stat file;
        if ((*words)[0] != '@' || stat(*words + 1, &file) != 0) {
            strings_add(expanded, span_of(*words));
            continue;
        }
        /* What we read from a pipe, the linker would miss. */
        bool is_safe =
            S_ISREG(file.st_mode) && depth < RESPONSE_DEPTH_MAX && ++*files < RESPONSE_FILES_MAX;
        size_t size;
        AUTO_FREE char *text = is_safe ? read_file(*words + 1, RESPONSE_SIZE_MAX, &size) : NULL;
        AUTO(strings_release) struct strings inner = {0};
        split_response(span_of(text), &inner);
        is_whole &= expand(inner.items, expanded, depth + 1, files) && text;
    }
    return is_whole;
}

bool expand_response_files(char *const *words, struct strings *expanded)
{
    int files = 0;
    return expand(words, expanded, 0, &files);
}

/* As in -st, which ld takes for -s -t. */
static bool is_group_of_letters(const char *name)
{
    return name[1] && strspn(name, "EMNSVXdginqrstvx") == strlen(name);
}

/* Finds the option in a word, and any value joined to it. NULL if it does not matter. */
static const struct option *find_option(const char *word, const char **value)
{
    bool has_two_dashes = word[1] == '-';
    const char *name = word + 1 + has_two_dashes;
    size_t size = strcspn(name, "=");
    /* With one dash, a word that starts with o, l or L is always that letter and a value. */
    bool may_be_long = size > 1 && (has_two_dashes || !strchr("olL", name[0]));
    bool abbreviates = false;
    const struct option *letter = NULL;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const struct option *option = &options[i];
        if (!option->name[1]) {
            if (option->name[0] == name[0] && !has_two_dashes)
                letter = option;
        } else if (may_be_long && strncmp(option->name, name, size) == 0) {
            if (option->name[size] == '\0') {
                *value = name[size] ? name + size + 1 : NULL;
                return option;
            }
            abbreviates = true;
        }
    }
    if (abbreviates || (!has_two_dashes && name[0] && is_group_of_letters(name)))
        return &unsure;
    /* Most other letters start long options too, as in -export-dynamic. */
    if (!letter || (name[1] && !strchr("olLmT", name[0])))
        return NULL;
    *value = name[1] ? name + 1 : NULL;
    return letter;
}

static void note_library(struct parser *parser, const char *name)
{
    parser->has_input = true;
    AUTO_FREE char *file = name[0] == ':' ? must(strdup(name + 1)) : format("lib%s.a", name);
    if (parser->whole_states & 1)
        strings_add(&parser->request->whole_archives, span_basename(span_of(file)));
    if (parser->static_states & 1)
        strings_add(&parser->request->static_libraries, span_of(file));
    if (strcmp(name, "c") == 0) {
        parser->request->has_libc = true;
        parser->request->is_static = parser->static_states & 1;
    }
}

static void note_input(struct parser *parser, const char *word)
{
    struct link_request *request = parser->request;
    struct span name = span_basename(span_of(word));
    parser->has_input = true;
    *APPEND(request->inputs, request->input_count) = word;
    if (parser->whole_states & 1)
        strings_add(&request->whole_archives, name);
    if (span_equals(name, SPAN(CRT_OBJECT)))
        request->crt_object = word;
    if (span_starts_with(name, SPAN("crtbegin")))
        request->gcc_object = word;
    request->is_wrapped |= span_ends_with(span_of(word), SPAN("/libcensus/" ID_NOTE_OBJECT));
}

static void apply(struct parser *parser, enum meaning meaning, const char *value)
{
    struct link_request *request = parser->request;
    switch (meaning) {
    case IGNORED:
        break;
    case OUTPUT:
        request->output = value;
        break;
    case LIBRARY:
        note_library(parser, value);
        break;
    case FOLDER:
        strings_add(&request->folders, span_of(value));
        break;
    case EMULATION:
        request->emulation = value;
        break;
    case DEPENDENCY_FILE:
        request->dependency_file = value;
        break;
    case MAP:
        request->map_file = value;
        request->prints_files |= strcmp(value, "-") == 0;
        break;
    case PRINT_MAP:
        request->prints_files = true;
        break;
    case FLAVOR:
        request->flavor = value;
        break;
    case WHOLE:
    case NOT_WHOLE:
        parser->whole_states = (parser->whole_states & ~UINT64_C(1)) | (meaning == WHOLE);
        break;
    case TRACE:
        request->trace_level++;
        request->has_trace_option = true;
        break;
    case VERBOSE:
        request->trace_level += 2;
        request->is_verbose = true;
        break;
    case QUERY:
        request->is_query = true;
        break;
    case RELOCATABLE:
        request->is_relocatable = true;
        break;
    case SHARED:
        request->is_shared = true;
        break;
    case STATIC:
    case DYNAMIC:
        parser->static_states = (parser->static_states & ~UINT64_C(1)) | (meaning == STATIC);
        break;
    case PUSH_STATE:
        parser->static_states = parser->static_states << 1 | (parser->static_states & 1);
        parser->whole_states = parser->whole_states << 1 | (parser->whole_states & 1);
        break;
    case POP_STATE:
        parser->static_states >>= 1;
        parser->whole_states >>= 1;
        break;
    case LAYOUT:
    case ORPHANS:
        request->has_own_layout |= meaning == LAYOUT || strcmp(value, "place") != 0;
        break;
    case COLLECT:
    case NO_COLLECT:
        request->collects_garbage = meaning == COLLECT;
        break;
    case DROP_SYMBOLS:
        request->drops_symbols = true;
        break;
    case UNSURE:
        request->is_unsure = true;
    }
}

void link_request_parse(struct link_request *request, char *const *arguments)
{
    *request = (struct link_request){.output = "a.out"};
    struct parser parser = {.request = request};
    request->is_unsure = !expand_response_files(arguments, &request->words);
    for (size_t i = 0; i < request->words.count; i++) {
        const char *text = request->words.items[i];
        request->is_unsure |= strchr(text, '\n') != NULL; /* it would break the trace's lines */
        request->prints_files |= strstr(text, "/dev/stdout") || strstr(text, "/fd/1") ||
                                 span_ends_with(span_of(text), SPAN("=-"));
    }
    for (size_t i = 0; i < request->words.count; i++) {
        const char *word = request->words.items[i];
        if (word[0] != '-') {
            note_input(&parser, word);
            continue;
        }
        const char *value = NULL;
        const struct option *option = find_option(word, &value);
        if (option && option->takes_value && !value)
            value = request->words.items[++i];
        if (option)
            apply(&parser, option->takes_value && !value ? UNSURE : option->meaning,
                  value ? value : "");
    }
    request->is_query |= !parser.has_input;
    request->is_static &= !request->is_shared;
}

void link_request_release(struct link_request *request)
{
    strings_release(&request->words);
    strings_release(&request->whole_archives);
    strings_release(&request->static_libraries);
    strings_release(&request->folders);
    free(request->inputs);
}

bool link_request_is_hosted(const struct link_request *request)
{
    bool may_be_native = !request->emulation || strcmp(request->emulation, NATIVE_EMULATION) == 0;
    return may_be_native && request->crt_object && request->has_libc && !request->has_own_layout &&
           !request->is_unsure;
}
