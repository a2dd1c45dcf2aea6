#include "schema/libcensus/cli/trace.h"

#include <stdarg.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/text.h"

bool trace_check_number(const char *word, struct error *error)
{
    uint64_t number;
    if (!word || !span_to_number(span_of(word), &number) || number > INT32_MAX)
        return FAIL_USAGE(error, "give a trace's number, which 'libcensus trace find' shows%s%s%s",
                          word ? ", and not '" : "", word ? word : "", word ? "'" : "");
    return true;
}

json_t *trace_call(PGconn *db, const char *sql, const json_t *parameter, struct error *error)
{
    AUTO_FREE char *text = must(json_dumps(parameter, JSON_COMPACT | JSON_ENCODE_ANY));
    AUTO_FREE char *answer = db_value(db, sql, DB_PARAMETERS(text), error);
    if (!answer)
        return NULL;
    return must(json_loads(*answer ? answer : "null", JSON_DECODE_ANY, NULL));
}

void trace_say(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO_FREE char *line = NULL;
    if (vasprintf(&line, pattern, arguments) < 0)
        on_out_of_memory();
    va_end(arguments);
    text_print_visible(stdout, span_of(line));
    putchar('\n');
}

static void add_values(json_t *values, struct span typed, bool is_list)
{
    size_t before = json_array_size(values);
    while (typed.size) {
        struct span value = pattern_trim(span_take_until(&typed, is_list ? ',' : '\0'));
        if (value.size)
            json_array_append_new(values, json_bytes(value));
    }
    if (json_array_size(values) == before) /* as from an unset variable; it matches nothing */
        json_array_append_new(values, json_string(""));
}

json_t *trace_values(const struct strings *typed, bool is_list)
{
    json_t *values = must(json_array());
    for (size_t i = 0; i < typed->count; i++)
        add_values(values, span_of(typed->items[i]), is_list);
    return values;
}

static bool run(char **words, struct error *error)
{
    static cli_action *const actions[] = {trace_add,   trace_find,   trace_show,
                                          trace_get,   trace_verify, trace_share,
                                          trace_stale, trace_remove, trace_finish};
    size_t action;
    if (!cli_choose(
            "action", *words,
            CHOICES("add", "find", "show", "get", "verify", "share", "stale", "remove", "finish"),
            &action, error))
        return false;
    AUTO(settings_release) struct settings settings;
    return settings_load(&settings, error) && actions[action](&settings, words + 1, error);
}

const struct subcommand command_trace = {
    "trace",
    "keep OTF2 traces, findable by what produced them",
    "usage: libcensus trace add PATH [--statistics] [--copy] [--job ID | --run ID]\n"
    "                           [--tag TAG]... [--note TEXT] [--licence TEXT]\n"
    "       libcensus trace find [WORD...] [FILTER...] [--facets] [--top N] [--format FORMAT]\n"
    "       libcensus trace show NUMBER... [--format FORMAT]\n"
    "       libcensus trace show NUMBER|PATH --html FILE\n"
    "       libcensus trace get NUMBER [FOLDER]\n"
    "       libcensus trace verify [NUMBER...]\n"
    "       libcensus trace share NUMBER [USER...] [--everyone] [--revoke]\n"
    "       libcensus trace stale [--user NAME] [--top N] [--format FORMAT]\n"
    "       libcensus trace remove NUMBER... [--yes]\n"
    "       libcensus trace finish DIRECTORY\n"
    "\n"
    "  add      take an anchor file, or its folder. Adding it again updates it\n"
    "  find     list the traces that have each word in their note, tags, program or path\n"
    "  show     describe a trace, or set several side by side\n"
    "  get      print the path of its anchor; with a folder, of a copy there\n"
    "  verify   find missing and changed files; by default in all your traces\n"
    "  share    let users, or everyone, see it. --revoke ends that; alone, for all\n"
    "  stale    rank by size, age and last use\n"
    "  remove   forget it, and delete its copy in the store. It asks first\n"
    "  finish   write the trace of a 'libcensus run --trace' that was itself killed\n"
    "\n"
    "  --statistics     read the events too: calls and time of each function, and the metrics\n"
    "  --copy           copy it into the site's store\n"
    "  --job ID         the job that wrote it; else it is tied by program, user and time\n"
    "  --html FILE      draw its timeline and profile; a path needs no database\n"
    "  --facets         show how to narrow further, in place of the traces\n"
    "  --format FORMAT  table (the default), csv or json\n"
    "\n"
    "The filters may be repeated, and all must hold:\n"
    "  --paradigm NAME              such as MPI, OpenMP or CUDA\n"
    "  --locations N|LEAST..MOST    how many; an end of the range may be left out\n"
    "  --function PATTERN           one that was entered, or without statistics is defined\n"
    "  --package NAME[/VERSION]     one that its run used\n"
    "  --compiler NAME[/VERSION]    one that made its program\n"
    "  --tag TAG                    one of its tags\n"
    "  --user NAME                  its owner; of several, any\n",
    run,
};
