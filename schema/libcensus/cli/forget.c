/* The action forget of `libcensus db`. It says what it would do, before it does. */
#include <pwd.h>
#include <string.h>

#include "linkstamp/base/text.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/db/migrate.h"
#include "schema/libcensus/db/removal.h"
#include "schema/libcensus/db/shards.h"
#include "schema/libcensus/db/steps.h"
#include "schema/sql/sql.h"

struct request {
    char *name;
    char *home;
    char *directories; /* that the operator has chosen; else empty */
    bool is_agreed;

    char *clues;  /* a JSON array, with an entry for each server */
    char *person; /* the JSON object that follows from those */
    struct buffer plan;
    bool has_changes;
};

static void request_release(struct request *request)
{
    free(request->name);
    free(request->home);
    free(request->directories);
    free(request->clues);
    free(request->person);
    buffer_release(&request->plan);
}

static bool gather_clues(PGconn *db, const char *shard, void *context, struct error *error)
{
    (void)shard;
    struct request *request = context;
    char *more = db_value(db, sql_add_clues,
                          DB_PARAMETERS(request->clues, request->name, request->home), error);
    if (!more)
        return false;
    free(request->clues);
    request->clues = more;
    return true;
}

/*
 * Each server may know what tells a directory of theirs from one of the site's, so all must
 * answer.
 */
static bool identify(PGconn *db, struct request *request, struct error *error)
{
    AUTO_FREE char *salt = db_secret(error);
    if (!salt || !servers_visit(db, gather_clues, request, error))
        return false;
    request->person =
        db_value(db, sql_identify,
                 DB_PARAMETERS(request->name, request->clues, request->directories, salt), error);
    return request->person != NULL;
}

static void print_lines(FILE *stream, const PGresult *lines, int column)
{
    for (int row = 0; row < PQntuples(lines); row++) {
        text_print_visible(stream, span_of(PQgetvalue(lines, row, column)));
        fputc('\n', stream);
    }
}

static bool add_to_plan(PGconn *db, const char *shard, void *context, struct error *error)
{
    struct request *request = context;
    AUTO_FREE char *who = db_value(db, sql_know_person, DB_PARAMETERS(request->person), error);
    AUTO(db_result_release)
    PGresult *changes = who ? db_query(db, sql_plan_forget, DB_PARAMETERS(who), error) : NULL;
    AUTO(db_result_release)
    PGresult *left = changes ? db_query(db, sql_left_by_forget, DB_PARAMETERS(who), error) : NULL;
    if (!left)
        return false;
    FILE *plan = request->plan.stream;
    fprintf(plan, "This %s from %s %s:%s\n", request->is_agreed ? "removes" : "would remove",
            shard ? "shard" : "database", shard ? shard : PQdb(db),
            PQntuples(changes) ? "" : " nothing.");
    print_lines(plan, changes, 0);
    print_lines(plan, left, 0);
    request->has_changes |= PQntuples(changes) > 0;
    return true;
}

static bool forget_on_shard(PGconn *db, const char *shard, void *context, struct error *error)
{
    (void)shard;
    const char *person = context;
    if (!removal_begin_forgetting(db, person, error))
        return false;
    if (!removal_forget(db, person, error))
        return false;
    return removal_end_forgetting(db, person, error);
}

/* The head's note stays until every shard is done, so that all give the same pseudonym. */
static bool forget(PGconn *db, char *person, struct error *error)
{
    if (!removal_begin_forgetting(db, person, error))
        return false;
    if (!removal_forget(db, person, error))
        return false;
    if (!shards_visit(db, forget_on_shard, person, error))
        return false;
    return removal_end_forgetting(db, person, error);
}

static bool parse(char **words, struct request *request, struct error *error)
{
    const char *name = "";
    const char *directories = "";
    const char *wait = NULL;
    const struct cli_option options[] = {OPTION_VALUE("--directories", &directories),
                                         OPTION_VALUE("--wait", &wait),
                                         OPTION_FLAG("--yes", &request->is_agreed),
                                         {0}};
    if (!cli_parse(&(struct cli_syntax){"db", options, &name, 1}, words, error) ||
        !steps_set_wait(wait, error))
        return false;
    if (!*name || strchr(name, '/'))
        return FAIL_USAGE(error, "name the user, as in: libcensus db forget alice");
    const struct passwd *account = getpwnam(name);
    request->name = text_from_bytes(span_of(name));
    request->home = text_from_bytes(span_of(account ? account->pw_dir : ""));
    request->directories = text_from_bytes(span_of(directories));
    return true;
}

bool db_forget(const struct settings *settings, char **words, struct error *error)
{
    enum {
        PSEUDONYM,
        IS_BEGUN,
        LINE
    };
    AUTO(request_release) struct request request = {.clues = must(strdup("[]"))};
    buffer_open(&request.plan);
    if (!parse(words, &request, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db || !identify(db, &request, error) || !servers_visit(db, add_to_plan, &request, error))
        return false;
    AUTO(db_result_release)
    PGresult *person = db_query(db, sql_describe_person, DB_PARAMETERS(request.person), error);
    if (!person)
        return false;
    if (!request.has_changes && *PQgetvalue(person, 0, IS_BEGUN) != 't')
        return FAIL(error, "database %s holds nothing of a user '%s'", PQdb(db), request.name);

    print_lines(stdout, person, LINE);
    printf("%sThe totals of runs in reports stay.\n", buffer_span(&request.plan).data);
    if (!request.is_agreed && !cli_confirm())
        return true;
    fflush(stdout);
    if (!forget(db, request.person, error))
        return false;
    printf("Done. Their totals now stand under %s.\n", PQgetvalue(person, 0, PSEUDONYM));
    return true;
}
