#include <ar.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/walk.h"
#include "linkstamp/cli/cli.h"
#include "linkstamp/elf/cover.h"
#include "linkstamp/elf/stamp.h"

struct search {
    struct cover cover;
    struct name_table seen;
    size_t archives;
};

static void search_release(struct search *search)
{
    cover_release(&search->cover);
    name_table_release(&search->seen);
}

/* Linker scripts are named like archives too, and are passed over in silence. */
static bool consider(void *context, const char *path, const struct stat *file, struct error *error)
{
    struct search *search = context;
    char magic[SARMAG] = "";
    bool is_thin;
    if (!S_ISREG(file->st_mode) ||
        !pattern_list_matches(SPAN("*.a *.a.* *.rlib"), span_basename(span_of(path))) ||
        (*name_table_add(&search->seen, span_of(path)))++ ||
        (sys_read_file(path, magic, SARMAG) >= 0 &&
         !archive_has_magic((struct span){magic, SARMAG}, &is_thin)))
        return true;
    AUTO(archive_close) struct archive archive = {0};
    if (archive_open(&archive, path, error)) {
        cover_consider(&search->cover, &archive);
        search->archives++;
    } else {
        print_warning("%s", error->text);
    }
    return true;
}

static json_t *describe_choice(const struct cover *cover, const struct candidate *choice,
                               bool with_members)
{
    json_t *members = with_members ? json_array() : json_integer((json_int_t)choice->members.count);
    for (size_t i = 0; with_members && i < choice->members.count; i++)
        json_array_append_new(members, json_bytes(span_of(choice->members.items[i])));
    json_t *twins = must(json_array());
    for (size_t i = 0; i < cover->count; i++)
        if (cover->candidates[i].twin_of == choice)
            json_array_append_new(twins, json_bytes(span_of(cover->candidates[i].path)));
    return must(json_pack(
        "{s:o, s:s, s:I, s:I, s:o, s:o}", "path", json_bytes(span_of(choice->path)), "evidence",
        EVIDENCE_INFERRED, "symbols", (json_int_t)choice->gain, "differing_symbols",
        (json_int_t)choice->differing, "members", members, "equally_likely", twins));
}

static bool identify(const char *path, const struct strings *places, bool as_json,
                     bool with_members, struct error *error)
{
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    AUTO(search_release) struct search search = {0};
    if (!binary_open(&binary, path, ELF_C_READ, error) ||
        !cover_begin(&search.cover, &binary, error))
        return false;
    struct walker walker = {consider, &search, .follows_links_to_files = true};
    for (size_t i = 0; i < places->count; i++)
        if (!walk_tree(&walker, places->items[i], error))
            return false;
    if (search.archives == 0)
        return FAIL(error,
                    "there is no archive there to compare with; name folders that hold *.a files");

    json_t *archives = must(json_array());
    for (const struct candidate *choice; (choice = cover_choose_next(&search.cover));)
        json_array_append_new(archives,
                              describe_choice(&search.cover, choice, as_json || with_members));
    json_auto_t *object =
        must(json_pack("{s:o, s:I, s:o}", "file", json_bytes(span_of(path)), "archives_compared",
                       (json_int_t)search.archives, "archives", archives));
    if (as_json) {
        json_dumpf(object, stdout, JSON_INDENT(2));
        putchar('\n');
        return true;
    }
    json_print_outline(stdout, object, 0);
    puts(json_array_size(archives)
             ? "These are inferred from the names and sizes of symbols. Few symbols are weak "
               "evidence."
             : "None of these archives is in it, as far as its symbols tell.");
    return true;
}

static bool run(char **words, struct error *error)
{
    AUTO(strings_release) struct strings places = {0};
    bool as_json = false;
    bool with_members = false;
    const char *path = NULL;
    const struct cli_option options[] = {
        OPTION_FLAG("--json", &as_json),
        OPTION_FLAG("--members", &with_members),
        {.name = "--against", .values = &places, .takes_operands = true},
        {0}};
    if (!cli_parse(&(struct cli_syntax){"identify", options, &path, 1}, words, error))
        return false;
    if (!path || !places.count)
        return FAIL_USAGE(error, "name a file and then where to look, as in: linkstamp identify "
                                 "./a.out --against /usr/lib");
    return identify(path, &places, as_json, with_members, error);
}

const struct subcommand command_identify = {
    "identify",
    "infer the static libraries in a binary that has no stamp",
    "usage: linkstamp identify [--json] [--members] FILE --against DIR...\n"
    "\n"
    "Compares the names and sizes of the file's symbols with those of every archive under the\n"
    "folders, and names the fewest archives that explain them. The file must not be stripped.\n"
    "\n"
    "  --against DIR...   the folders to search, or archives\n"
    "  --json             print one JSON object, which always lists the members\n"
    "  --members          list the members that agree with the file\n",
    run,
};
