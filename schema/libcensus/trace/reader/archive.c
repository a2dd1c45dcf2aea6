#include "schema/libcensus/trace/reader/archive.h"
#include "schema/libcensus/trace/otf2/complaint.h"

#include <string.h>

enum {
    REFERENCE_MAX = 16 << 20,
    LOCATIONS_MAX = 4 << 20,
};

/* The ways of working in parallel, as `otf2-print` names them but for letter case. */
static const char *const paradigm_names[] = {
    [OTF2_PARADIGM_OPENMP] = "OpenMP",
    [OTF2_PARADIGM_MPI] = "MPI",
    [OTF2_PARADIGM_CUDA] = "CUDA",
    [OTF2_PARADIGM_PTHREAD] = "Pthread",
    [OTF2_PARADIGM_HMPP] = "HMPP",
    [OTF2_PARADIGM_OMPSS] = "OmpSs",
    [OTF2_PARADIGM_GASPI] = "GASPI",
    [OTF2_PARADIGM_UPC] = "UPC",
    [OTF2_PARADIGM_SHMEM] = "SHMEM",
    [OTF2_PARADIGM_WINTHREAD] = "WinThread",
    [OTF2_PARADIGM_QTTHREAD] = "QtThread",
    [OTF2_PARADIGM_ACETHREAD] = "ACEThread",
    [OTF2_PARADIGM_TBBTHREAD] = "TBBThread",
    [OTF2_PARADIGM_OPENACC] = "OpenACC",
    [OTF2_PARADIGM_OPENCL] = "OpenCL",
    [OTF2_PARADIGM_MTAPI] = "MTAPI",
    [OTF2_PARADIGM_HIP] = "HIP",
    [OTF2_PARADIGM_KOKKOS] = "Kokkos",
};

// NOLINTBEGIN(misc-unused-parameters): the library sets the callbacks' types
#pragma GCC diagnostic ignored "-Wunused-parameter"

const char *archive_take_complaint(void)
{
    return complaint_first() ? complaint_take() : "it ends too early";
}

OTF2_Reader *archive_open(const char *anchor, struct error *error)
{
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    if (reader && OTF2_Reader_SetSerialCollectiveCallbacks(reader) == OTF2_SUCCESS)
        return reader;
    error_set(error, false, "%s is no OTF2 anchor file, or a damaged one: %s", anchor,
              archive_take_complaint());
    return NULL;
}

const char *archive_string(const struct archive *archive, OTF2_StringRef reference)
{
    uint32_t number = by_reference(&archive->string_of, reference);
    return number ? archive->strings.items[number - 1] : "";
}

