/*
 * The actions of `libcensus trace` on a trace's files and readers: get, verify, share and
 * remove.
 */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/cli/trace.h"
#include "schema/libcensus/trace/manifest.h"
#include "schema/libcensus/trace/store.h"
#include "schema/sql/sql.h"

enum {
    FINDINGS_SHOWN_MAX = 10,
    FOLDER_MODE = 0777,
};

static json_t *ask_about(PGconn *db, const char *sql, const char *number, struct error *error)
{
    json_auto_t *id = json_integer(strtol(number, NULL, 10));
    return trace_call(db, sql, id, error);
}

/* A program that reads it needs the very bytes. */
static bool print_path(const char *path)
{
    if (isatty(STDOUT_FILENO))
        trace_say("%s", path);
    else
        puts(path);
    return true;
}

/* With `is_needed`, there must be one. */
static bool check_numbers(const char *const *numbers, bool is_needed, struct error *error)
{
    for (; *numbers || is_needed; numbers++, is_needed = false)
        if (!trace_check_number(*numbers, error))
            return false;
    return true;
}

json_t *trace_use(const struct settings *settings, const char *number, struct error *error)
{
    if (!trace_check_number(number, error))
        return NULL;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    json_auto_t *trace = db ? ask_about(db, sql_use_trace, number, error) : NULL;
    if (!trace || access(json_member(trace, "path").data, R_OK) == 0)
        return TAKE(trace);
    error_set(error, false, "cannot read %s: %m; %s", json_member(trace, "path").data,
              errno == EACCES ? "its owner must let you read its files"
                              : "if it has moved, its owner can add it again");
    return NULL;
}

bool trace_get(const struct settings *settings, char **words, struct error *error)
{
    const char *operands[2] = {NULL, NULL};
    if (!cli_parse(&(struct cli_syntax){"trace", NULL, operands, 2}, words, error))
        return false;
    json_auto_t *trace = trace_use(settings, operands[0], error);
    if (!trace)
        return false;
    struct span anchor = json_member(trace, "path");
    const json_t *files = json_object_get(trace, "files");
    if (!operands[1])
        return print_path(anchor.data);
    AUTO(strings_release) struct strings findings = {0};
    manifest_check(anchor.data, files, false, &findings);
    if (findings.count)
        return FAIL(error, "%s; see 'libcensus trace verify %s'", findings.items[0], operands[0]);
    mkdir(operands[1], FOLDER_MODE);
    AUTO_FREE char *folder = path_resolve(operands[1]);
    if (!manifest_copy(anchor.data, files, folder, error))
        return false;
    AUTO_FREE char *copy = format("%s/%s", folder, span_basename(anchor).data);
    return print_path(copy);
}

static bool is_intact(const char *number, const json_t *trace)
{
    const char *anchor = json_member(trace, "path").data;
    AUTO(strings_release) struct strings findings = {0};
    manifest_check(anchor, json_object_get(trace, "files"), true, &findings);
    if (findings.count)
        trace_say("Trace %s, %s:", number, anchor);
    for (size_t i = 0; i < findings.count && i < FINDINGS_SHOWN_MAX; i++)
        trace_say("  %s", findings.items[i]);
    if (findings.count > FINDINGS_SHOWN_MAX)
        trace_say("  and %zu more files", findings.count - FINDINGS_SHOWN_MAX);
    return !findings.count;
}

