/*
 * Turns the events that recorders have left in a directory into an OTF2 archive there. It prints
 * where that ends early, or else its error.
 *
 * usage: trace-writer DIRECTORY
 */
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "audit/base/sys.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/version.h"
#include "schema/libcensus/trace/otf2/complaint.h"
#include "schema/libcensus/trace/writer/events.h"

enum {
    EVENTS_CHUNK_SIZE = OTF2_CHUNK_SIZE_MIN,
    BYTES_PER_MEMBER = 10, /* of a group, which must fit into one chunk */
};

struct work {
    const char *directory;
    char *events;
    json_t *plan;
    json_t *reports;
    struct layout layout;
    struct definitions definitions;
    uint64_t length;
    struct outcome first_early; /* of the locations that end early */
    size_t early_count;
};

// NOLINTBEGIN(misc-unused-parameters): the library sets the callbacks' types
#pragma GCC diagnostic ignored "-Wunused-parameter"

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final)
{
    return OTF2_FLUSH;
}

/* One at a time: when the library gets no second, it writes the first. */
static void *allocate_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location,
                            void **chunk, uint64_t size)
{
    if (*chunk)
        return NULL;
    *chunk = must(malloc(size));
    return *chunk;
}

static void free_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                       bool is_final)
{
    free(*chunk);
    *chunk = NULL;
}

// NOLINTEND(misc-unused-parameters)

static void remove_in(const char *directory, const char *name)
{
    AUTO_FREE char *path = format("%s/%s", directory, name);
    remove_tree(path);
}

static void remove_archive(const char *directory)
{
    remove_in(directory, "traces.otf2");
    remove_in(directory, "traces.def");
    remove_in(directory, "traces");
}

static OTF2_Archive *open_archive(const struct work *work)
{
    static const OTF2_FlushCallbacks flush = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {allocate_chunk, free_chunk};
    uint64_t definitions_chunk = OTF2_CHUNK_SIZE_MIN + BYTES_PER_MEMBER * work->layout.rank_count;
    OTF2_Archive *archive =
        OTF2_Archive_Open(work->directory, "traces", OTF2_FILEMODE_WRITE, EVENTS_CHUNK_SIZE,
                          definitions_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    AUTO_FREE char *creator = format("libcensus %s", libcensus_version);
    OTF2_Archive_SetCreator(archive, creator);
    return archive;
}

/* An event takes less room in the archive than in the recorder's file. */
static bool is_short_of_room(const struct work *work)
{
    struct statvfs disk;
    return statvfs(work->directory, &disk) == 0 &&
           disk.f_bavail * disk.f_frsize <
               work->layout.bytes + (uint64_t)json_number_in(work->plan, "margin");
}

static void write_locations(struct work *work, OTF2_Archive *archive)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    bool deletes = is_short_of_room(work);
    for (size_t i = 0; i < work->layout.location_count && !complaint_first(); i++) {
        struct location *location = &work->layout.locations[i];
        const json_t *key = process_trace(&work->layout.processes[location->process], "key");
        struct source source = {work->events,    json_string_value(key),
                                location->place, location->pieces,
                                deletes,         .room = limit.rlim_cur};
        source.deletes |=
            json_is_string(process_trace(&work->layout.processes[location->process], "problem"));
        OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, i);
        if (!writer)
            return;
        struct outcome outcome =
            events_write(writer, &source, &work->layout, location, &work->definitions);
        OTF2_EvtWriter_GetNumberOfEvents(writer, &location->events);
        OTF2_Archive_CloseEvtWriter(archive, writer);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, i));
        work->length = outcome.last > work->length ? outcome.last : work->length;
        if (outcome.cause && (!work->early_count++ || outcome.last < work->first_early.last))
            work->first_early = outcome;
    }
}

static char *describe_end(const struct work *work)
{
    if (!work->early_count)
        return format("%s", "");
    return format("the trace ends early on %zu of %zu threads, first at %.6f s: %s",
                  work->early_count, work->layout.location_count,
                  (double)work->first_early.last / NANOSECONDS_PER_SECOND, work->first_early.cause);
}

static bool write_archive(struct work *work, struct error *error)
{
    complaints_keep();
    OTF2_Archive *archive = open_archive(work);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    write_locations(work, archive);
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    definitions_write(&work->definitions, OTF2_Archive_GetGlobalDefWriter(archive), &work->layout,
                      json_object_get(work->plan, "counters"), work->length);
    AUTO_FREE char *end = describe_end(work);
    AUTO_FREE char *description =
        format("%s%s%s", end, *end ? "; " : "", json_text_in(work->plan, "command"));
    OTF2_Archive_SetDescription(archive, description);
    OTF2_Archive_Close(archive);
    const char *complaint = complaint_take();
    if (complaint) {
        remove_archive(work->directory);
        return FAIL(error, "%s; once that is mended, run 'libcensus trace finish' on it",
                    complaint);
    }
    puts(end);
    return true;
}

static bool finish(struct work *work, struct error *error)
{
    work->events = format("%s/" EVENTS_DIRECTORY, work->directory);
    AUTO_FREE char *run = format("%s/" RUN_LINK, work->events);
    work->plan = run_file_read(run, PLAN_FILE);
    if (!work->plan)
        return FAIL(error, "the directory of its run is gone, and with it the names; remove %s",
                    work->events);
    work->reports = run_reports_read(run, FINAL_SUFFIX);
    layout_make(&work->layout, work->reports, work->events);
    remove_in(work->events, BALLAST_FILE);
    remove_archive(work->directory); /* of a writer that was killed */
    bool is_written = work->layout.process_count && write_archive(work, error);
    if (is_written || !work->layout.process_count)
        remove_tree(work->events);
    return work->layout.process_count
               ? is_written
               : FAIL(error, "no process was recorded, or the run was killed in its first second");
}

int main(int count, char **arguments)
{
    static struct work work; /* all of which ends with the process */
    struct error error = {.text = "usage: trace-writer DIRECTORY"};
    signal(SIGXFSZ, SIG_IGN);
    work.directory = arguments[count > 0];
    if (count > 1 && finish(&work, &error))
        return EXIT_SUCCESS;
    puts(error.text);
    return EXIT_FAILURE;
}