static OTF2_CallbackCode define(struct archive *archive, struct by_reference *table,
                                uint32_t reference, size_t value)
{
    archive->is_past_limit |= reference >= REFERENCE_MAX;
    if (archive->is_past_limit)
        return OTF2_CALLBACK_INTERRUPT;
    while (table->count <= reference)
        *APPEND(table->values, table->count) = 0;
    table->values[reference] = (uint32_t)value;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_clock(void *context, uint64_t resolution, uint64_t offset,
                                  uint64_t length, uint64_t real_time)
{
    struct archive *archive = context;
    archive->ticks_per_second = resolution;
    archive->first_tick = offset;
    archive->ticks = length;
    archive->started_at = real_time == OTF2_UNDEFINED_TIMESTAMP ? 0 : real_time;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *context, OTF2_StringRef self, const char *text)
{
    struct archive *archive = context;
    strings_add(&archive->strings, span_of(text));
    return define(archive, &archive->string_of, self, archive->strings.count);
}

static void note_paradigm(struct archive *archive, OTF2_Paradigm paradigm, const char *otherwise)
{
    bool is_known = paradigm < COUNT_OF(paradigm_names) && paradigm_names[paradigm];
    const char *name = is_known ? paradigm_names[paradigm] : otherwise;
    if (*name && !strings_contain(&archive->paradigms, name))
        strings_add(&archive->paradigms, span_of(name));
}

static OTF2_CallbackCode on_paradigm(void *context, OTF2_Paradigm paradigm, OTF2_StringRef name,
                                     OTF2_ParadigmClass kind)
{
    note_paradigm(context, paradigm, archive_string(context, name));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node(void *context, OTF2_SystemTreeNodeRef self, OTF2_StringRef name,
                                 OTF2_StringRef kind, OTF2_SystemTreeNodeRef parent)
{
    struct archive *archive = context;
    *APPEND(archive->nodes, archive->node_count) = (struct tree_node){name, kind, parent, false};
    return define(archive, &archive->node_of, self, archive->node_count);
}

static OTF2_CallbackCode on_group(void *context, OTF2_LocationGroupRef self, OTF2_StringRef name,
                                  OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef parent,
                                  OTF2_LocationGroupRef creator)
{
    struct archive *archive = context;
    uint32_t node = by_reference(&archive->node_of, parent);
    archive->processes += type == OTF2_LOCATION_GROUP_TYPE_PROCESS;
    if (node && type == OTF2_LOCATION_GROUP_TYPE_PROCESS)
        archive->nodes[node - 1].has_process = true;
    return define(archive, &archive->name_of_group, self, name + 1);
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    struct archive *archive = context;
    *APPEND(archive->locations, archive->location_count) =
        (struct location){self, events, name, group};
    archive->is_past_limit |= archive->location_count > LOCATIONS_MAX;
    return archive->is_past_limit ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *context, OTF2_RegionRef self, OTF2_StringRef name,
                                   OTF2_StringRef canonical, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t first_line,
                                   uint32_t last_line)
{
    struct archive *archive = context;
    struct span text = span_of(archive_string(archive, name));
    text = text.size ? text : SPAN("(no name)");
    bool is_new;
    size_t *number = map_get(&archive->function_numbers, text, sizeof *number, &is_new);
    if (is_new) {
        strings_add(&archive->functions, text);
        *number = archive->functions.count;
    }
    archive->regions++;
    if (role == OTF2_REGION_ROLE_ARTIFICIAL && paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM)
        define(archive, &archive->is_mark, (uint32_t)*number, true);
    note_paradigm(archive, paradigm, "");
    return define(archive, &archive->function_of_region, self, *number);
}

static OTF2_CallbackCode on_context(void *context, OTF2_CallingContextRef self,
                                    OTF2_RegionRef region, OTF2_SourceCodeLocationRef source,
                                    OTF2_CallingContextRef parent)
{
    struct archive *archive = context;
    return define(archive, &archive->function_of_context, self,
                  by_reference(&archive->function_of_region, region));
}

static OTF2_CallbackCode on_metric(void *context, OTF2_MetricMemberRef self, OTF2_StringRef name,
                                   OTF2_StringRef description, OTF2_MetricType type,
                                   OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base,
                                   int64_t exponent, OTF2_StringRef unit)
{
    const int64_t exponent_max = 100;
    struct archive *archive = context;
    double factor = base == OTF2_BASE_BINARY ? 2 : 10;
    double scale = 1;
    for (int64_t i = 0; i < exponent && i < exponent_max; i++)
        scale *= factor;
    for (int64_t i = 0; i > exponent && i > -exponent_max; i--)
        scale *= 1 / factor;
    *APPEND(archive->metrics, archive->metric_count) =
        (struct metric){archive_string(archive, name), archive_string(archive, unit), scale,
                        mode == OTF2_METRIC_ACCUMULATED_START};
    return define(archive, &archive->metric_of, self, archive->metric_count);
}

static OTF2_CallbackCode on_class(void *context, OTF2_MetricRef self, uint8_t count,
                                  const OTF2_MetricMemberRef *members,
                                  OTF2_MetricOccurrence occurrence, OTF2_RecorderKind recorder)
{
    struct archive *archive = context;
    struct metric_class *class = APPEND(archive->classes, archive->class_count);
    class->count = count;
    for (size_t i = 0; i < count; i++)
        class->members[i] = by_reference(&archive->metric_of, members[i]);
    return define(archive, &archive->class_of, self, archive->class_count);
}

static OTF2_CallbackCode on_instance(void *context, OTF2_MetricRef self, OTF2_MetricRef class,
                                     OTF2_LocationRef recorder, OTF2_MetricScope kind,
                                     uint64_t scope)
{
    struct archive *archive = context;
    return define(archive, &archive->class_of, self, by_reference(&archive->class_of, class));
}

// NOLINTEND(misc-unused-parameters)

bool archive_read_definitions(struct archive *archive, struct error *error)
{
    OTF2_GlobalDefReaderCallbacks *callbacks = must(OTF2_GlobalDefReaderCallbacks_New());
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetParadigmCallback(callbacks, on_paradigm);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_node);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(callbacks, on_context);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks, on_metric);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks, on_class);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(callbacks, on_instance);
    OTF2_Reader *reader = archive->reader;
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    uint64_t promised = 0;
    uint64_t read = 0;
    bool is_read =
        definitions &&
        OTF2_Reader_GetNumberOfGlobalDefinitions(reader, &promised) == OTF2_SUCCESS &&
        OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, archive) ==
            OTF2_SUCCESS &&
        OTF2_Reader_ReadGlobalDefinitions(reader, definitions, promised + 1, &read) == OTF2_SUCCESS;
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    if (archive->is_past_limit)
        return FAIL(
            error,
            "%s is past the limits of %d million locations and %d million definitions of a kind",
            archive->anchor, LOCATIONS_MAX >> 20, REFERENCE_MAX >> 20);
    if (!is_read || read != promised)
        return FAIL(error, "the definitions of %s are damaged: %s", archive->anchor,
                    archive_take_complaint());
    if (!archive->ticks_per_second)
        return FAIL(error, "%s defines no clock, so it is damaged or unfinished", archive->anchor);
    return true;
}
