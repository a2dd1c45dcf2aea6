/* The actions flag, unflag and flags of `libcensus catalog`. */
#include <string.h>
#include <sys/stat.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/catalog/range.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/db/shards.h"
#include "schema/libcensus/util/render.h"
#include "schema/sql/sql.h"

enum kind {
    PACKAGE,
    COMPILER,
    SONAME,
    BUILD_ID,
    KIND_COUNT
};

static const char *const kind_names[] = {"package", "compiler", "soname", "build-id"};

static bool read_subject(enum kind kind, const char *text, struct range *range, struct error *error)
{
    if (!range_parse(text, range, error))
        return false;
    if (kind >= SONAME && *range->versions)
        return FAIL_USAGE(error, "--%s takes no path and no range, as in: --soname libssl.so.1.1",
                          kind_names[kind]);
    if (kind == COMPILER && pattern_list_matches(SPAN("g++ gfortran"), span_of(range->name)))
        memcpy(range->name, "GCC", sizeof "GCC");
    for (char *digit = range->name; kind == BUILD_ID && *digit; digit++)
        *digit = to_lower(*digit);
    size_t size = strlen(range->name);
    if (kind != BUILD_ID || (size % 2 == 0 && strspn(range->name, "0123456789abcdef") == size))
        return true;
    return FAIL_USAGE(
        error, "'%s' is no build-id; give all its digits, as linkstamp show prints them", text);
}

struct new_flag {
    const char *const *values; /* for sql_add_flag */
    char *id;                  /* at the head */
};

static bool add_flag(PGconn *db, const char *shard, void *context, struct error *error)
{
    struct new_flag *flag = context;
    if (!db_execute(db, sql_begin_write, NULL, error))
        return false;
    AUTO(db_result_release) PGresult *added = db_query(db, sql_add_flag, flag->values, error);
    if (!added)
        return false;
    if (*PQgetvalue(added, 0, 1) == 't')
        return FAIL_USAGE(error, "the range '%s' holds no version; put the lower bound first",
                          flag->values[2]);
    if (!shard)
        flag->id = must(strdup(PQgetvalue(added, 0, 0)));
    return db_execute(db, sql_commit, NULL, error);
}

static bool store(PGconn *db, const char *const *values, struct error *error)
{
    struct new_flag flag = {values, NULL};
    bool is_set = servers_visit(db, add_flag, &flag, error);
    AUTO_FREE char *id = flag.id;
    if (!is_set || !db_execute(db, sql_ask_for_flag, DB_PARAMETERS(id), error))
        return false;
    AUTO(db_result_release)
    PGresult *found = db_query(db, sql_count_flagged, DB_PARAMETERS(id), error);
    if (!found)
        return false;
    printf(
        "Flag %s is set. Binaries that it concerns so far: %s. See 'libcensus report flagged'.\n",
        id, PQgetvalue(found, 0, 0));
    if (*PQgetvalue(found, 0, 1) == 't')
        printf("No known installation has that name and version; census.packages lists those that "
               "there are.\n");
    return true;
}

