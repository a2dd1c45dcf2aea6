#include "schema/libcensus/trace/read.h"

#include <fcntl.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/trace/manifest.h"

enum {
    SETTINGS_SIZE_MAX = 1 << 20
};

static bool keep_stderr(const void *own)
{
    return *(const int *)own < 0 || dup2(*(const int *)own, STDERR_FILENO) >= 0;
}

static json_t *run_reader(const char *anchor, const char *wanted, struct error *error)
{
    AUTO_FREE char *folder = installation_folder(error);
    AUTO_FREE char *reader = folder ? format("%s/trace-reader", folder) : NULL;
    if (reader && access(reader, X_OK) != 0)
        error_set(error, false,
                  "this libcensus was built without OTF2; install libotf2-trace-dev, and build it "
                  "with -Dtraces=enabled");
    if (!reader || access(reader, X_OK) != 0)
        return NULL;
    AUTO_CLOSE int for_progress = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const char *arguments[] = {reader, anchor, wanted, NULL};
    AUTO_FREE char *output = NULL;
    int status =
        command_run(&(struct command){NULL, arguments, NULL, keep_stderr, &for_progress}, &output);
    json_auto_t *trace = status == 0 ? json_loads(output, 0, NULL) : NULL;
    if (!trace)
        error_set(error, false,
                  "the OTF2 library failed on %s, with status %d; it is most likely damaged",
                  anchor, status);
    else if (json_object_get(trace, "error"))
        error_set(error, false, "%s", json_member(trace, "error").data);
    else
        return TAKE(trace);
    return NULL;
}

/* Score-P's lines of NAME=value. A value that is one quoted word loses its quotes. */
static json_t *read_settings(const char *anchor)
{
    AUTO_FREE char *folder = path_directory(anchor);
    AUTO_FREE char *path = format("%s/scorep.cfg", folder);
    size_t size = 0;
    AUTO_FREE char *text = read_file(path, SETTINGS_SIZE_MAX, &size);
    json_t *settings = must(json_object());
    for (struct span rest = {text, text ? size : 0}; rest.size;) {
        struct span value = pattern_trim(span_take_until(&rest, '\n'));
        AUTO_FREE char *name = text_from_bytes(pattern_trim(span_take_until(&value, '=')));
        value = pattern_trim(value);
        struct span inside = span_skip(value, 1);
        if (span_starts_with(value, SPAN("'")) && span_index(inside, '\'') + 1 == inside.size)
            value = span_head(inside, inside.size - 1);
        if (span_starts_with(span_of(name), SPAN("SCOREP_")))
            json_object_set_new(settings, name, value.size ? json_bytes(value) : json_string(""));
    }
    return settings;
}

json_t *trace_read(const char *anchor, bool with_statistics, bool reads_whole, struct error *error)
{
    AUTO_FREE char *path = text_from_bytes(span_of(anchor));
    if (strcmp(path, anchor) != 0) {
        error_set(error, false, "%s is not a path in UTF-8; rename it", anchor);
        return NULL;
    }
    json_auto_t *files = manifest_make(anchor, reads_whole, error);
    json_t *trace = files ? run_reader(anchor, with_statistics ? "statistics" : NULL, error) : NULL;
    if (trace)
        json_object_update_new(trace, json_pack("{s:s, s:O, s:o}", "path", path, "files", files,
                                                "settings", read_settings(anchor)));
    return trace;
}

json_t *trace_read_timeline(const char *anchor, struct error *error)
{
    json_t *trace = run_reader(anchor, "timeline", error);
    if (trace)
        json_object_set_new(trace, "path", json_bytes(span_of(anchor)));
    return trace;
}
