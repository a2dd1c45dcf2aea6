#include "schema/libcensus/estimate/mode_costs.h"

#include "audit/base/pattern.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/inspect/programs.h"
#include "schema/libcensus/util/table.h"

#define PROBED "f000,a.*" /* in probe/cost.c */

enum {
    SUBJECTS = 3, /* a call, a region and a point */
    OPTIONS_MAX = 3,
};

static const struct mode {
    const char *name;
    const char *options[OPTIONS_MAX + 1];
    bool needs_otf2;
} modes[] = {
    {"off", {"--standby=" PROBED}, false},
    {"counted", {"--regions", "--count=" PROBED}, false},
    {"timed", {"--time=" PROBED}, false},
    {"traced", {"--time=" PROBED, "--trace=trace"}, true},
};

static bool enter_folder(const void *folder)
{
    return chdir(folder) == 0;
}

/* With no mode, it runs untracked. What `libcensus run` writes stays in the folder. */
static bool run_probe(const char *probe, const struct mode *mode, const char *folder,
                      double *nanoseconds, struct error *error)
{
    AUTO(strings_release) struct strings words = {0};
    if (mode) {
        strings_add(&words, SPAN("/proc/self/exe"));
        strings_add(&words, SPAN("run"));
        for (const char *const *option = mode->options; *option; option++)
            strings_add(&words, span_of(*option));
    }
    strings_add(&words, span_of(probe));
    strings_add(&words, SPAN("modes"));
    AUTO_FREE char *state = format("XDG_STATE_HOME=%s", folder);
    char *environment[] = {state, NULL};
    AUTO_FREE char *output = NULL;
    int status = command_run(&(struct command){NULL, (const char *const *)words.items, environment,
                                               enter_folder, folder},
                             &output);
    char *rest = output;
    for (size_t subject = 0; subject < SUBJECTS; subject++)
        nanoseconds[subject] = strtod(rest, &rest);
    return (status == 0 && *rest == '\n') || FAIL(error, "cannot measure the cost of timing: %.*s",
                                                  SPAN_ARGUMENTS(pattern_trim(span_of(output))));
}

PGresult *mode_costs_measure(struct error *error)
{
    static const struct table_column columns[] = {{"mode", TYPE_TEXT},
                                                  {"call_ns", TYPE_DOUBLE},
                                                  {"region_ns", TYPE_DOUBLE},
                                                  {"point_ns", TYPE_DOUBLE}};
    AUTO_FREE char *recorder = recorder_find(error);
    AUTO_FREE char *installation = recorder ? installation_folder(error) : NULL;
    AUTO(scratch_remove) char *folder = installation ? scratch_create(error) : NULL;
    if (!folder)
        return NULL;
    AUTO_FREE char *probe = format("%s/estimate/cost", installation);
    AUTO_FREE char *writer = trace_writer_find(error);
    double plain[SUBJECTS];
    if (!run_probe(probe, NULL, folder, plain, error))
        return NULL;
    AUTO(db_result_release) PGresult *table = table_new(columns, COUNT_OF(columns));
    for (const struct mode *mode = modes; mode < modes + COUNT_OF(modes); mode++) {
        double measured[SUBJECTS];
        if (mode->needs_otf2 && !writer)
            continue;
        if (!run_probe(probe, mode, folder, measured, error))
            return NULL;
        struct table_row row = table_add_row(table);
        table_text_as_it_is(&row, mode->name);
        for (size_t i = 0; i < SUBJECTS; i++)
            table_decimal(&row, measured[i] > plain[i] ? measured[i] - plain[i] : 0, 0);
    }
    return TAKE(table);
}
