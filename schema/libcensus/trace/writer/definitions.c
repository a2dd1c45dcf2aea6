#include "schema/libcensus/trace/writer/definitions.h"

#include <inttypes.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "linkstamp/base/digest.h"

enum {
    ROOT_NODE = 0,
    POSIX_PARADIGM = 0,
    RANKS_GROUP = 0,
};

/* Each value in the maps begins with its number. */
struct string {
    uint32_t number;
    char text[];
};

struct region {
    uint32_t number;
    OTF2_StringRef name;
    OTF2_StringRef file;
    uint32_t line;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
};

struct file {
    uint32_t number;
    OTF2_StringRef path;
};

struct communicator {
    uint32_t number;
    OTF2_StringRef name;
    uint32_t world_start;
    const json_t *runs;
};

static void *numbered(struct map *map, struct span key, size_t size, bool *is_new)
{
    uint32_t *number = map_get(map, key, size, is_new);
    if (*is_new)
        *number = (uint32_t)map->count - 1;
    return number;
}

OTF2_StringRef define_string(struct definitions *definitions, const char *text)
{
    bool is_new;
    struct string *string =
        numbered(&definitions->strings, span_of(text), sizeof *string + strlen(text) + 1, &is_new);
    span_copy(string->text, span_of(text));
    return string->number;
}

static OTF2_RegionRole role_of_mpi(const char *name)
{
    static const struct {
        const char *patterns;
        OTF2_RegionRole role;
    } roles[] = {
        {"MPI_File_*", OTF2_REGION_ROLE_FILE_IO},
        {"*arrier", OTF2_REGION_ROLE_BARRIER},
        {"*_Allg* *_Allr* *_Allt* *_Iall* *educe_scatter*", OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"*cast *catter *catterv", OTF2_REGION_ROLE_COLL_ONE2ALL},
        {"*ather *atherv *educe", OTF2_REGION_ROLE_COLL_ALL2ONE},
        {"*Scan *scan", OTF2_REGION_ROLE_COLL_OTHER},
        {"*Send* *send* *Recv* *recv* *_Wait* *_Test* *robe *_Start*",
         OTF2_REGION_ROLE_POINT2POINT},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (pattern_list_matches(span_of(roles[i].patterns), span_of(name)))
            return roles[i].role;
    return OTF2_REGION_ROLE_FUNCTION;
}

OTF2_RegionRef define_region(struct definitions *definitions, const char *name, int kind,
                             const json_t *place)
{
    static const struct region by_kind[] = {
        [NAME_FUNCTION] = {.role = OTF2_REGION_ROLE_WRAPPER, .paradigm = OTF2_PARADIGM_NONE},
        [NAME_MPI] = {.paradigm = OTF2_PARADIGM_MPI},
        [NAME_IO] = {.role = OTF2_REGION_ROLE_FILE_IO, .paradigm = OTF2_PARADIGM_NONE},
        [NAME_REGION] = {.role = OTF2_REGION_ROLE_CODE, .paradigm = OTF2_PARADIGM_USER},
        [NAME_ROUTINE] = {.role = OTF2_REGION_ROLE_FUNCTION, .paradigm = OTF2_PARADIGM_COMPILER},
        [NAME_POINT] = {.role = OTF2_REGION_ROLE_CODE, .paradigm = OTF2_PARADIGM_USER},
        [KIND_OF_MARK] = {.role = OTF2_REGION_ROLE_ARTIFICIAL,
                          .paradigm = OTF2_PARADIGM_MEASUREMENT_SYSTEM},
    };
    const char *file = json_text_in(place, "file");
    uint32_t line = (uint32_t)json_number_in(place, "line");
    struct digest key = DIGEST(span_of(name), BYTES_OF(kind), span_of(file), BYTES_OF(line));
    bool is_new;
    struct region *region = numbered(&definitions->regions, BYTES_OF(key), sizeof *region, &is_new);
    if (is_new)
        *region = (struct region){region->number,
                                  define_string(definitions, name),
                                  *file ? define_string(definitions, file) : OTF2_UNDEFINED_STRING,
                                  line,
                                  kind == NAME_MPI ? role_of_mpi(name) : by_kind[kind].role,
                                  by_kind[kind].paradigm};
    return region->number;
}

OTF2_IoHandleRef define_file(struct definitions *definitions, const char *path)
{
    bool is_new;
    struct file *file = numbered(&definitions->files, span_of(path), sizeof *file, &is_new);
    file->path = define_string(definitions, path);
    return file->number;
}

static json_int_t run_part(const json_t *runs, size_t run, size_t part)
{
    return json_integer_value(json_array_get(json_array_get(runs, run), part));
}

OTF2_CommRef define_communicator(struct definitions *definitions, const struct process *process,
                                 const json_t *runs)
{
    json_int_t size = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        if (run_part(runs, i, 0) < 0)
            return OTF2_UNDEFINED_COMM;
        size += run_part(runs, i, 1);
    }
    if (!size)
        return OTF2_UNDEFINED_COMM;
    AUTO_FREE char *members = must(json_dumps(runs, JSON_COMPACT));
    struct digest key = DIGEST(BYTES_OF(process->world_start), span_of(members));
    bool is_new;
    struct communicator *found =
        numbered(&definitions->communicators, BYTES_OF(key), sizeof *found, &is_new);
    bool is_world = json_array_size(runs) == 1 && size == process->world_size;
    AUTO_FREE char *name =
        is_world ? format("MPI_COMM_WORLD") : format("communicator %u", found->number);
    *found = (struct communicator){found->number, define_string(definitions, name),
                                   process->world_start, runs};
    return found->number;
}

