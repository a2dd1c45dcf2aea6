/* The action add of `libcensus trace`. */
#include <string.h>

#include "linkstamp/base/json.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/cli/trace.h"
#include "schema/libcensus/trace/manifest.h"
#include "schema/libcensus/trace/read.h"
#include "schema/libcensus/trace/store.h"
#include "schema/sql/sql.h"

enum {
    TEXT_SIZE_MAX = 64 << 10
};

static void print_outcome(const json_t *added)
{
    trace_say("Trace %lld %s. %s", json_number_in(added, "trace_id"),
              json_true_in(added, "is_new") ? "is added" : "was there already, and is updated",
              json_member(added, "tie").data);
}

/* What was added stays what is verified, so the same trace with other files is refused. */
static bool inherit(json_t *trace, const json_t *known, struct error *error)
{
    bool is_same_place = span_equals(json_member(trace, "path"), json_member(known, "path"));
    const char *changed = manifest_inherit(json_object_get(trace, "files"),
                                           json_object_get(known, "files"), is_same_place);
    if (changed)
        return FAIL(error,
                    "this is trace %lld, but its file %s has changed; to add it as it is "
                    "now, remove that trace first",
                    json_number_in(known, "trace_id"), changed);
    return true;
}

/* A copy that the database has refused goes again. One whose fate is unknown stays. */
static bool store(const struct settings *settings, PGconn *db, json_t *trace, bool is_copied,
                  struct error *error)
{
    json_auto_t *known = trace_call(db, sql_known_trace, json_object_get(trace, "files"), error);
    AUTO_FREE char *old_copy = NULL;
    if (!known || !inherit(trace, known, error) ||
        !store_find_copy(settings, known, &old_copy, error))
        return false;
    json_object_set_new(trace, "keeps_copy", json_boolean(old_copy));
    AUTO(strings_release) struct strings findings = {0};
    if (old_copy && is_copied)
        manifest_check(json_member(known, "path").data, json_object_get(known, "files"), false,
                       &findings);
    is_copied &= !old_copy || findings.count;
    AUTO_FREE char *copy = is_copied ? store_add(settings, trace, error) : NULL;
    if (is_copied && !copy)
        return false;
    json_auto_t *added = trace_call(db, sql_add_trace, trace, error);
    if (!added) {
        /* If the connection is lost, the row may have been stored all the same. */
        if (copy && PQstatus(db) == CONNECTION_OK)
            remove_tree(copy);
        return false;
    }
    if (copy && old_copy)
        remove_tree(old_copy);
    print_outcome(added);
    return !copy || store_open_to_others(copy, json_true_in(known, "is_shared"), error);
}

bool trace_add(const struct settings *settings, char **words, struct error *error)
{
    static const char *const keys[] = {"job_id", "run_id", "note", "licence"};
    const char *texts[COUNT_OF(keys)] = {NULL};
    const char *path = NULL;
    bool with_statistics = false;
    bool is_copied = false;
    AUTO(strings_release) struct strings tags = {0};
    const struct cli_option options[] = {OPTION_VALUE("--job", &texts[0]),
                                         OPTION_VALUE("--run", &texts[1]),
                                         OPTION_VALUE("--note", &texts[2]),
                                         OPTION_VALUE("--licence", &texts[3]),
                                         OPTION_VALUE("--license", &texts[3]),
                                         OPTION_FLAG("--statistics", &with_statistics),
                                         OPTION_FLAG("--copy", &is_copied),
                                         OPTION_VALUES("--tag", &tags),
                                         {0}};
    if (!cli_parse(&(struct cli_syntax){"trace", options, &path, 1}, words, error))
        return false;
    if (!path)
        return FAIL_USAGE(error,
                          "name the trace, as in: libcensus trace add scorep-run/traces.otf2");
    if (texts[0] && !texts[0][strspn(texts[0], " \t")])
        return FAIL_USAGE(error, "--job is empty; give the job's id, or leave it out");
    AUTO_FREE char *anchor = manifest_find_anchor(path, error);
    if (!anchor)
        return false;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db || !db_execute(db, sql_check_traces, NULL, error))
        return false;
    json_auto_t *trace = trace_read(anchor, with_statistics, with_statistics || is_copied, error);
    if (!trace)
        return false;
    json_object_set_new(trace, "tags", trace_values(&tags, true));
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (span_of(texts[i]).size > TEXT_SIZE_MAX)
            return FAIL_USAGE(error, "%s is longer than the limit of 64 KiB", options[i].name);
        if (texts[i])
            json_object_set_new(trace, keys[i],
                                *texts[i] ? json_bytes(span_of(texts[i])) : json_string(""));
    }
    return store(settings, db, trace, is_copied, error);
}
