/*
 * Writes an OTF2 trace whose figures are known, for the tests and the benchmark.
 *
 * usage: write_trace FOLDER LOCATIONS ROUNDS [PROGRAM [START_NS [openmp]]]
 *
 * A tick is a millisecond. In each round of 10, solve runs for 9. It calls itself for 5 of those,
 * and that call spends 2 in MPI_Send. With each round the counter rises by 100, and the temperature
 * is the round's number modulo 4. Odd locations have numbers of their own for the regions.
 */
#include <err.h>
#include <otf2/otf2.h>
#include <stdlib.h>

enum region {
    MAIN,
    SOLVE,
    SEND,
    UNUSED,
    REGIONS
};

enum text {
    EMPTY = REGIONS,
    PROGRAM,
    MACHINE,
    NODE,
    MPI,
    COUNTER,
    TEMPERATURE,
    UNIT,
    TEXTS
};

enum {
    TICKS_PER_SECOND = 1000,
    TICKS_PER_ROUND = 10,
    COUNTS_PER_ROUND = 100,
    CHUNK_SIZE = 1 << 20,
};

static OTF2_FlushType flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                            void *caller, bool is_final)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

static uint64_t write_events(OTF2_Archive *archive, uint64_t location, uint64_t rounds)
{
    static const uint64_t reversed[] = {UNUSED, SEND, SOLVE, MAIN};
    const uint32_t mask = location % 2 ? REGIONS - 1 : 0;
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, location);
    OTF2_EvtWriter_ProgramBegin(writer, NULL, 0, PROGRAM, 0, NULL);
    OTF2_EvtWriter_Enter(writer, NULL, 0, MAIN ^ mask);
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t time = round * TICKS_PER_ROUND;
        OTF2_MetricValue values[] = {{.unsigned_int = (round + 1) * COUNTS_PER_ROUND},
                                     {.floating_point = (double)(round % 4)}};
        OTF2_EvtWriter_Metric(writer, NULL, time, 0, 2,
                              (OTF2_Type[]){OTF2_TYPE_UINT64, OTF2_TYPE_DOUBLE}, values);
        OTF2_EvtWriter_Enter(writer, NULL, time, SOLVE ^ mask);
        OTF2_EvtWriter_Enter(writer, NULL, time + 1, SOLVE ^ mask);
        OTF2_EvtWriter_Enter(writer, NULL, time + 2, SEND ^ mask);
        OTF2_EvtWriter_Leave(writer, NULL, time + 4, SEND ^ mask);
        OTF2_EvtWriter_Leave(writer, NULL, time + 6, SOLVE ^ mask);
        OTF2_EvtWriter_Leave(writer, NULL, time + 9, SOLVE ^ mask);
    }
    OTF2_EvtWriter_Leave(writer, NULL, rounds * TICKS_PER_ROUND, MAIN ^ mask);
    uint64_t events;
    OTF2_EvtWriter_GetNumberOfEvents(writer, &events);
    OTF2_Archive_CloseEvtWriter(archive, writer);

    OTF2_DefWriter *own = OTF2_Archive_GetDefWriter(archive, location);
    OTF2_IdMap *map = OTF2_IdMap_CreateFromUint64Array(REGIONS, reversed, false);
    if (mask)
        OTF2_DefWriter_WriteMappingTable(own, OTF2_MAPPING_REGION, map);
    OTF2_IdMap_Free(map);
    OTF2_Archive_CloseDefWriter(archive, own);
    return events;
}

static void define_names(OTF2_GlobalDefWriter *writer, const char *program, bool has_openmp)
{
    const char *texts[TEXTS] = {"int main(int, char**)",
                                "solve",
                                "MPI_Send",
                                "unused",
                                "",
                                program,
                                "machine",
                                "node",
                                "MPI",
                                "counter",
                                "temperature",
                                "K"};
    for (uint32_t i = 0; i < TEXTS; i++)
        OTF2_GlobalDefWriter_WriteString(writer, i, texts[i]);
    OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_MPI, MPI, OTF2_PARADIGM_CLASS_PROCESS);
    for (uint32_t i = 0; i < REGIONS; i++) {
        OTF2_Paradigm paradigm = i == SEND                  ? OTF2_PARADIGM_MPI
                                 : i == SOLVE && has_openmp ? OTF2_PARADIGM_OPENMP
                                                            : OTF2_PARADIGM_COMPILER;
        OTF2_GlobalDefWriter_WriteRegion(writer, i, i, i, EMPTY, OTF2_REGION_ROLE_FUNCTION,
                                         paradigm, OTF2_REGION_FLAG_NONE, EMPTY, 0, 0);
    }
    OTF2_GlobalDefWriter_WriteMetricMember(writer, 0, COUNTER, EMPTY, OTF2_METRIC_TYPE_PAPI,
                                           OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64,
                                           OTF2_BASE_DECIMAL, 0, EMPTY);
    OTF2_GlobalDefWriter_WriteMetricMember(writer, 1, TEMPERATURE, EMPTY, OTF2_METRIC_TYPE_OTHER,
                                           OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_DOUBLE,
                                           OTF2_BASE_DECIMAL, 0, UNIT);
    OTF2_GlobalDefWriter_WriteMetricClass(writer, 0, 2, (OTF2_MetricMemberRef[]){0, 1},
                                          OTF2_METRIC_SYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, MACHINE, MACHINE,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 1, NODE, NODE, 0);
}

int main(int count, char **arguments)
{
    if (count < 4)
        errx(EXIT_FAILURE,
             "usage: write_trace FOLDER LOCATIONS ROUNDS [PROGRAM [START_NS [openmp]]]");
    uint32_t locations = (uint32_t)strtoul(arguments[2], NULL, 10);
    uint64_t rounds = strtoull(arguments[3], NULL, 10);
    uint64_t start = count > 5 ? strtoull(arguments[5], NULL, 10) : 0;
    OTF2_Archive *archive =
        OTF2_Archive_Open(arguments[1], "traces", OTF2_FILEMODE_WRITE, CHUNK_SIZE, CHUNK_SIZE,
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    static const OTF2_FlushCallbacks callbacks = {.otf2_pre_flush = flush};
    if (!archive || OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL) != OTF2_SUCCESS ||
        OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS)
        errx(EXIT_FAILURE, "cannot write into %s", arguments[1]);
    OTF2_Archive_SetCreator(archive, "write_trace");
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_GlobalDefWriter_WriteClockProperties(writer, TICKS_PER_SECOND, 0, rounds * TICKS_PER_ROUND,
                                              start ? start : OTF2_UNDEFINED_TIMESTAMP);
    define_names(writer, count > 4 ? arguments[4] : "", count > 6);
    for (uint32_t i = 0; i < locations; i++) {
        uint64_t events = write_events(archive, i, rounds);
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, i, EMPTY, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                1, OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(writer, i, EMPTY, OTF2_LOCATION_TYPE_CPU_THREAD, events,
                                           i);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    return OTF2_Archive_Close(archive) == OTF2_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
