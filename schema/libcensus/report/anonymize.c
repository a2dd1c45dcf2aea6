#include "schema/libcensus/report/anonymize.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/digest.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/util/table.h"
#include "schema/sql/sql.h"

#define HARMLESS_COLUMNS                                                                       \
    SPAN("cluster linked_on host origin source linkage kind seen_as seen_by finding verdict "  \
         "aspect value basis field status found_as compared_with runtimes family step remedy " \
         "evidence remark state "                                                              \
         "outcome")
#define COMPILERS                                                                              \
    SPAN("GCC* *lang* rustc* Intel* NVIDIA* PGI* Cray* IBM* NAG* Go gcc g++ gfortran icc icx " \
         "ifort ifx nvc* mpi* cc CC ftn")
#define PATH_COLUMNS \
    SPAN("library executable script path prefix inside relink expected loaded linked_as image")
#define NAME_COLUMNS                                                                              \
    SPAN("package packages contents module modules needed_by application largest name switch_to " \
         "before after")
#define SYSTEM_PATHS                                                                      \
    SPAN("/bin/* /sbin/* /lib/* /lib64/* /usr/bin/* /usr/sbin/* /usr/lib/* /usr/lib64/* " \
         "/usr/libexec/*")

enum {
    PSEUDONYM_BYTES = 6,
};

bool anonymizer_load(struct anonymizer *anonymizer, PGconn *db, struct error *error)
{
    anonymizer->secret = db_value(db, sql_secret, NULL, error);
    if (anonymizer->secret && !*anonymizer->secret)
        return FAIL(
            error,
            "--anonymize needs the site's secret, which only members of census_analyst may read");
    if (!anonymizer->secret)
        return false;
    if (!db_sorted_values(db, sql_public_prefixes, &anonymizer->prefixes, error))
        return false;
    return db_sorted_values(db, sql_public_names, &anonymizer->names, error);
}

void anonymizer_release(struct anonymizer *anonymizer)
{
    free(anonymizer->secret);
    strings_release(&anonymizer->prefixes);
    strings_release(&anonymizer->names);
}

static void put_pseudonym(FILE *stream, const struct anonymizer *anonymizer, const char *kind,
                          struct span value)
{
    struct digest keyed = DIGEST(span_of(anonymizer->secret), span_of(kind), value);
    AUTO_FREE char *digits = text_hexadecimal(span_head(BYTES_OF(keyed), PSEUDONYM_BYTES));
    fprintf(stream, "%s-%s", kind, digits);
}

static bool is_public_name(const struct anonymizer *anonymizer, struct span name)
{
    AUTO_FREE char *text = span_to_string(name);
    return strings_contain_sorted(&anonymizer->names, text);
}

static bool is_public_path(const struct anonymizer *anonymizer, const char *path)
{
    AUTO_FREE char *folder = must(strdup(path));
    while (!strings_contain_sorted(&anonymizer->prefixes, folder) && strrchr(folder, '/'))
        *strrchr(folder, '/') = '\0';
    return strings_contain_sorted(&anonymizer->prefixes, folder) ||
           pattern_list_matches(SYSTEM_PATHS, span_of(path));
}

static bool is_public_item(const struct anonymizer *anonymizer, struct span item)
{
    AUTO_FREE char *text = span_to_string(span_head(item, span_search(item, SPAN(" (inferred)"))));
    return *text == '/' ? is_public_path(anonymizer, text)
                        : is_public_name(anonymizer, span_of(text));
}

/* Its items are separated by ", ". They are of one `kind`, or with NULL are names of software. */
static void put_list(FILE *stream, const struct anonymizer *anonymizer, struct span list,
                     const char *kind)
{
    while (list.size) {
        struct span item = span_head(list, span_search(list, SPAN(", ")));
        list = span_skip(list, item.size + 2);
        if (!kind && is_public_item(anonymizer, item))
            fprintf(stream, "%.*s", SPAN_ARGUMENTS(item));
        else
            put_pseudonym(stream, anonymizer, kind ? kind : "private", item);
        fputs(list.size ? ", " : "", stream);
    }
}

static const char *cell(const PGresult *result, int row, const char *name)
{
    int column = PQfnumber(result, name);
    return column < 0 ? "" : PQgetvalue(result, row, column);
}

/* A source file may add any text to the names of its compilers. */
static bool is_public_compiler(const char *name)
{
    return pattern_list_matches(COMPILERS, span_of(name)) && !strpbrk(name, "$@/");
}