bool trace_verify(const struct settings *settings, char **words, struct error *error)
{
    size_t room;
    AUTO_FREE const char **numbers = cli_operand_room(words, &room);
    if (!cli_parse(&(struct cli_syntax){"trace", NULL, numbers, room}, words, error) ||
        !check_numbers(numbers, false, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    AUTO(db_result_release) PGresult *own = db ? db_query(db, sql_own_traces, NULL, error) : NULL;
    int count = 0;
    int damaged = 0;
    for (; own && (*numbers ? numbers[count] != NULL : count < PQntuples(own)); count++) {
        const char *number = *numbers ? numbers[count] : PQgetvalue(own, count, 0);
        json_auto_t *trace = ask_about(db, sql_trace_files, number, error);
        if (!trace)
            return false;
        damaged += !is_intact(number, trace);
    }
    if (own && !damaged)
        trace_say("Checked %d trace%s, and found nothing missing or changed.", count,
                  count == 1 ? "" : "s");
    if (!own)
        return false;
    if (damaged)
        return FAIL(error, "missing or changed: %d of %d traces", damaged, count);
    return true;
}

bool trace_share(const struct settings *settings, char **words, struct error *error)
{
    bool is_everyone = false;
    bool is_revoked = false;
    size_t room;
    AUTO_FREE const char **operands = cli_operand_room(words, &room);
    const struct cli_option options[] = {
        OPTION_FLAG("--everyone", &is_everyone), OPTION_FLAG("--revoke", &is_revoked), {0}};
    if (!cli_parse(&(struct cli_syntax){"trace", options, operands, room}, words, error) ||
        !trace_check_number(operands[0], error))
        return false;
    if (!operands[1] && !is_everyone && !is_revoked)
        return FAIL_USAGE(error,
                          "name users or give --everyone, as in: libcensus trace share 7 alice");
    json_auto_t *change =
        must(json_pack("{s:i, s:[], s:b, s:b}", "trace_id", (int)strtol(operands[0], NULL, 10),
                       "users", "everyone", is_everyone, "revoke", is_revoked));
    for (const char **user = operands + 1; *user; user++)
        for (struct span rest = span_of(*user), name; pattern_next(&rest, &name);)
            json_array_append_new(json_object_get(change, "users"), json_bytes(name));
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    json_auto_t *before = db ? ask_about(db, sql_own_trace, operands[0], error) : NULL;
    AUTO_FREE char *folder = NULL;
    if (!before || !store_find_copy(settings, before, &folder, error))
        return false;
    json_auto_t *trace = trace_call(db, sql_share_trace, change, error);
    if (!trace)
        return false;
    bool is_shared = json_true_in(trace, "is_shared");
    trace_say("Trace %s is %s.%s", operands[0], json_member(trace, "readers").data,
              is_shared && !folder ? " To fetch it, they must also be able to read its files."
                                   : "");
    return !folder || store_open_to_others(folder, is_shared, error);
}

enum step {
    CHECK,
    PROPOSE,
    REMOVE
};

/* The files go first, so that a failure leaves a row that tells of them. */
static bool remove_one(const struct settings *settings, PGconn *db, const char *number,
                       enum step step, struct error *error)
{
    json_auto_t *trace = ask_about(db, sql_own_trace, number, error);
    AUTO_FREE char *folder = NULL;
    if (!trace || !store_find_copy(settings, trace, &folder, error))
        return false;
    if (step == PROPOSE)
        trace_say("This would remove trace %s, %s, and %s.", number,
                  json_member(trace, "path").data,
                  folder ? "delete that copy in the store" : "leave its files where they are");
    if (step != REMOVE)
        return true;
    if (folder)
        remove_tree(folder);
    if (folder && access(folder, F_OK) == 0)
        return FAIL(error,
                    "cannot delete %s, so trace %s stays; remove it as the owner of that folder",
                    folder, number);
    json_auto_t *removed = ask_about(db, sql_remove_trace, number, error);
    if (removed)
        trace_say("Trace %s is removed, %s.", number,
                  folder ? "with its copy in the store" : "and its files stay");
    return removed != NULL;
}

bool trace_remove(const struct settings *settings, char **words, struct error *error)
{
    bool is_agreed = false;
    size_t room;
    AUTO_FREE const char **numbers = cli_operand_room(words, &room);
    const struct cli_option options[] = {OPTION_FLAG("--yes", &is_agreed), {0}};
    if (!cli_parse(&(struct cli_syntax){"trace", options, numbers, room}, words, error) ||
        !check_numbers(numbers, true, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    bool goes_on = db != NULL;
    for (const char **number = numbers; goes_on && *number; number++)
        goes_on = remove_one(settings, db, *number, is_agreed ? CHECK : PROPOSE, error);
    is_agreed = goes_on && (is_agreed || cli_confirm());
    for (const char **number = numbers; goes_on && is_agreed && *number; number++)
        goes_on = remove_one(settings, db, *number, REMOVE, error);
    return goes_on;
}
