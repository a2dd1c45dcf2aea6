#include "linkstamp/cli/call_graph.h"
#include "linkstamp/cli/cli.h"
#include "linkstamp/elf/compilers.h"
#include "linkstamp/elf/describe.h"
#include "linkstamp/elf/marks.h"
#include "linkstamp/elf/stamp.h"

enum form {
    FORM_TEXT,
    FORM_JSON,
    FORM_TREE,
    FORM_DOT,
};

/* What any ELF file tells, under the keys that a stamp would fill. */
static void describe_without_provenance(json_t *object, const struct binary *binary)
{
    AUTO_FREE char *bytes = must(malloc(PROVENANCE_SIZE_MAX));
    struct writer fields = {.data = bytes, .capacity = PROVENANCE_SIZE_MAX};
    AUTO(effort_release) struct effort effort = {0};
    field_put(&fields, FIELD_OUTPUT_KIND, span_of(binary_kind(binary)));
    field_put(&fields, FIELD_LINKER_VERSION, span_head(compilers_linker_version(binary), BUFSIZ));
    compilers_put(&fields, binary, &effort);
    effort_put_unread(&effort, &fields);
    describe_provenance(object, writer_span(&fields));

    AUTO(strings_release) struct strings needed = {0};
    binary_dynamic_strings(binary, DT_NEEDED, &needed);
    for (size_t i = 0; i < needed.count; i++)
        json_array_append_new(json_object_get(object, "shared_objects"),
                              json_pack("{s:o, s:n, s:n, s:n, s:[]}", "soname",
                                        json_bytes(span_of(needed.items[i])), "path", "build_id",
                                        "stamp_id", "functions"));
}

static void replace_by_count(json_t *object, const char *key)
{
    size_t count = json_array_size(json_object_get(object, key));
    json_object_set_new(object, key, count ? json_integer((json_int_t)count) : json_null());
}

/* The outline shows an object's first value as its title, so a mark becomes a list of lines. */
static void replace_by_lines(json_t *object, const char *key)
{
    json_t *lines = must(json_array());
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(object, key), name, value) {
        AUTO_FREE char *number = json_dumps(value, JSON_ENCODE_ANY);
        if (!json_is_null(value))
            json_array_append_new(
                lines, json_sprintf("%s: %s", name,
                                    json_is_string(value) ? json_string_value(value) : number));
    }
    json_object_set_new(object, key, lines);
}

static void print_text(json_t *object, bool with_members)
{
    size_t i;
    json_t *library;
    json_array_foreach (json_object_get(object, "archives"), i, library) {
        if (!with_members)
            replace_by_count(library, "members");
        replace_by_count(library, "functions");
    }
    json_array_foreach (json_object_get(object, "shared_objects"), i, library)
        replace_by_count(library, "functions");
    replace_by_count(object, "other_functions");
    replace_by_lines(object, "altd");
    replace_by_lines(object, "xalt");
    replace_by_lines(object, "package");
    json_print_outline(stdout, object, 0);
}

static void add_families(json_t *functions, const struct families *families)
{
    size_t i;
    json_t *function;
    json_array_foreach (functions, i, function) {
        const char *name = json_string_value(json_object_get(function, "name"));
        json_object_set_new(function, "family",
                            json_bytes(span_of(name ? families_find(families, name) : NULL)));
    }
}

static bool name_families(json_t *object, const char *site_file, struct error *error)
{
    AUTO(families_release) struct families families = {0};
    if (site_file && !families_add_file(&families, site_file, error))
        return false;
    families_add_built_in(&families);
    size_t i;
    json_t *library;
    json_array_foreach (json_object_get(object, "archives"), i, library)
        add_families(json_object_get(library, "functions"), &families);
    json_array_foreach (json_object_get(object, "shared_objects"), i, library)
        add_families(json_object_get(library, "functions"), &families);
    add_families(json_object_get(object, "other_functions"), &families);
    return true;
}

static bool show(const char *path, enum form form, bool with_members, const char *families,
                 struct error *error)
{
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    AUTO_FREE char *provenance = NULL;
    size_t size;
    if (!binary_open(&binary, path, ELF_C_READ, error) ||
        !stamp_read(&binary, &provenance, &size, error))
        return false;
    struct file_identity file = binary_identity(&binary);
    if (!provenance && form >= FORM_TREE)
        return FAIL(error, "%s has no stamp that names its calls; %s", path,
                    file.stamp_id.size ? "see census.link_functions"
                                       : "link it again after 'libcensus env'");

    json_auto_t *object = must(json_object());
    json_object_set_new(object, "file", json_bytes(file.path));
    json_object_set_new(object, "stamp_id", json_hexadecimal(file.stamp_id));
    json_object_set_new(object, "build_id", json_hexadecimal(file.build_id));
    if (provenance)
        describe_provenance(object, (struct span){provenance, size});
    else
        describe_without_provenance(object, &binary);
    marks_describe(object, &binary);
    if (!name_families(object, families, error))
        return false;

    if (form == FORM_JSON) {
        json_object_set_new(object, "has_provenance", json_boolean(provenance));
        json_dumpf(object, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (form == FORM_TEXT) {
        print_text(object, with_members);
    } else {
        call_graph_print(object, form == FORM_DOT);
    }
    if (!provenance && form == FORM_TEXT)
        puts(file.stamp_id.size
                 ? "The stamp's provenance was stripped. census.links has it under this stamp_id."
                 : "This file has no stamp. 'linkstamp identify' can infer its static libraries.");
    return true;
}

static bool run(char **words, struct error *error)
{
    bool as_json = false;
    bool as_dot = false;
    bool with_members = false;
    bool wants_calls = false;
    const char *format_name = "text";
    const char *families = NULL;
    const char *path = NULL;
    const struct cli_option options[] = {OPTION_FLAG("--json", &as_json),
                                         OPTION_FLAG("--dot", &as_dot),
                                         OPTION_FLAG("--members", &with_members),
                                         OPTION_FLAG("--calls", &wants_calls),
                                         OPTION_VALUE("--format", &format_name),
                                         OPTION_VALUE("--families", &families),
                                         {0}};
    size_t form;
    if (!cli_parse(&(struct cli_syntax){"show", options, &path, 1}, words, error) ||
        !cli_choose("format", format_name, CHOICES("text", "json", "tree", "dot"), &form, error))
        return false;
    if (!path)
        return FAIL_USAGE(error, "show needs a file, as in: linkstamp show ./a.out");
    if (as_json)
        form = FORM_JSON;
    else if (as_dot)
        form = FORM_DOT;
    else if (wants_calls && form == FORM_TEXT)
        form = FORM_TREE;
    return show(path, form, with_members, families, error);
}

const struct subcommand command_show = {
    "show",
    "print a binary's provenance",
    "usage: linkstamp show [--json] [--members] [--calls [--dot]] [--families FILE] FILE\n"
    "\n"
    "Prints where a program or shared library came from: its linker, its compilers, and the\n"
    "static and shared libraries that went into it. Of a file without a stamp it tells what\n"
    "it can. Links are stamped after: eval \"$(libcensus env)\"\n"
    "\n"
    "  --json            print one JSON object, which always lists members and calls\n"
    "  --members         list the members that were taken from each archive\n"
    "  --calls           print which of its functions call which library functions, as a tree\n"
    "  --dot             print that graph for Graphviz\n"
    "  --format FORMAT   text, json, tree or dot: the same as the options above\n"
    "  --families FILE   the site's own API families, ahead of the built-in ones\n",
    run,
};