/* A string must be written before its first use. */
struct output {
    struct definitions *definitions;
    OTF2_GlobalDefWriter *writer;
    size_t strings_written;
};

static OTF2_StringRef written(struct output *output, const char *text)
{
    OTF2_StringRef reference = define_string(output->definitions, text);
    const struct map *strings = &output->definitions->strings;
    for (; output->strings_written < strings->count; output->strings_written++) {
        const struct string *string = strings->values[output->strings_written];
        OTF2_GlobalDefWriter_WriteString(output->writer, string->number, string->text);
    }
    return reference;
}

static char *name_of_process(const struct process *process)
{
    if (process->world_size)
        return format("MPI Rank %" PRId64, process->rank);
    return format("%s %lld", basename(json_text_in(process->report, "program")),
                  json_number_in(process->report, "pid"));
}

static void write_system(struct output *output, const struct layout *layout)
{
    OTF2_GlobalDefWriter *writer = output->writer;
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, ROOT_NODE, written(output, "Linux"),
                                             written(output, "machine"),
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < layout->node_count; i++)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, i + 1,
                                                 written(output, layout->nodes[i].name),
                                                 written(output, "node"), ROOT_NODE);
    for (uint32_t i = 0; i < layout->process_count; i++) {
        AUTO_FREE char *name = name_of_process(&layout->processes[i]);
        OTF2_GlobalDefWriter_WriteLocationGroup(
            writer, i, written(output, name), OTF2_LOCATION_GROUP_TYPE_PROCESS,
            layout->processes[i].node + 1, OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (size_t i = 0; i < layout->location_count; i++) {
        const struct location *location = &layout->locations[i];
        AUTO_FREE char *name = format("Thread %u", location->place - 1);
        OTF2_GlobalDefWriter_WriteLocation(writer, i, written(output, name),
                                           OTF2_LOCATION_TYPE_CPU_THREAD, location->events,
                                           location->process);
    }
}

static void write_mpi(struct output *output, size_t ranks)
{
    OTF2_GlobalDefWriter *writer = output->writer;
    OTF2_StringRef none = written(output, "");
    AUTO_FREE uint64_t *members = must(calloc(ranks, sizeof *members));
    for (size_t i = 0; i < ranks; i++)
        members[i] = i;
    OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_MPI, written(output, "MPI"),
                                       OTF2_PARADIGM_CLASS_PROCESS);
    OTF2_GlobalDefWriter_WriteGroup(writer, RANKS_GROUP, none, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, (uint32_t)ranks,
                                    members);
    for (uint32_t i = 0; i < output->definitions->communicators.count; i++) {
        const struct communicator *communicator = output->definitions->communicators.values[i];
        uint32_t size = 0;
        for (size_t run = 0; run < json_array_size(communicator->runs); run++)
            for (json_int_t step = 0; step < run_part(communicator->runs, run, 1) && size < ranks;
                 step++)
                members[size++] = communicator->world_start +
                                  (uint64_t)(run_part(communicator->runs, run, 0) + step);
        OTF2_GlobalDefWriter_WriteGroup(writer, i + 1, none, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, size, members);
        OTF2_GlobalDefWriter_WriteComm(writer, i, communicator->name, i + 1, OTF2_UNDEFINED_COMM,
                                       OTF2_COMM_FLAG_NONE);
    }
}

