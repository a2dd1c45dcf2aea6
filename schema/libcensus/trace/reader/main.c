/*
 * Prints what an OTF2 trace holds as a JSON object, or one with only "error". It is a program of
 * its own, since the library may crash on a damaged file, and so that `libcensus` does not need it.
 *
 * usage: trace-reader ANCHOR [statistics | timeline]
 */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "linkstamp/base/json.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/trace/otf2/complaint.h"
#include "schema/libcensus/trace/reader/events.h"

#define LAST_BYTES "\2\1" /* the marks for the end of the file, and of its last chunk */

enum {
    TREE_DEPTH_MAX = 32
};

/* Past a file's end, the library reads whatever its buffer holds. So this is checked first. */
static bool is_whole(const char *path, bool may_be_missing, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat file;
    char last[sizeof LAST_BYTES - 1];
    if (fd < 0 || fstat(fd, &file) != 0) {
        if (may_be_missing)
            return true;
        return FAIL(error, "cannot read %s, a part of the trace: %m", path);
    }
    if (pread(fd, last, sizeof last, file.st_size - (off_t)sizeof last) == sizeof last &&
        memcmp(last, LAST_BYTES, sizeof last) == 0)
        return true;
    return FAIL(error, "%s is cut short; the trace is unfinished, or was not copied whole", path);
}

static bool are_locations_whole(const struct archive *archive, struct span stem,
                                struct error *error)
{
    /* Without its own definitions a location's numbers would mean other regions. All have them, or
     * none. */
    AUTO_FREE char *missing = NULL;
    bool any_has_own = false;
    for (size_t i = 0; i < archive->location_count; i++) {
        const struct location *location = &archive->locations[i];
        AUTO_FREE char *events =
            format("%.*s/%" PRIu64 ".evt", SPAN_ARGUMENTS(stem), location->reference);
        AUTO_FREE char *own =
            format("%.*s/%" PRIu64 ".def", SPAN_ARGUMENTS(stem), location->reference);
        if (!is_whole(events, !location->events, error) || !is_whole(own, true, error))
            return false;
        if (access(own, F_OK) == 0)
            any_has_own = true;
        else if (!missing && location->events)
            missing = TAKE(own);
    }
    return !any_has_own || !missing || is_whole(missing, false, error);
}

/* As "machine::Linux/node::n1", from the root down. */
static char *path_of_node(const struct archive *archive, const struct tree_node *node)
{
    char *path = must(strdup(""));
    for (unsigned depth = 0; node && depth < TREE_DEPTH_MAX; depth++) {
        AUTO_FREE char *below = path;
        path = format("%s::%s%s%s", archive_string(archive, node->kind),
                      archive_string(archive, node->name), depth ? "/" : "", below);
        uint32_t parent = by_reference(&archive->node_of, node->parent);
        node = parent ? &archive->nodes[parent - 1] : NULL;
    }
    return path;
}

static void describe_tree(const struct archive *archive, json_t *trace)
{
    json_t *tree = must(json_array());
    json_int_t used = 0;
    for (size_t i = 0; i < archive->node_count; i++) {
        AUTO_FREE char *path = path_of_node(archive, &archive->nodes[i]);
        json_array_append_new(tree, json_bytes(span_of(path)));
        used += archive->nodes[i].has_process;
    }
    json_object_set_new(trace, "system_tree", tree);
    json_object_set_new(trace, "nodes", json_integer(used));
}

static void set_text(json_t *trace, const char *key, OTF2_Reader *reader,
                     OTF2_ErrorCode (*get)(OTF2_Reader *, char **))
{
    AUTO_FREE char *text = NULL;
    get(reader, &text);
    json_object_set_new(trace, key, json_bytes(span_of(text)));
}

static json_t *describe(const struct archive *archive)
{
    uint64_t events = 0;
    for (size_t i = 0; i < archive->location_count; i++)
        events += archive->locations[i].events;
    AUTO_FREE char *started_at = archive->started_at ? text_time(archive->started_at) : NULL;
    json_t *trace = must(json_pack(
        "{s:I, s:I, s:I, s:I, s:f, s:s?, s:o, s:o, s:o}", "locations",
        (json_int_t)archive->location_count, "processes", (json_int_t)archive->processes, "regions",
        (json_int_t)archive->regions, "events", (json_int_t)(events & INT64_MAX), "seconds",
        (double)archive->ticks / (double)archive->ticks_per_second, "started_at", started_at,
        "paradigms", json_strings(&archive->paradigms), "defined",
        json_strings(&archive->functions), "program",
        json_bytes(span_of(events_program(archive)))));
    describe_tree(archive, trace);
    set_text(trace, "creator", archive->reader, OTF2_Reader_GetCreator);
    set_text(trace, "description", archive->reader, OTF2_Reader_GetDescription);
    return trace;
}

static bool add_timeline(const struct archive *archive, json_t *trace, struct error *error)
{
    struct timeline timeline;
    timeline_prepare(&timeline, archive);
    bool is_read = events_summarize(archive, &timeline, trace, error);
    timeline_describe(&timeline, trace);
    return is_read;
}

static json_t *read_trace(struct archive *archive, const char *wanted, struct error *error)
{
    struct span stem = span_of(archive->anchor);
    stem = span_head(stem, stem.size - SPAN(".otf2").size);
    AUTO_FREE char *definitions = format("%.*s.def", SPAN_ARGUMENTS(stem));
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    if (!(archive->reader = archive_open(archive->anchor, error)) ||
        !is_whole(definitions, false, error) || !archive_read_definitions(archive, error))
        return NULL;
    OTF2_Reader_GetFileSubstrate(archive->reader, &substrate);
    if (substrate == OTF2_SUBSTRATE_POSIX && !are_locations_whole(archive, stem, error))
        return NULL;
    json_auto_t *trace = describe(archive);
    if (wanted && strcmp(wanted, "timeline") == 0)
        return add_timeline(archive, trace, error) ? TAKE(trace) : NULL;
    return !wanted || events_summarize(archive, NULL, trace, error) ? TAKE(trace) : NULL;
}

int main(int count, char **arguments)
{
    static struct archive archive; /* all of which ends with the process */
    struct error error = {.text = "usage: trace-reader ANCHOR [statistics | timeline]"};
    complaints_keep();
    archive.anchor = arguments[count > 0];
    json_t *trace = count > 1 ? read_trace(&archive, arguments[2], &error) : NULL;
    if (!trace)
        trace = json_pack("{s:o}", "error", json_bytes(span_of(error.text)));
    bool is_written = json_dumpf(trace, stdout, JSON_COMPACT) == 0 && fflush(stdout) == 0;
    _exit(is_written ? EXIT_SUCCESS : EXIT_FAILURE);
}