bool catalog_flag(const struct settings *settings, char **words, struct error *error)
{
    const char *subjects[KIND_COUNT] = {NULL};
    const char *note = "";
    bool is_faulty = false;
    bool is_deprecated = false;
    const struct cli_option options[] = {OPTION_VALUE("--package", &subjects[PACKAGE]),
                                         OPTION_VALUE("--compiler", &subjects[COMPILER]),
                                         OPTION_VALUE("--soname", &subjects[SONAME]),
                                         OPTION_VALUE("--build-id", &subjects[BUILD_ID]),
                                         OPTION_FLAG("--faulty", &is_faulty),
                                         OPTION_FLAG("--deprecated", &is_deprecated),
                                         OPTION_VALUE("--note", &note),
                                         {0}};
    if (!cli_parse(&(struct cli_syntax){"catalog", options, &subjects[PACKAGE], 1}, words, error))
        return false;
    enum kind kind = PACKAGE;
    unsigned given = 0;
    for (enum kind each = PACKAGE; each < KIND_COUNT; each++) {
        given += subjects[each] != NULL;
        kind = subjects[each] ? each : kind;
    }
    if (given != 1)
        return FAIL_USAGE(error, "name one thing, as in: libcensus catalog flag 'hdf5/<1.12'");
    if (is_faulty && is_deprecated)
        return FAIL_USAGE(error, "give --faulty or --deprecated, not both");
    AUTO(range_release) struct range range;
    if (!read_subject(kind, subjects[kind], &range, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    return db && store(db,
                       DB_PARAMETERS(kind_names[kind], range.name, range.versions,
                                     range.lowest.version, range.lowest.is_inside ? "t" : "f",
                                     range.highest.version, range.highest.is_inside ? "t" : "f",
                                     is_faulty ? "faulty" : "deprecated", note),
                       error);
}

static bool remove_flag(PGconn *db, const char *shard, void *context, struct error *error)
{
    (void)shard;
    const PGresult *flag = context;
    const char *const *names = DB_PARAMETERS(PQgetvalue(flag, 0, 0), PQgetvalue(flag, 0, 1),
                                             PQgetvalue(flag, 0, 2), PQgetvalue(flag, 0, 3));
    return db_execute(db, sql_remove_flag, names, error);
}

bool catalog_unflag(const struct settings *settings, char **words, struct error *error)
{
    const char *id = "";
    uint64_t number;
    if (!cli_parse(&(struct cli_syntax){"catalog", NULL, &id, 1}, words, error))
        return false;
    if (!cli_count("unflag", id, INT32_MAX, &number, error))
        return FAIL_USAGE(error, "give the flag's number, which 'libcensus catalog flags' shows");
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    AUTO(db_result_release)
    PGresult *flag = db ? db_query(db, sql_find_flag, DB_PARAMETERS(id), error) : NULL;
    if (flag && PQntuples(flag) == 0)
        return FAIL(error, "there is no flag %s; see 'libcensus catalog flags'", id);
    /* The head's goes last, so that its number still holds where a shard was missed. */
    if (!flag || !shards_visit(db, remove_flag, flag, error) || !remove_flag(db, NULL, flag, error))
        return false;
    printf("Flag %s is removed.\n", id);
    return true;
}

bool catalog_flags(const struct settings *settings, char **words, struct error *error)
{
    const char *format_name = "table";
    const struct cli_option options[] = {OPTION_VALUE("--format", &format_name), {0}};
    if (!cli_parse(&(struct cli_syntax){"catalog", options, NULL, 0}, words, error))
        return false;
    renderer *render = render_choose(format_name, error);
    if (!render)
        return false;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db || !db_execute(db, sql_begin_report, NULL, error))
        return false;
    AUTO(db_result_release) PGresult *flags = db_query(db, sql_list_flags, NULL, error);
    if (flags)
        render(stdout, flags);
    return flags != NULL;
}

/* Users' shells read the file at any time, so it is replaced at once. */
static bool replace_file(const char *path, struct span text, struct error *error)
{
    AUTO_FREE char *real = path_resolve(path);
    struct stat status;
    if (stat(real, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error, "%s is no regular file", path);
    AUTO_FREE char *temporary = format("%s.XXXXXX", real);
    AUTO_CLOSE int fd = mkstemp(temporary);
    if (fd < 0)
        return FAIL(error, "cannot write %s: %m", path);
    if (write_all(fd, text) && fchmod(fd, 0644) == 0 && fsync(fd) == 0 &&
        rename(temporary, real) == 0)
        return true;
    error_set(error, false, "cannot write %s: %m", path);
    unlink(temporary);
    return false;
}

bool catalog_warnings(const struct settings *settings, char **words, struct error *error)
{
    const char *path = NULL;
    if (!cli_parse(&(struct cli_syntax){"catalog", NULL, &path, 1}, words, error))
        return false;
    if (!path)
        return FAIL_USAGE(error,
                          "name the file that Lmod's hook reads; see 'libcensus catalog --help'");
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db || !db_execute(db, sql_begin_report, NULL, error))
        return false;
    AUTO(db_result_release) PGresult *rows = db_query(db, sql_module_warnings, NULL, error);
    if (!rows)
        return false;
    AUTO(buffer_release) struct buffer text = {0};
    buffer_open(&text);
    for (int row = 0; row < PQntuples(rows); row++) {
        fprintf(text.stream, "%s\t", PQgetvalue(rows, row, 0));
        text_print_visible(text.stream, span_of(PQgetvalue(rows, row, 1)));
        fputc('\n', text.stream);
    }
    if (!replace_file(path, buffer_span(&text), error))
        return false;
    printf("Warnings for modules: %d.\n", PQntuples(rows));
    return true;
}