/* A flag is a name, and perhaps a range of versions. */
static bool is_public_flag(const struct anonymizer *anonymizer, struct span flag, bool is_compiler)
{
    struct span name = span_take_until(&flag, ' ');
    return is_compiler ? pattern_list_matches(COMPILERS, name) : is_public_name(anonymizer, name);
}

/* Of a row of census.job_differences. Its name has had its turn before its values. */
static bool is_public_difference(const PGresult *result, int row, struct span column)
{
    struct span kind = span_of(cell(result, row, "kind"));
    if (pattern_list_matches(SPAN("ranks nodes time exit"), kind))
        return true;
    if (span_equals(column, SPAN("name")))
        return pattern_list_matches(SPAN("command image"), kind);
    if (span_equals(kind, SPAN("share")))
        return true;
    return span_equals(kind, SPAN("package")) && !strstr(cell(result, row, "name"), "private-");
}

static bool is_kept(const struct anonymizer *anonymizer, const PGresult *result, int row,
                    struct span name, const char *value)
{
    if (span_equals(name, SPAN("function")))
        return *cell(result, row, "family") ||
               is_public_name(anonymizer, span_of(cell(result, row, "packages")));
    if (span_equals(name, SPAN("name")) &&
        pattern_list_matches(SPAN("other idle family"), span_of(cell(result, row, "kind"))))
        return true;
    if (PQfnumber(result, "before") >= 0 && !span_equals(name, SPAN("kind")))
        return is_public_difference(result, row, name);
    bool is_compiler = strcmp(cell(result, row, "found_as"), "compiler") == 0;
    if (pattern_list_matches(SPAN("flag advisory"), name) && *cell(result, row, "advisory"))
        return is_public_name(anonymizer, span_of(cell(result, row, "package")));
    if (span_equals(name, SPAN("flag")) || span_equals(name, SPAN("removed")))
        return is_public_flag(anonymizer, span_of(value), is_compiler);
    if (span_equals(name, SPAN("compiler")) || (span_equals(name, SPAN("package")) && is_compiler))
        return is_public_compiler(value);
    if (span_ends_with(name, SPAN("version")) && *cell(result, row, "crashes") &&
        *cell(result, row, "name"))
        return !strstr(cell(result, row, "name"), "private-");
    if (span_ends_with(name, SPAN("version"))) /* the column that it belongs to has had its turn */
        return !strstr(cell(result, row, "package"), "private-") &&
               !strstr(cell(result, row, "compiler"), "private-");
    if (pattern_list_matches(PATH_COLUMNS, name))
        return value[0] == '/' ? is_public_path(anonymizer, value)
                               : is_public_name(anonymizer, span_of(cell(result, row, "package")));
    return pattern_list_matches(HARMLESS_COLUMNS, name);
}

static char *replacement(const struct anonymizer *anonymizer, struct span name, const char *value)
{
    AUTO(buffer_release) struct buffer text = {0};
    FILE *stream = buffer_open(&text);
    bool is_of_users = pattern_list_matches(SPAN("username owner linked_by run_by"), name);
    if (span_equals(name, SPAN("note")))
        fputs(WITHHELD, stream);
    else if (is_of_users || pattern_list_matches(NAME_COLUMNS, name))
        put_list(stream, anonymizer, span_of(value), is_of_users ? "user" : NULL);
    else if (span_starts_with(name, SPAN("job_id")))
        put_list(stream, anonymizer, span_of(value), "job");
    else
        put_pseudonym(stream, anonymizer,
                      span_equals(name, SPAN("account")) ? "account" : "private", span_of(value));
    return buffer_take(&text);
}

void anonymize(const struct anonymizer *anonymizer, PGresult *result)
{
    for (int column = 0; column < PQnfields(result); column++) {
        struct span name = span_of(PQfname(result, column));
        for (int row = 0; PQftype(result, column) == TYPE_TEXT && row < PQntuples(result); row++) {
            const char *value = PQgetvalue(result, row, column);
            if (!*value || is_kept(anonymizer, result, row, name, value))
                continue;
            AUTO_FREE char *text = replacement(anonymizer, name, value);
            if (!PQsetvalue(result, row, column, text, (int)strlen(text)))
                on_out_of_memory();
        }
    }
}

char *anonymize_package(const struct anonymizer *anonymizer, const char *typed)
{
    return replacement(anonymizer, SPAN("package"), typed);
}