/* Opening and closing are not traced, so each file has one handle, which is open throughout. */
static void write_files(struct output *output)
{
    OTF2_GlobalDefWriter *writer = output->writer;
    OTF2_GlobalDefWriter_WriteIoParadigm(
        writer, POSIX_PARADIGM, written(output, "POSIX"), written(output, "POSIX I/O"),
        OTF2_IO_PARADIGM_CLASS_SERIAL, OTF2_IO_PARADIGM_FLAG_OS, 0, NULL, NULL, NULL);
    for (uint32_t i = 0; i < output->definitions->files.count; i++) {
        const struct file *file = output->definitions->files.values[i];
        OTF2_GlobalDefWriter_WriteIoRegularFile(writer, i, file->path, ROOT_NODE);
        OTF2_GlobalDefWriter_WriteIoHandle(writer, i, file->path, i, POSIX_PARADIGM,
                                           OTF2_IO_HANDLE_FLAG_PRE_CREATED, OTF2_UNDEFINED_COMM,
                                           OTF2_UNDEFINED_IO_HANDLE);
        OTF2_GlobalDefWriter_WriteIoPreCreatedHandleState(writer, i, OTF2_IO_ACCESS_MODE_READ_WRITE,
                                                          OTF2_IO_STATUS_FLAG_NONE);
    }
}

static void write_counters(struct output *output, const json_t *counters)
{
    OTF2_MetricMemberRef members[TIMING_COUNTERS_MAX];
    uint8_t count = (uint8_t)json_array_size(counters);
    for (uint8_t i = 0; i < count; i++) {
        const char *name = json_text_in(json_array_get(counters, i), "name");
        members[i] = i;
        OTF2_GlobalDefWriter_WriteMetricMember(
            output->writer, i, written(output, name), written(output, ""), OTF2_METRIC_TYPE_OTHER,
            OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0,
            written(output, strstr(name, "-clock") ? "ns" : "#"));
    }
    OTF2_GlobalDefWriter_WriteMetricClass(output->writer, COUNTERS_METRIC, count, members,
                                          OTF2_METRIC_SYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
}

void definitions_write(struct definitions *definitions, OTF2_GlobalDefWriter *writer,
                       const struct layout *layout, const json_t *counters, uint64_t length)
{
    struct output output = {definitions, writer, 0};
    OTF2_GlobalDefWriter_WriteClockProperties(writer, NANOSECONDS_PER_SECOND, 0, length,
                                              layout->started);
    OTF2_StringRef none = written(&output, "");
    write_system(&output, layout);
    for (size_t i = 0; i < definitions->regions.count; i++) {
        const struct region *region = definitions->regions.values[i];
        OTF2_GlobalDefWriter_WriteRegion(writer, region->number, region->name, region->name, none,
                                         region->role, region->paradigm, OTF2_REGION_FLAG_NONE,
                                         region->file, region->line, region->line);
    }
    if (layout->rank_count)
        write_mpi(&output, layout->rank_count);
    if (definitions->files.count)
        write_files(&output);
    if (json_array_size(counters))
        write_counters(&output, counters);
}
